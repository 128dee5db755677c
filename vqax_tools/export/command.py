"""Choosing a format's writer, and feeding it a release's splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.export.coco import write_coco
from vqax_tools.export.csv_table import write_csv_table
from vqax_tools.export.nlxgpt import write_nlxgpt
from vqax_tools.export.original import write_original
from vqax_tools.export.splits import ExportedSplit
from vqax_tools.io.atomic import new_folder
from vqax_tools.io.files import PathLike
from vqax_tools.io.progress import track
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import COLUMNS, TEXT_COLUMNS, DatasetInfo


class _Format(NamedTuple):
    write: Callable[[Path, Iterable[ExportedSplit]], None]
    has_place_for: Callable[[DatasetInfo], bool]
    columns: Sequence[str] = COLUMNS


FORMATS = {
    "original": _Format(write_original, lambda info: info.original_layout is not None),
    "nlxgpt": _Format(write_nlxgpt, lambda info: not info.is_pool),
    "coco": _Format(write_coco, lambda info: not info.is_pool),
    "csv": _Format(write_csv_table, lambda info: True, TEXT_COLUMNS),
}


class ExportReport(msgspec.Struct):
    """What `export` wrote."""

    out: str
    format: str
    rows: int
    notes: list[str]
    """What was left out."""


def export(release: Release | PathLike, format: str, out: PathLike) -> ExportReport:
    """Write every split that the format has a place for. Embedded photos go along, except into "csv".

    Args:
        release: A release, or its folder.
        format: "original", "nlxgpt", "coco" or "csv".
        out: A new or empty folder.

    Raises:
        VqaxError: The release is damaged or has nothing for this format, or `out` is not empty.
    """
    require_choice("format", format, FORMATS)
    chosen = FORMATS[format]
    release = open_release(release)
    parts = [part for part in release.parts() if chosen.has_place_for(release.info(part.dataset))]
    left_out = [part.name for part in release.parts() if part not in parts]
    if not parts:
        raise VqaxError(f"The format {format} has no place for {', '.join(left_out)}. Choose another, such as csv.")
    with new_folder(Path(out)) as folder:
        release.verify()
        chosen.write(folder, _splits(release, parts, chosen.columns))
    notes = [f"{name} has no place in this format." for name in left_out]
    if format != "csv":
        for info in {part.dataset: release.info(part.dataset) for part in parts}.values():
            if info.extra_columns:
                names = ", ".join(column.name for column in info.extra_columns)
                notes.append(f"This format has no place for {info.name}'s columns {names}. The format csv has.")
    return ExportReport(str(out), format, sum(part.counts.rows for part in parts), notes)


def _splits(release: Release, parts: Sequence[Part], columns: Sequence[str]) -> Iterator[ExportedSplit]:
    for part in parts:
        rows = track(release.rows(part.dataset, part.split, columns), f"Exporting {part.name}", part.counts.rows)
        yield ExportedSplit(release.info(part.dataset), part.split, rows, release.manifest.generated)
