"""Reading the tables that people save or type."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from vqax_tools.documents import decode_text, parse_json
from vqax_tools.errors import VqaxError, first_few

Columns = Mapping[str, Sequence[str]]
"""Each wanted column, with the headers that stand for it, best first."""

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet")
MAX_PARQUET_ROWS = 5_000_000
"""A few kilobytes of Parquet can stand for billions of rows."""
_HEADER_WITHIN_LINES = 50


class Record(NamedTuple):
    where: str
    values: dict[str, Any]


def read_table(data: bytes, name: str, columns: Columns, required: Collection[str]) -> list[Record]:
    """Records of a CSV, TSV, JSON, JSON Lines or Parquet file, keyed by the names in `columns`.

    A JSON object of objects is a table whose keys are the first required column.
    """
    suffix = name.lower().rpartition(".")[2]
    if f".{suffix}" not in TABLE_SUFFIXES:
        raise VqaxError(f"{name}: cannot read this kind of file. Save it as CSV (UTF-8), JSON Lines or Parquet.")
    if suffix == "parquet":
        objects = _parquet_objects(data, name, columns)
    elif suffix in ("json", "jsonl", "ndjson"):
        objects = _json_objects(decode_text(data, name), name, key=columns[next(iter(required))][0])
    else:
        return list(_delimited_records(decode_text(data, name), name, columns, required))
    records = []
    matches: dict[tuple[str, ...], dict[str, int]] = {}
    for where, entry in objects:
        if not isinstance(entry, dict):
            raise VqaxError(f"{where}: expected an object with {', '.join(required)}, not {type(entry).__name__}.")
        if (keys := tuple(entry)) not in matches:
            matches[keys] = _match_header(keys, columns, where)
            if missing := [column for column in required if column not in matches[keys]]:
                raise VqaxError(f"{where}: no {', '.join(missing)} among its fields ({first_few(keys)}). Add it.")
        records.append(Record(where, {column: entry[keys[index]] for column, index in matches[keys].items()}))
    return records


def cell_text(value: object, where: str, column: str) -> str:
    """A cell as text. Numbers are welcome, since JSON and spreadsheets turn `2` into one."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise VqaxError(f"{where}: {column} must be text, not {type(value).__name__}.")
    return str(value).removesuffix(".0")


def clean_id(value: object, where: str) -> str:
    """An id without the spaces, thousands separators and `.0` that spreadsheets add."""
    text = cell_text(value, where, "the id").strip()
    if text.isdigit():
        return text
    if not text:
        raise VqaxError(f"{where}: the id is empty. Fill it in or remove the row.")
    if re.fullmatch(r"\d[.,]\d+[eE]\+\d+", text):
        raise VqaxError(f"{where}: a spreadsheet rounded the id to {text}. Format the column as text and save again.")
    if match := re.fullmatch(r"(\d+|\d{1,3}(?:[,. \u00a0\u202f']\d{3})+)(?:[.,]00?)?", text):
        return re.sub(r"\D", "", match[1])
    return text


class IdMatcher:
    """Finds known ids even after a spreadsheet stripped their leading zeros."""

    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        self._by_digits: dict[str, str | None] = {}
        for known_id in known:
            if known_id.isdigit():
                digits = known_id.lstrip("0")
                self._by_digits[digits] = None if digits in self._by_digits else known_id

    def find(self, typed: str) -> str | None:
        return typed if typed in self._known else self._by_digits.get(typed.lstrip("0"))


def _match_header(header: Sequence[str], columns: Columns, where: str) -> dict[str, int]:
    plain = [re.sub(r"[\W_]+", "", cell.lower()) for cell in header]
    found = {}
    for column, aliases in columns.items():
        if alias := next((name for alias in aliases if (name := alias.replace("_", "")) in plain), None):
            if plain.count(alias) > 1:
                raise VqaxError(f"{where}: two columns are called {header[plain.index(alias)]!r}. Keep one.")
            found[column] = plain.index(alias)
    return found


def _json_objects(text: str, name: str, key: str) -> Iterator[tuple[str, Any]]:
    is_lines = not name.lower().endswith(".json") and not text.lstrip().startswith("[")
    if is_lines or re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", text):
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if line.strip():
                yield (where := f"{name}, line {number}"), parse_json(line, where)
    elif isinstance(document := parse_json(text, name), dict):
        for entry_key, entry in document.items():
            yield f"{name}, record {entry_key}", {**entry, key: entry_key} if isinstance(entry, dict) else entry
    else:
        for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
            yield f"{name}, record {number}", entry


def _parquet_objects(data: bytes, name: str, columns: Columns) -> Iterator[tuple[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        if (count := file.metadata.num_rows) > MAX_PARQUET_ROWS:
            raise VqaxError(f"{name} has {count:,} rows, more than the limit of {MAX_PARQUET_ROWS:,}. Split it.")
        header = file.schema_arrow.names
        rows = file.read([header[index] for index in _match_header(header, columns, name).values()]).to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise VqaxError(f"{name} is cut off or is not Parquet: {error}. Supply an intact copy.") from None
    for number, row in enumerate(rows, 1):
        yield f"{name}, row {number}", row


def _delimited_records(text: str, name: str, columns: Columns, required: Collection[str]) -> Iterator[Record]:
    lines = io.StringIO(text, newline="").readlines()
    start, separator, header = _find_header(lines, name, columns, required)
    positions = _match_header(header, columns, name)
    width = max(index for index, cell in enumerate(header) if cell.strip()) + 1
    reader = csv.reader(islice(lines, start, None), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            where = f"{name}, line {start + reader.line_num}"
            if not "".join(cells).strip() or cells == header:
                continue
            if "".join(cells[width:]).strip():
                raise VqaxError(f"{where}: more cells than the header has. Put quotes around text with {separator!r}.")
            yield Record(where, {column: cells[at] if at < len(cells) else "" for column, at in positions.items()})
    except csv.Error as error:
        raise VqaxError(f"{name}, line {start + reader.line_num}: {error}. Check the quotes up to there.") from None


def _find_header(
    lines: list[str], name: str, columns: Columns, required: Collection[str]
) -> tuple[int, str, list[str]]:
    """The header is the first line that, cut at some separator, names the required columns."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        splits = {mark: next(csv.reader([line[:10_000]], delimiter=mark, skipinitialspace=True)) for mark in ",;\t|"}
        found = {mark: _match_header(cells, columns, name) for mark, cells in splits.items()}
        best = max(found, key=lambda mark: len(found[mark]))
        if all(column in found[best] for column in required):
            return number, best, splits[best]
    wanted = " and ".join(" or ".join(columns[column][:3]) for column in required)
    raise VqaxError(f"{name}: no header that names {wanted} in its first {_HEADER_WITHIN_LINES} lines. Add one.")
