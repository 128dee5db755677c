"""CSV for spreadsheets, with one line for each explanation."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vqax_tools.export.splits import ExportedSplit
from vqax_tools.io.spreadsheet import write_csv
from vqax_tools.schema import Row

_PLAIN_COLUMNS = ("id", "image_id", "image_file", "question", "question_type", "answer", "category")
_HEADER = (*_PLAIN_COLUMNS, "answers", "masks", "explanation", "annotator")


def write_csv_table(folder: Path, splits: Iterable[ExportedSplit]) -> None:
    for info, split, rows, _ in splits:
        write_csv(folder / f"{info.name}_{split}.csv", _HEADER, _lines(rows))


def _lines(rows: Iterable[Row]) -> Iterator[list[object]]:
    for row in rows:
        about_row = [getattr(row, name) for name in _PLAIN_COLUMNS]
        about_row += [" | ".join(row.answers), len(row.mask_annotators)]
        if not row.explanations:
            yield [*about_row, "", None]
        for text, annotator in zip(row.explanations, row.explanation_annotators, strict=True):
            yield [*about_row, text, annotator]
