"""Users' own datasets among the sources, and tables that are still waiting for their dataset.toml."""

import dataclasses
import textwrap
from collections.abc import Sequence
from pathlib import Path

import msgspec

from vqax_tools.datasets.definition import Dataset
from vqax_tools.datasets.own.dataset import OwnDataset, read_own_dataset
from vqax_tools.datasets.own.settings import SETTINGS_FILE, read_settings, settings_to_start_from
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.errors import Conflict, VqaxError
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.tables import TABLE_SUFFIXES
from vqax_tools.schema import DatasetInfo


def read_own_datasets(settings_files: Sequence[SourceFile], all_files: Sequence[SourceFile]) -> list[OwnDataset]:
    """In the order of their names."""
    by_name: dict[str, OwnDataset] = {}
    label_of: dict[str, str] = {}
    for file in {Path(file.label).resolve(): file for file in settings_files}.values():
        settings = read_settings(file.read(), file.label)
        if settings.name in DATASETS:
            raise VqaxError(f"{file.label}: {settings.name} is the name of other people's dataset. Choose another.")
        if settings.name in by_name:
            raise Conflict(
                f"{label_of[settings.name]} and {file.label} both describe {settings.name}. Supply only one."
            )
        by_name[settings.name] = read_own_dataset(settings, file.label, all_files)
        label_of[settings.name] = file.label
    return [by_name[name] for name in sorted(by_name)]


def with_columns_of(dataset: Dataset, earlier: DatasetInfo) -> Dataset:
    """A release that is extended may have further columns that the table has lost. Its rows keep them."""
    columns = {column.name: column for column in dataset.info.extra_columns}
    for column in earlier.extra_columns:
        own = columns.setdefault(column.name, column)
        if (own.kind, own.is_list) != (column.kind, column.is_list):
            raise Conflict(
                f"The column {column.name} of {earlier.name} has another type in its table than in the release among "
                "the sources. Rename it in the table, or build without that release."
            )
    info = msgspec.structs.replace(dataset.info, extra_columns=list(columns.values()))
    return dataclasses.replace(dataset, info=info)


def refuse_undescribed_table(unknown_files: Sequence[SourceFile]) -> None:
    """For sources that hold nothing to build. If they have a table, that is most likely what the user meant."""
    tables = [file for file in unknown_files if file.name.lower().endswith((*TABLE_SUFFIXES, ".xls", ".ods"))]
    if not tables:
        return
    # Notes and other programs' files are more often JSON or plain text than spreadsheets.
    table = min(tables, key=lambda file: (file.name.lower().endswith((".txt", ".json")), -file.size()))
    folder = Path(table.label).parent
    if (folder / SETTINGS_FILE).is_file():
        raise VqaxError(f"{table.label} has a {SETTINGS_FILE} beside it. Name its folder: --sources {folder}")
    template = settings_to_start_from(folder.resolve().name, table.name)
    raise VqaxError(
        f"{table.label} has no {SETTINGS_FILE} that says what it is. To build it as your own dataset, save this as "
        f"{folder / SETTINGS_FILE}, fill in what applies, and give --sources {folder}\n\n"
        + textwrap.indent(template, "    ")
    )
