"""The shards as they go out. One is written anew only if it has something that must stay at home."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq
from msgspec.structs import replace

from vqax_tools.errors import VqaxError
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.photo_metadata import names_place_or_owner, without_metadata
from vqax_tools.publish.anonymous_names import Renaming
from vqax_tools.release.arrow_rows import to_rows
from vqax_tools.release.manifest import Part, Shard
from vqax_tools.release.read import Release
from vqax_tools.release.shard_file import open_file
from vqax_tools.release.shards import write_part
from vqax_tools.schema import TEXT_COLUMNS, Row

_ROWS_PER_BATCH = 16  # few, since rows hold photos


class Changes(NamedTuple):
    """All that differs between a release and its publication."""

    with_photos: bool
    renaming: Renaming
    stripped: dict[str, str]
    """For each photo that loses its metadata, its new SHA-256 by its old one."""


def find_photos_to_strip(release: Release) -> dict[str, str]:
    """See `Changes.stripped`. A public collection's photo is known to the world, so harmless tags may stay in it."""

    def search(part_and_shard: tuple[Part, Shard]) -> dict[str, str]:
        part, shard = part_and_shard
        info = release.info(part.dataset)
        found = {}
        for row in _read_rows(release, shard, ["id", "image", "image_file"]):
            photo = row.image
            if not photo:
                continue
            try:
                if info.is_public_photo(row.image_file) and not names_place_or_owner(photo):
                    continue
                stripped = without_metadata(photo)
            except VqaxError as error:
                raise VqaxError(
                    f"{release.path}, {part.name}, id {row.id}: the photo {error}, so its metadata cannot be removed. "
                    "Replace the photo, or add --keep-photo-metadata."
                ) from None
            if stripped != photo:
                found[hashlib.sha256(photo).hexdigest()] = hashlib.sha256(stripped).hexdigest()
        return found

    shards = [(part, shard) for part in release.parts() if part.embedded for shard in part.shards]
    new_digests: dict[str, str] = {}
    for found in thread_map(search, shards, workers=2):
        new_digests.update(found)
    return new_digests


def changed_shards(release: Release, changes: Changes) -> set[str]:
    """The paths of the shards that cannot go out as they are."""
    paths = set()
    for part in release.parts():
        for shard in part.shards:
            if _differs(release, part, shard, changes):
                paths.add(shard.path)
    return paths


def _differs(release: Release, part: Part, shard: Shard, changes: Changes) -> bool:
    if part.embedded and not changes.with_photos:
        return True
    may_be_stripped = part.embedded and bool(changes.stripped)
    if not may_be_stripped and part.name not in changes.renaming.rows:
        return False
    for row in _read_rows(release, shard, ["id", "complement_id", "image_sha256"]):
        if may_be_stripped and row.image_sha256 in changes.stripped:
            return True
        if changes.renaming.row(part, row) is not row:
            return True
    return False


def write_outgoing_part(release: Release, part: Part, changes: Changes, changed: set[str], root: Path) -> Part:
    """Put the split's shards below `root`, and return its entry for the manifest. `changed` is `changed_shards`."""
    if part.embedded and not changes.with_photos:
        rows = release.rows(part.dataset, part.split, (*TEXT_COLUMNS, "masks"))
        shards = _write(release, part, (changes.renaming.row(part, row) for row in rows), root, embedded=False)
        return _recounted(replace(part, embedded=False, shards=shards), root)

    shards = []
    for shard in part.shards:
        if shard.path not in changed:
            shards.append(_numbered(shard, part, shards))
            release.shard(shard.path).save_as(root / shards[-1].path)
            continue
        rows = (_outgoing_row(part, row, changes) for row in _read_rows(release, shard, release.schema(part).names))
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            # Shards end at certain ids, so with new ids the rows of one may fill two.
            for piece in _write(release, part, rows, Path(scratch), embedded=part.embedded):
                shards.append(_numbered(piece, part, shards))
                (root / part.dataset).mkdir(exist_ok=True)
                Path(scratch, piece.path).rename(root / shards[-1].path)
    return _recounted(replace(part, shards=shards), root)


def _read_rows(release: Release, shard: Shard, columns: list[str]) -> Iterator[Row]:
    with release.shard(shard.path).parquet(photos="image" in columns) as file:
        for batch in file.iter_batches(_ROWS_PER_BATCH, columns=columns, use_threads=False):
            yield from to_rows(batch)


def _outgoing_row(part: Part, row: Row, changes: Changes) -> Row:
    if row.image and row.image_sha256 and row.image_sha256 in changes.stripped:
        row = replace(row, image=without_metadata(row.image), image_sha256=changes.stripped[row.image_sha256])
    return changes.renaming.row(part, row)


def _write(release: Release, part: Part, rows: Iterable[Row], root: Path, *, embedded: bool) -> list[Shard]:
    info = release.info(part.dataset)
    return write_part(root, info, part.split, rows, embedded=embedded, list_feature=part.list_feature).shards


def _numbered(shard: Shard, part: Part, earlier: list[Shard]) -> Shard:
    """The shard with the next free path. Those with masks are numbered on their own."""
    number = sum(other.pointing == shard.pointing for other in earlier)
    prefix = f"{part.name}-pointing" if shard.pointing else part.name
    return replace(shard, path=f"{prefix}-{number:05d}.parquet")


def _recounted(part: Part, root: Path) -> Part:
    """Copies of one file under several names have become one image."""
    license_of_image = {}
    for shard in part.shards:
        with open_file(root / shard.path) as file:
            table = pq.ParquetFile(file).read(["image_id", "image_file", "image_license"], use_threads=False)
        for values in table.to_pylist():
            if values["image_file"]:  # empty where the photo was removed
                license_of_image[values["image_id"]] = values["image_license"] or "not stated"
    images_by_license = dict(sorted(Counter(license_of_image.values()).items()))
    return replace(part, counts=replace(part.counts, images=len(license_of_image)), image_licenses=images_by_license)
