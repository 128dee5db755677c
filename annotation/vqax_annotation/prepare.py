"""Making a campaign's folder. No server is involved yet."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_annotation.campaign import DATASET_INFO, IMAGES, INSTRUCTIONS, ITEMS, REQUEST, SECRET, TEMPLATE, Item
from vqax_annotation.gather import Material, from_release, from_table
from vqax_annotation.kinds.definition import Kind
from vqax_annotation.request import make_request
from vqax_annotation.selection import Selection
from vqax_annotation.settings import Settings
from vqax_annotation.wording import wording_of
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile, prefetch
from vqax_tools.io.atomic import new_folder
from vqax_tools.io.decoding import printable, readable_json
from vqax_tools.io.files import write_inside
from vqax_tools.io.images import decode_image, probe_image
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import track
from vqax_tools.release.contributions import CAMPAIGN_SETTINGS
from vqax_tools.schema import SPLITS, Row, Split


class _PhotoFacts(NamedTuple):
    sha256: str
    width: int
    height: int


def prepare(
    folder: Path, kind: Kind, source: Selection | Path, annotators: Mapping[Split, int], dataset: str | None
) -> list[str]:
    """Write the whole folder, or nothing. The arguments are those of `create`. Returns notes on the items."""
    with new_folder(folder) as staging, ExitStack() as stack:
        if isinstance(source, Selection):
            material = from_release(kind, source, stack)
        else:
            material = from_table(source, dataset, stack)
        facts = _copy_photos(material, staging / IMAGES)
        items = [_with_photo_facts(item, facts) for item in material.items]
        settings = Settings(
            id=secrets.token_hex(6),
            kind=kind.name,
            dataset=material.info.explained_name,
            title=printable(folder.resolve().name),
            generated=material.generated,
            annotators=_annotators_of_used_splits(kind, annotators, items),
        )
        screen = kind.screen(items[0], wording_of(items[0].row, material.info))

        (staging / CAMPAIGN_SETTINGS).write_bytes(settings.encode())
        (staging / TEMPLATE).write_bytes(screen.template.encode())
        (staging / INSTRUCTIONS).write_bytes(screen.instructions.encode())
        (staging / REQUEST).write_bytes(make_request(kind.name, source, annotators, dataset).encode())
        (staging / DATASET_INFO).write_bytes(readable_json(material.info))
        # Either of these would tell a judge which explanation is the model's.
        _write_private(staging / SECRET, secrets.token_hex(32).encode())
        _write_private(staging / ITEMS, msgspec.json.Encoder().encode_lines(items))

    notes = material.notes + _notes_on_idle_annotators(annotators, settings)
    if kind.advice:
        notes += kind.advice(items, settings.annotators)
    return notes


def _annotators_of_used_splits(kind: Kind, asked: Mapping[Split, int], items: list[Item]) -> dict[Split, int]:
    used = {item.split for item in items}
    numbers = {**kind.annotators, **asked}
    return {split: numbers[split] for split in SPLITS if split in used}


def _notes_on_idle_annotators(asked: Mapping[Split, int], settings: Settings) -> list[str]:
    if len(asked) == len(SPLITS):  # a number for whichever splits there are
        return []
    idle = [split for split in asked if split not in settings.annotators]
    return [f"--annotators {split}={asked[split]} had no effect: {split} has no items." for split in idle]


def _write_private(path: Path, content: bytes) -> None:
    path.touch(0o600)
    path.write_bytes(content)


def _copy_photos(material: Material, folder: Path) -> dict[str, _PhotoFacts]:
    """Returns the facts of each photo, by `image_file`."""
    row_by_name = {}
    for item in material.items:
        for row in item.shown_rows:
            row_by_name[row.image_file] = row
    names = sorted(row_by_name)  # the order in which archives are quickest to read

    photos = []
    for name in names:
        file = material.find_photo(row_by_name[name])
        if file is None:
            raise VqaxError(f"The photo {name} was not found. Name its folder with --photos.")
        photos.append((row_by_name[name], file))
    prefetch(file for _, file in photos)
    facts = thread_map(partial(_copy_photo, folder), photos, batch=16)
    return dict(zip(names, track(facts, "Copying photos", len(names)), strict=True))


def _copy_photo(folder: Path, photo: tuple[Row, SourceFile]) -> _PhotoFacts:
    """It is decoded first, because the server lets people submit work on an image that failed to load."""
    row, file = photo
    data = file.read()
    try:
        decode_image(data, at_least=1)
    except VqaxError as error:
        raise VqaxError(f"{file.label} {error}. Replace it.") from None
    sha256 = hashlib.sha256(data).hexdigest()
    if row.image_sha256 not in (None, sha256):
        raise VqaxError(f"{file.label} is not the photo that the release was built with. Replace it.")
    write_inside(folder, row.image_file, data)
    width, height = probe_image(data)
    return _PhotoFacts(sha256, width, height)


def _with_photo_facts(item: Item, facts_by_name: Mapping[str, _PhotoFacts]) -> Item:
    """A pool's rows may not know these yet."""

    def completed(row: Row) -> Row:
        facts = facts_by_name[row.image_file]
        return msgspec.structs.replace(row, image_sha256=facts.sha256, width=facts.width, height=facts.height)

    contrast = completed(item.contrast) if item.contrast else None
    return msgspec.structs.replace(item, row=completed(item.row), contrast=contrast)
