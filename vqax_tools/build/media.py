"""Attaching photos and masks to the rows of a draft. Rows stream through, so only a few photos are in memory."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from vqax_tools.build.corrections.apply import Corrections
from vqax_tools.build.draft import Draft
from vqax_tools.build.mask_index import MaskIndex
from vqax_tools.datasets.definition import MaskSource, RowMedia
from vqax_tools.datasets.formats.mask_files import mask_source
from vqax_tools.errors import Conflict, VqaxError
from vqax_tools.io.archives import prefetch, read_agreed
from vqax_tools.io.images import MAX_PHOTO_BYTES, probe_image
from vqax_tools.io.parallel import thread_map_by_size
from vqax_tools.release.contributions import collected_work, with_work
from vqax_tools.release.manifest import Rejection
from vqax_tools.release.photos import PhotoIndex
from vqax_tools.release.read import Release
from vqax_tools.schema import MAX_MASKS_PER_ROW, Row, Split


class FinishedRow(NamedTuple):
    row: Row
    mask_sources_sha256: str | None = None
    masks_were_scaled: bool = False
    photo_has_another_size: bool = False
    """Than its collection states."""


class _Unusable(Exception):
    """A photo or a mask that rejects its row."""

    def __init__(self, kind: str, label: str, error: VqaxError) -> None:
        self.kind = kind
        self.label = label
        self.cause = str(error).removeprefix(f"{label} ").rstrip(".")


def media_of(row: Row, draft: Draft, photos: PhotoIndex, masks: MaskIndex | None = None) -> RowMedia:
    """What the row's reader named, or else the files that have the row's names."""
    named = draft.media.get(row.id)
    if named is None:
        mask_files = masks.claimants(row) if masks else []
        named = RowMedia(photos.claimants(row), [mask_source(mask_files)] if mask_files else [])
    elif not named.photos and row.image_sha256:  # the release that is being extended has it
        named = named._replace(photos=photos.claimants(row))
    return named if row.has_photo else named._replace(photos=[])


def photo_digest(draft: Draft, row: Row, photos: PhotoIndex, old: Release | None) -> str | None:
    """The SHA-256 of a row's photo, if any source has the photo or the release in `--out` had it."""
    if row.image_sha256:
        return row.image_sha256
    files = media_of(row, draft, photos).photos
    if files:
        return hashlib.sha256(files[0].read()).hexdigest()
    if old and old.has(draft.info.name, draft.split):
        old_rows = old.rows(draft.info.name, draft.split, ["image_sha256"])
        return next((old_row.image_sha256 for old_row in old_rows if old_row.id == row.id), None)
    return None


def attach_media(
    draft: Draft, media: Sequence[RowMedia], corrections: Corrections, *, embed: bool
) -> Iterator[FinishedRow | Rejection]:
    """One result for each row and its `media`. Photos that are only linked are read too, for their digest and size."""

    def attach(row_and_media: tuple[Row, RowMedia]) -> FinishedRow | Rejection:
        row, found = row_and_media
        if embed and row.has_photo and not found.photos:
            return draft.rejection(row.id, f"its photo {row.image_file} is missing", _missing_photo_remedy(draft))
        try:
            finished = _with_masks(_with_photo(row, found), found.masks, draft.split)
        except _Unusable as error:
            return Rejection(row.id, error.label, f"the {error.kind} {error.cause}", f"Replace the {error.kind}.")
        # Only now is its digest known, by which a removed photo is told under another name.
        return finished._replace(row=corrections.without_removed_photo(draft.info, finished.row))

    def size_in_memory(row_and_media: tuple[Row, RowMedia]) -> int:
        _, found = row_and_media
        return found.photos[0].size() if found.photos else 0

    photo_files = [file for found in media for file in found.photos]
    mask_files = [file for found in media for mask in found.masks for file in mask.files]
    prefetch(photo_files + mask_files)
    return thread_map_by_size(attach, zip(draft.rows.values(), media, strict=True), size_in_memory)


def _missing_photo_remedy(draft: Draft) -> str:
    download = " fetch them with --download," if draft.info.downloads_photos else ""
    return f"Add the photos to --sources,{download} or use --images link."


def _with_photo(row: Row, media: RowMedia) -> FinishedRow:
    if not media.photos:
        return FinishedRow(row)
    try:
        data = read_agreed(media.photos, MAX_PHOTO_BYTES)
        width, height = probe_image(data)
        digest = hashlib.sha256(data).hexdigest()
        if row.image_sha256 not in (None, digest):
            raise VqaxError("is not the file that the release or campaign was made with (its SHA-256 differs)")
        has_another_size = bool(row.width) and (row.width, row.height) != (width, height)
        if has_another_size and row.masks:
            raise VqaxError(f"is {width}x{height}, but the row's masks are {row.width}x{row.height}")
    except Conflict:
        raise
    except VqaxError as error:
        raise _Unusable("photo", media.photos[0].label, error) from None
    row = msgspec.structs.replace(row, image=data, image_sha256=digest, width=width, height=height)
    return FinishedRow(row, photo_has_another_size=has_another_size)


def _with_masks(finished: FinishedRow, sources: Sequence[MaskSource], split: Split) -> FinishedRow:
    """These masks take the place of any upstream ones. Those that campaigns collected stay."""
    if not sources:
        return finished
    old = finished.row
    size = (old.width, old.height) if old.width and old.height else None
    pngs: list[bytes] = []
    digests = []
    were_scaled = False
    for source in sources:
        try:
            masks = source.read(size)
            if len(pngs) + len(masks.pngs) > MAX_MASKS_PER_ROW:
                raise VqaxError(f"takes the row past the limit of {MAX_MASKS_PER_ROW} annotators")
        except Conflict:
            raise
        except VqaxError as error:
            raise _Unusable("mask", source.label, error) from None
        size = masks.size
        pngs += masks.pngs
        digests.append(masks.source_sha256)
        were_scaled |= masks.were_scaled
    width, height = masks.size
    row = msgspec.structs.replace(old, masks=pngs, mask_annotators=[], width=width, height=height)
    if old.masks:
        row = with_work(row, collected_work(old, split))
    return finished._replace(row=row, mask_sources_sha256=" ".join(digests), masks_were_scaled=were_scaled)
