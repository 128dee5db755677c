"""CSV for spreadsheets, with one line for each explanation, and a dataset.toml with which it builds again."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from vqax_tools.datasets.own.cells import answers_for_export
from vqax_tools.datasets.own.header import EXPORT_HEADER
from vqax_tools.datasets.own.settings import SETTINGS_FILE
from vqax_tools.export.splits import ExportedSplit
from vqax_tools.io.spreadsheet import write_csv
from vqax_tools.schema import DatasetInfo, Row


def write_csv_table(folder: Path, splits: Iterable[ExportedSplit]) -> None:
    infos = {}
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    for info, split, rows, is_generated in splits:
        file_name = f"{info.name}_{split}.csv"
        # A column "annotator" that an earlier export brought along would be there twice.
        extra_names = [column.name for column in info.extra_columns]
        extra_header = [f"own_{name}" if name in EXPORT_HEADER else name for name in extra_names]
        write_csv(folder / file_name, [*EXPORT_HEADER, "image_license", *extra_header], _lines(rows, extra_names))
        if not info.is_pool:
            infos[info.name] = DatasetInfo(name=info.name, title="Generated sample") if is_generated else info
            tables[info.name][split] = file_name
    for name, info in infos.items():
        file_name = SETTINGS_FILE if len(infos) == 1 else f"{name}.{SETTINGS_FILE}"
        (folder / file_name).write_bytes(_settings(info, tables[name]).encode())


def _lines(rows: Iterable[Row], extra_names: list[str]) -> Iterator[list[object]]:
    for row in rows:
        before = [row.id, row.image_id, row.image_file, row.question, row.question_type, row.answer, row.category]
        counts = [answers_for_export(row.answers), len(row.mask_annotators)]
        after = [row.image_license, *(_cell(row.extra[name]) for name in extra_names)]
        sentences = list(zip(row.explanations, row.explanation_annotators, strict=True))
        for text, annotator in sentences or [("", None)]:
            yield [*before, *counts, text, annotator, *after]


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | bool) else value


def _settings(info: DatasetInfo, tables: Mapping[str, str]) -> str:
    """The credit goes along. The name does not, since a table can be edited and then is another dataset."""
    settings = {
        "name": f"{info.name[:54]}-table",
        "title": info.title,
        "description": info.description,
        "license": info.license,
        "creators": info.creators,
        "citation": info.citation,
        "language": info.language,
    }
    # JSON's strings and lists are TOML's too.
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items() if value]
    lines += ["", "[rows]", *(f"{split} = {json.dumps(name)}" for split, name in tables.items())]
    return "\n".join(lines) + "\n"
