"""Predictions as named columns, whether they come from a file or from Python, before any column has a meaning."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io import table_formats
from vqax_tools.io.decoding import decode_text, parse_json, printable
from vqax_tools.io.files import PathLike
from vqax_tools.io.tables import JSON_SUFFIXES, NoHeader, plain_name, read_table

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "PathLike | Sequence[Mapping[str, Any]] | Mapping[Any, Any] | DataFrame"
"""A file, a folder that `predict` wrote, or what such a file would hold."""

PREDICTIONS_FILE = "predictions.jsonl"
NAME_IN_MEMORY = "predictions"
ID_HEADERS = ("id", "question_id", "qid", "image_id", "ques_id", "sample_id", "custom_id", "uid", "key", "index", "idx")

_ENVELOPES = ("results", "predictions", "outputs", "responses", "logs", "samples", "annotations", "data")
_MAX_DEPTH = 6

_Record = tuple[str, Any]
"""Where it is, for messages, and its fields."""


@dataclass(frozen=True)
class Sheet:
    name: str
    """For messages."""
    short_name: str
    """Without the folders above it, for reports and pages, which get passed on."""
    places: list[str]
    """Where each record is, by its number."""
    columns: dict[str, dict[int, Any]]
    """By header, the cell of each record that has one. A nested field has a header such as "doc.question_id"."""

    def find(self, name: str) -> str | None:
        """The header with this name, whatever its letter case, spaces and punctuation."""
        if name in self.columns:
            return name
        return next((header for header in self.columns if plain_name(header) == plain_name(name)), None)

    def require(self, name: str, option: str) -> str:
        """The header that the user named with `option`."""
        header = self.find(name)
        if header is None:
            raise VqaxError(f"{self.name} has no column {name!r}. Give {option} one of {self.listed_headers}.")
        return header

    @property
    def listed_headers(self) -> str:
        return first_few(map(repr, self.columns), 20)


def as_path(source: object) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def load_sheet(source: Source, id_column: str | None = None) -> Sheet:
    """Raises a `VqaxError` if it cannot be read or is empty. `id_column` helps to find the header of a table."""
    path = as_path(source)
    if path is None:
        return _sheet(_records_of(_from_pandas(source), NAME_IN_MEMORY), NAME_IN_MEMORY, NAME_IN_MEMORY)
    file = path / PREDICTIONS_FILE if path.is_dir() else path
    if path.is_dir() and not file.exists():
        raise VqaxError(f"{path} has no {PREDICTIONS_FILE}. Give a file, or a folder that `vqax-tools predict` wrote.")
    is_json = file.name.lower().endswith(JSON_SUFFIXES)
    records = _json_records(file) if is_json else _table_records(file, id_column)
    return _sheet(records, str(file), printable(path.absolute().name))


def _json_records(file: Path) -> Iterable[_Record]:
    name = str(file)
    text = decode_text(file.read_bytes(), name)
    if not table_formats.is_json_lines(text, name):
        return _records_of(parse_json(text, name), name)
    lines = table_formats.json_lines(text, name, key_column="id")
    return ((line.where, dict(zip(line.header, line.cells, strict=True))) for line in lines)


def _table_records(file: Path, id_column: str | None) -> Iterator[_Record]:
    columns = {"id": [id_column] if id_column else ID_HEADERS}
    try:
        table = read_table(file.read_bytes(), str(file), columns, required=["id"], keep_others=True)
    except NoHeader as error:
        raise VqaxError(f"{error} Or name the column of ids with --id-column.") from None
    for record, other_cells in zip(table.records, table.other_cells, strict=True):
        yield record.where, {table.used["id"]: record.values["id"]} | other_cells


def _from_pandas(source: Any) -> Any:
    """A DataFrame as a list of records, and a Series as a dict. Anything else stays as it is."""
    if not hasattr(source, "notna"):
        return source
    with_none = source.astype(object).where(source.notna(), None)
    if source.ndim == 1:
        return with_none.to_dict()
    if not source.columns.is_unique:
        raise VqaxError(f"{NAME_IN_MEMORY}: two columns have the same name. Keep one.")
    # The index holds the ids unless it only numbers the rows or repeats a column.
    only_numbers_rows = source.index.name is None and list(source.index) == list(range(len(source)))
    index_is_column = (source.index.name or "index") in source.columns
    return with_none.reset_index(drop=only_numbers_rows or index_is_column).to_dict("records")


def _records_of(document: Any, name: str) -> Iterator[_Record]:
    """From a list of records, a dict of columns, or a dict by id of records or of texts."""
    document = _without_envelope(document)
    if _is_dict_of_columns(document):
        document = _transposed(document, name)
    if isinstance(document, Mapping) and _has_id(document):  # a single record
        document = [document]

    if isinstance(document, Mapping):
        for key, entry in document.items():
            fields = _unboxed(entry)
            if not isinstance(fields, Mapping):
                fields = {"text": fields}
            yield f"{name}, record {key}", {**fields, "id": key}
    elif isinstance(document, list | tuple):
        for number, entry in enumerate(document, 1):
            yield f"{name}, record {number}", entry
    else:
        raise VqaxError(f"{name}: expected a list of records or a dict by id, not {type(document).__name__}.")


def _without_envelope(document: Any) -> Any:
    """The records inside a document such as {"model": "mine", "results": [...]}."""
    if not isinstance(document, Mapping) or _has_id(document):
        return document
    lists = [value for value in document.values() if isinstance(value, list) and value and _has_id(value[0])]
    if len(lists) == 1:
        return lists[0]
    for key in _ENVELOPES:
        if isinstance(document.get(key), list | Mapping):
            return document[key]
    return document


def _has_id(fields: Any) -> bool:
    return isinstance(fields, Mapping) and any(header in fields for header in (*ID_HEADERS, "doc_id"))


def _is_dict_of_columns(document: Any) -> bool:
    return _has_id(document) and all(isinstance(cells, list | tuple | np.ndarray) for cells in document.values())


def _transposed(columns: Mapping[str, Sequence[Any]], name: str) -> list[dict[str, Any]]:
    if len({len(cells) for cells in columns.values()}) > 1:
        raise VqaxError(f"{name}: its columns differ in length. Give each a value for every id.")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _sheet(records: Iterable[_Record], name: str, short_name: str) -> Sheet:
    places = []
    columns: dict[str, dict[int, Any]] = {}
    for number, (where, fields) in enumerate(records):
        if not isinstance(fields, Mapping):
            raise VqaxError(f"{where}: expected an object with named fields and an id, not {type(fields).__name__}.")
        places.append(where)
        for header, cell in _flattened(fields):
            columns.setdefault(header, {})[number] = cell
    if not places:
        raise VqaxError(f"{name} has no rows. Write the predictions again.")
    return Sheet(name, short_name, places, columns)


def _flattened(fields: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each header and cell.

    >>> dict(_flattened({"doc": {"question_id": 7}, "resps": [["yes"]]}))
    {'doc.question_id': 7, 'resps': 'yes'}
    """
    for key, value in fields.items():
        header = f"{prefix}{key}"
        cell = _unboxed(value)
        # The keys of e-ViL's "gt" are answers, not fields.
        if isinstance(cell, dict) and cell and depth < _MAX_DEPTH and header != "gt":
            yield from _flattened(cell, f"{header}.", depth + 1)
        else:
            yield header, cell


def _unboxed(value: Any) -> Any:
    """A plain value from NumPy's, torch's, or a list of one, as `batch_decode` gives it."""
    for _ in range(_MAX_DEPTH):
        if hasattr(value, "tolist"):
            value = value.tolist()
        if not isinstance(value, list | tuple) or len(value) > 1:
            break
        value = value[0] if value else None
    return value
