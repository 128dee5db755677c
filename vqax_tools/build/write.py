"""The last stage: writing a split's shards, and keeping the splits that this build does not make."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_tools.build.corrections.apply import Corrections
from vqax_tools.build.draft import Draft
from vqax_tools.build.media import FinishedRow
from vqax_tools.build.plan import PlannedSplit
from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.decoding import printable
from vqax_tools.io.progress import track
from vqax_tools.release.manifest import Finding, Part, Rejection, SourceEntry, combined_digest
from vqax_tools.release.read import Release
from vqax_tools.release.shards import write_part
from vqax_tools.schema import Row


class WrittenSplit(NamedTuple):
    part: Part
    rejected: list[Rejection]
    """With the whole path of each source. The part has only names, since a release holds no local path."""


@dataclass
class _Tally:
    """What is noticed about the rows as they stream past."""

    rejected: list[Rejection]
    photo_digests: dict[str, str] = field(default_factory=dict)
    mask_digests: dict[str, str] = field(default_factory=dict)
    with_scaled_masks: list[str] = field(default_factory=list)
    with_resized_photo: list[str] = field(default_factory=list)

    def add(self, finished: FinishedRow) -> None:
        row = finished.row
        if row.image and row.image_sha256:
            self.photo_digests[row.image_file] = row.image_sha256
        if finished.mask_sources_sha256:
            self.mask_digests[row.id] = finished.mask_sources_sha256
        if finished.masks_were_scaled:
            self.with_scaled_masks.append(row.id)
        if finished.photo_has_another_size:
            self.with_resized_photo.append(row.id)

    def sources(self) -> Iterator[SourceEntry]:
        for name, digests in (("photos", self.photo_digests), ("masks", self.mask_digests)):
            if digests:
                yield SourceEntry(name, combined_digest(digests.items()), len(digests))

    def findings(self, part_name: str) -> Iterator[Finding]:
        if self.with_scaled_masks:
            rows = counted(len(self.with_scaled_masks), "row")
            message = f"{part_name}: {rows} had masks at another size, which were scaled to the image's"
            yield Finding("scaled-mask", "warning", message, self.with_scaled_masks)
        if self.with_resized_photo:
            rows_have = counted(len(self.with_resized_photo), "row has", "rows have")
            message = f"{part_name}: {rows_have} a photo whose size is not the one that its collection states"
            yield Finding("resized-image", "warning", message, self.with_resized_photo)
        if self.rejected:
            message = f"{part_name}: {counted(len(self.rejected), 'invalid row was', 'invalid rows were')} left out"
            yield Finding("rejected-row", "warning", message, [printable(entry.id) for entry in self.rejected])


def write_split(
    staging: Path, draft: Draft, results: Iterable[FinishedRow | Rejection], *, embed: bool, skip_invalid: bool
) -> WrittenSplit:
    tally = _Tally(rejected=list(draft.rejected))

    def rows_to_write() -> Iterator[Row]:
        for result in track(results, f"Building {draft.name}", len(draft.rows)):
            if isinstance(result, Rejection):
                tally.rejected.append(result)
                continue
            tally.add(result)
            # Once the build is bound to fail, rows are still checked, so that the count is complete, but not written.
            if skip_invalid or not tally.rejected:
                yield result.row

    part = write_part(
        staging, draft.info, draft.split, rows_to_write(), embedded=embed, list_feature=draft.list_feature
    )
    part = msgspec.structs.replace(
        part,
        sources=sorted({*draft.sources, *tally.sources()}),
        findings=[*draft.findings, *tally.findings(draft.name)],
        rejected=[_for_manifest(entry) for entry in tally.rejected],
    )
    return WrittenSplit(part, tally.rejected)


def keep_other_splits(
    old: Release, planned: Sequence[PlannedSplit], staging: Path, *, embed: bool, generated: bool
) -> list[Part]:
    """Put the splits of `old` that are not planned into `staging`, as they are."""
    if old.manifest.generated != generated:
        held = "generated" if old.manifest.generated else "real"
        new = "generated" if generated else "real"
        raise VqaxError(f"{old.path} holds {held} data and this build is of {new} data. Choose another --out.")
    planned_names = {entry.name for entry in planned}
    kept = [part for part in old.parts() if part.name not in planned_names]
    new_info = {entry.dataset.info.name: entry.dataset.info for entry in planned}
    for part in kept:
        info = new_info.get(part.dataset)
        if info and not info.is_pool and part.embedded != embed:
            mode = "embed" if part.embedded else "link"
            raise VqaxError(
                f"{old.path} has {part.name} with --images {mode}, and a dataset cannot mix modes. "
                f"Use --images {mode}, rebuild all its splits, or choose another --out."
            )
        if info and info.extra_columns != old.info(part.dataset).extra_columns:
            raise VqaxError(
                f"{old.path} has {part.name} with other columns than these sources. "
                "Rebuild all splits of the dataset, or choose another --out."
            )
    paths = [shard.path for part in kept for shard in part.shards]
    old.verify(paths)
    for path in paths:
        old.shard(path).save_as(staging / path)
    return kept


def refuse_removed_photos(old: Release, kept: Sequence[Part], corrections: Corrections) -> None:
    """A photo that a correction removes must not live on in a split that the build only keeps."""
    if not any(entry.action == "drop-photo" for entry in corrections.entries):
        return
    for part in kept:
        info = old.info(part.dataset)
        rows = old.rows(part.dataset, part.split, ["image_id", "image_file", "image_sha256"])
        ids = [row.id for row in rows if corrections.removes_photo_of(info, row)]
        if ids:
            raise VqaxError(
                f"A removed photo is also in {part.name} (ids {first_few(ids, 3)}), which this build does not make. "
                f"Leave out --split and --dataset, and add --sources {old.path}."
            )


def _for_manifest(entry: Rejection) -> Rejection:
    file_name = entry.source.rpartition("/")[2]
    return Rejection(printable(entry.id), printable(file_name), printable(entry.reason), entry.remedy)
