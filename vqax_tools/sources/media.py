"""Attaching photos and masks to the rows of a draft, a few at a time."""

import copy
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from vqax_tools.errors import VqaxError
from vqax_tools.images import probe_image
from vqax_tools.parallel import thread_map
from vqax_tools.release.manifest import Finding, Rejection, SourceEntry, combined_digest
from vqax_tools.schema import Row
from vqax_tools.sources import campaigns
from vqax_tools.sources.archives import SourceFile, prefetch
from vqax_tools.sources.discover import Conflict, Sources, read_agreed
from vqax_tools.sources.join import Draft
from vqax_tools.sources.mask_files import read_masks

_NOTES = {
    "scaled-mask": "had masks at another size, which were scaled to the image's",
    "resized-image": "have a photo whose size is not the one that COCO states",
}


@dataclass
class _Outcome:
    row: Row
    rejection: Rejection | None = None
    notes: list[str] = field(default_factory=list)
    mask_digest: str | None = None


def with_media(draft: Draft, sources: Sources, *, embed: bool) -> Iterator[Row]:
    """Yield the rows that are sound, in order, and record the others in `draft`."""

    def files_of(row: Row) -> tuple[list[SourceFile], list[SourceFile]]:
        return sources.photos_of(row.image_file), sources.masks_of(row.id, draft.dataset, draft.split)

    def attach(row: Row) -> _Outcome:
        photos, masks = files_of(row)
        outcome = _Outcome(copy.copy(row))  # a copy, so that the draft does not keep every photo alive
        if embed and not photos:
            remedy = "Add the photos to --sources, fetch COCO's with --download, or use --images link."
            outcome.rejection = Rejection(
                row.id, draft.origin_of(row.id), f"its photo {row.image_file} is missing", remedy
            )
        for kind, files, add in (("photo", photos, _add_photo), ("mask", masks, _add_masks)):
            if files and not outcome.rejection:
                try:
                    add(outcome, read_agreed(files), draft)
                except Conflict:
                    raise
                except VqaxError as error:
                    cause = str(error).removeprefix(f"{files[0].label} ")
                    outcome.rejection = Rejection(row.id, files[0].label, f"the {kind} {cause}", f"Replace the {kind}.")
        return outcome

    prefetch(file for row in draft.rows.values() for files in files_of(row) for file in files)
    digests: dict[str, dict[str, str]] = {"photos": {}, "masks": {}}
    noted = defaultdict(list)
    for outcome in thread_map(attach, draft.rows.values(), batch=8):
        row = outcome.row
        if outcome.rejection:
            draft.rejected.append(outcome.rejection)
            continue
        if row.image and row.image_sha256:
            digests["photos"][row.image_file] = row.image_sha256
        if outcome.mask_digest:
            digests["masks"][row.id] = outcome.mask_digest
        for code in outcome.notes:
            noted[code].append(row.id)
        yield row
    for name, named in digests.items():
        if named:
            draft.sources.append(SourceEntry(name, combined_digest(named.items()), len(named)))
    for code, ids in noted.items():
        draft.findings.append(Finding(code, "warning", f"{draft.name}: {len(ids):,} rows {_NOTES[code]}", ids))


def _add_photo(outcome: _Outcome, data: bytes, draft: Draft) -> None:
    row, size, digest = outcome.row, probe_image(data), hashlib.sha256(data).hexdigest()
    if row.image_sha256 not in (None, digest):
        raise VqaxError("is not the file that the release or campaign was made with (its SHA-256 differs)")
    if row.width and (row.width, row.height) != size:
        if row.masks:
            raise VqaxError(f"is {size[0]}x{size[1]}, but the row's masks are {row.width}x{row.height}")
        outcome.notes.append("resized-image")
    row.image, row.image_sha256, (row.width, row.height) = data, digest, size


def _add_masks(outcome: _Outcome, data: bytes, draft: Draft) -> None:
    row = outcome.row
    masks = read_masks(data, (row.width, row.height) if row.width and row.height else None)
    collected = campaigns.collected_work(row, draft.split) if row.masks else None
    row.masks, row.mask_annotators, (row.width, row.height) = masks.pngs, [], masks.size
    if collected:
        campaigns.apply(row, collected)
    outcome.mask_digest = hashlib.sha256(data).hexdigest()
    if masks.scaled:
        outcome.notes.append("scaled-mask")
