"""Making a campaign's folder. No server is involved yet."""

import hashlib
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

import msgspec

from vqax_annotation.campaign import IMAGES, INSTRUCTIONS, ITEMS, REQUEST, SECRET, SETTINGS, TEMPLATE, Item
from vqax_annotation.own_items import read_own_items
from vqax_annotation.selection import Selection, select, source_dataset
from vqax_annotation.settings import Kind, Settings
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile, prefetch
from vqax_tools.io.atomic import new_folder
from vqax_tools.io.files import is_inside
from vqax_tools.io.images import decode_image, probe_image
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.photo_names import image_key
from vqax_tools.io.progress import track
from vqax_tools.release.photos import open_photos
from vqax_tools.release.read import Release
from vqax_tools.schema import SPLITS, Row, Split


def prepare(
    folder: Path, kind: Kind, source: Selection | Path, annotators: Mapping[Split, int], request: bytes
) -> list[str]:
    """Choose the items, copy their photos, and write the settings and templates. Returns notes on the choice."""
    notes: list[str] = []
    with new_folder(folder) as staging, ExitStack() as stack:
        if isinstance(source, Selection):
            items, photos, generated = _from_release(kind, source, stack, notes)
        elif kind == "judge":
            raise VqaxError("A judge campaign needs --release and --predictions, not --items.")
        else:
            (items, photos), generated = read_own_items(source), False
        if kind == "point" and not all(item.row.explanations for item in items):
            notes.append("Items without an explanation also need an explain campaign before they can be built.")
        _copy_photos([row for item in items for row in (item.row, item.contrast) if row], photos, staging / IMAGES)

        is_vqa, has_pairs = bool(items[0].row.question), bool(items[0].contrast)
        usual = {split: 1 if (kind, split) == ("explain", "train") else 3 for split in SPLITS}
        used = {item.split for item in items}
        settings = Settings(
            id=secrets.token_hex(6),
            kind=kind,
            dataset="vqa-x" if is_vqa else "act-x",
            title=folder.resolve().name,
            generated=generated,
            annotators={split: annotators.get(split, usual[split]) for split in SPLITS if split in used},
        )
        packaged = files("vqax_annotation") / "templates"
        instructions = f"{kind}-{'vqa' if is_vqa else 'activity'}.html" if kind != "judge" else "judge.html"
        (staging / TEMPLATE).write_bytes((packaged / f"{kind}{'-pairs' * has_pairs}.xml").read_bytes())
        (staging / INSTRUCTIONS).write_bytes((packaged / instructions).read_bytes())
        (staging / SETTINGS).write_bytes(settings.encode().encode())
        (staging / REQUEST).write_bytes(request)
        for name, content in (
            (SECRET, secrets.token_hex(32).encode()),
            (ITEMS, msgspec.json.Encoder().encode_lines(items)),
        ):
            (staging / name).touch(0o600)  # either would unblind a judge campaign
            (staging / name).write_bytes(content)
    return notes


def _from_release(
    kind: Kind, selection: Selection, stack: ExitStack, notes: list[str]
) -> tuple[list[Item], dict[str, SourceFile], bool]:
    release = Release(selection.release)
    dataset = source_dataset(kind, selection, release)
    index = stack.enter_context(open_photos(release, selection.photos))
    can_download = selection.download and release.info(dataset).downloads_photos
    items = select(kind, selection, release, dataset, lambda row: can_download or index.find(row), notes)
    rows = [row for item in items for row in (item.row, item.contrast) if row]
    if can_download:
        from vqax_tools.build import download_photos

        downloaded = download_photos(dataset, [row for row in rows if not index.find(row)])
        if failures := downloaded.failures:
            raise VqaxError(
                f"{len(failures):,} photos could not be downloaded, such as {min(failures.values())}. Run again."
            )
        index = index.plus(downloaded.files)
    photos = {image_key(row.image_file): file for row in rows if (file := index.find(row))}
    return items, photos, release.manifest.generated


def _copy_photos(rows: list[Row], photos: Mapping[str, SourceFile], folder: Path) -> None:
    """Each is decoded first, because the server lets people submit work on an image that failed to load."""

    def copy(row: Row) -> tuple[str, int, int]:
        if not (file := photos.get(image_key(row.image_file))) or not is_inside(row.image_file):
            raise VqaxError(f"The photo {row.image_file} was not found. Name its folder with --photos.")
        digest = hashlib.sha256(data := file.read()).hexdigest()
        try:
            decode_image(data, at_least=1)
            if row.image_sha256 not in (None, digest):
                raise VqaxError("is not the photo that the release was built with")
        except VqaxError as error:
            raise VqaxError(f"{file.label} {error}. Replace it.") from None
        (folder / row.image_file).write_bytes(data)
        return digest, *probe_image(data)

    folder.mkdir()
    distinct = dict(sorted({row.image_file: row for row in rows}.items()))
    prefetch(photos[key] for name in distinct if (key := image_key(name)) in photos)
    copied = track(thread_map(copy, distinct.values(), batch=16), "Copying photos", len(distinct))
    facts = dict(zip(distinct, copied, strict=True))
    for row in rows:
        row.image_sha256, row.width, row.height = facts[row.image_file]
