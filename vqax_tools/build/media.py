"""Attaching photos and masks to the rows of a draft. Rows stream through, so only a few photos are in memory."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from vqax_tools.build.draft import Draft
from vqax_tools.build.mask_index import MaskIndex
from vqax_tools.datasets.formats.mask_files import read_masks
from vqax_tools.errors import Conflict, VqaxError
from vqax_tools.io.archives import SourceFile, prefetch, read_agreed
from vqax_tools.io.images import MAX_PHOTO_BYTES, probe_image
from vqax_tools.io.parallel import thread_map
from vqax_tools.release.contributions import collected_work, with_work
from vqax_tools.release.manifest import Rejection
from vqax_tools.release.photos import PhotoIndex
from vqax_tools.schema import Row, Split

_MISSING_PHOTO_REMEDY = "Add the photos to --sources, fetch COCO's with --download, or use --images link."


class FinishedRow(NamedTuple):
    row: Row
    mask_file_sha256: str | None = None
    masks_were_scaled: bool = False
    photo_has_another_size: bool = False
    """Than its collection states."""


class _Files(NamedTuple):
    row: Row
    photos: Sequence[SourceFile]
    masks: Sequence[SourceFile]


def attach_media(
    draft: Draft, photos: PhotoIndex, masks: MaskIndex, *, embed: bool
) -> Iterator[FinishedRow | Rejection]:
    """One result for each row, in order. Photos that are only linked are still read, for their digest and size."""

    def attach(files: _Files) -> FinishedRow | Rejection:
        if embed and not files.photos:
            reason = f"its photo {files.row.image_file} is missing"
            return draft.rejection(files.row.id, reason, _MISSING_PHOTO_REMEDY)
        return _attach(files, draft.split)

    all_files = [_Files(row, photos.claimants(row), masks.claimants(row)) for row in draft.rows.values()]
    prefetch(file for files in all_files for file in (*files.photos, *files.masks))
    return thread_map(attach, all_files, batch=8)


def _attach(files: _Files, split: Split) -> FinishedRow | Rejection:
    finished = FinishedRow(files.row)
    if files.photos:
        try:
            finished = _with_photo(files.row, read_agreed(files.photos, MAX_PHOTO_BYTES))
        except VqaxError as error:
            return _rejection(files.row, "photo", files.photos[0], error)
    if files.masks:
        try:
            finished = _with_masks(finished, read_agreed(files.masks), split)
        except VqaxError as error:
            return _rejection(files.row, "mask", files.masks[0], error)
    return finished


def _rejection(row: Row, kind: str, file: SourceFile, error: VqaxError) -> Rejection:
    if isinstance(error, Conflict):
        raise error
    cause = str(error).removeprefix(f"{file.label} ").rstrip(".")
    return Rejection(row.id, file.label, f"the {kind} {cause}", f"Replace the {kind}.")


def _with_photo(row: Row, data: bytes) -> FinishedRow:
    width, height = probe_image(data)
    digest = hashlib.sha256(data).hexdigest()
    if row.image_sha256 not in (None, digest):
        raise VqaxError("is not the file that the release or campaign was made with (its SHA-256 differs)")
    has_another_size = bool(row.width) and (row.width, row.height) != (width, height)
    if has_another_size and row.masks:
        raise VqaxError(f"is {width}x{height}, but the row's masks are {row.width}x{row.height}")
    row = msgspec.structs.replace(row, image=data, image_sha256=digest, width=width, height=height)
    return FinishedRow(row, photo_has_another_size=has_another_size)


def _with_masks(finished: FinishedRow, data: bytes, split: Split) -> FinishedRow:
    """The file's masks take the place of any upstream ones. Those that campaigns collected stay."""
    old = finished.row
    image_size = (old.width, old.height) if old.width and old.height else None
    masks = read_masks(data, image_size)
    width, height = masks.size
    row = msgspec.structs.replace(old, masks=masks.pngs, mask_annotators=[], width=width, height=height)
    if old.masks:
        row = with_work(row, collected_work(old, split))
    digest = hashlib.sha256(data).hexdigest()
    return finished._replace(row=row, mask_file_sha256=digest, masks_were_scaled=masks.were_scaled)
