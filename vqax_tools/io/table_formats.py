"""The lines of a CSV, JSON or Parquet table, before anything is known about what its columns mean."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import parse_json

MAX_PARQUET_ROWS = 5_000_000
HEADER_WITHIN_LINES = 50
_SEPARATORS = ",;\t|"
_MAX_HEADER_LENGTH = 10_000

# A few kilobytes of Parquet can stand for gigabytes. Real tables take several bytes a row, and shrink tenfold.
_ROWS_ALWAYS_ALLOWED = 200_000
_BYTES_ALWAYS_ALLOWED = 256 << 20
_MAX_EXPANSION = 200


class Line(NamedTuple):
    """One row of a table. In JSON, each row has a header of its own."""

    where: str
    header: tuple[str, ...]
    cells: Sequence[Any]


def json_lines(text: str, name: str, key_column: str) -> Iterator[Line]:
    """Rows from JSON Lines, a list of objects, or an object of objects, whose keys become `key_column`."""
    for where, entry in _json_entries(text, name, key_column):
        if not isinstance(entry, dict):
            raise VqaxError(f"{where}: expected an object with named fields, not {type(entry).__name__}.")
        yield Line(where, tuple(entry), list(entry.values()))


def _json_entries(text: str, name: str, key_column: str) -> Iterator[tuple[str, Any]]:
    if is_json_lines(text, name):
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if line.strip():
                where = f"{name}, line {number}"
                yield where, parse_json(line, where)
        return
    document = parse_json(text, name)
    if isinstance(document, dict):
        for key, entry in document.items():
            if isinstance(entry, dict):
                entry = entry | {key_column: key}
            yield f"{name}, record {key}", entry
        return
    entries = document if isinstance(document, list) else [document]
    for number, entry in enumerate(entries, 1):
        yield f"{name}, record {number}", entry


def is_json_lines(text: str, name: str) -> bool:
    """People save either form under either ending, so the content decides where it can."""
    starts_with_two_objects = re.match(r"\s*\{[^\n]*\}[^\S\n]*\n\s*\{", text)
    if starts_with_two_objects:
        return True
    return not name.lower().endswith(".json") and not text.lstrip().startswith("[")


def parquet_lines(data: bytes, name: str, choose: Callable[[tuple[str, ...]], Sequence[str]]) -> Iterator[Line]:
    """Rows of a Parquet file. Only the columns that `choose` picks from the header are read; the rest are None."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        row_count = file.metadata.num_rows
        if row_count > MAX_PARQUET_ROWS:
            raise VqaxError(f"{name} has {row_count:,} rows, more than the limit of {MAX_PARQUET_ROWS:,}. Split it.")
        if row_count > max(_ROWS_ALWAYS_ALLOWED, len(data)):
            raise VqaxError(f"{name} has {row_count:,} rows in {len(data):,} bytes, past the limit of a row a byte.")
        header = tuple(file.schema_arrow.names)
        bytes_left = max(_BYTES_ALWAYS_ALLOWED, _MAX_EXPANSION * len(data))
        number = 0
        for batch in file.iter_batches(256, columns=list(choose(header)), use_threads=False):
            bytes_left -= batch.nbytes
            if bytes_left < 0:
                raise VqaxError(f"{name} expands more than the limit of {_MAX_EXPANSION} times. Save it as CSV.")
            for values in batch.to_pylist():
                number += 1
                yield Line(f"{name}, row {number}", header, [values.get(column) for column in header])
    except (pa.ArrowException, OSError) as error:
        raise VqaxError(f"{name} is cut off or is not Parquet: {error}. Supply an intact copy.") from None


class DelimitedText:
    """CSV or TSV with any usual separator, and perhaps a title above its header."""

    def __init__(self, text: str, name: str) -> None:
        self._lines = io.StringIO(text, newline="").readlines()
        self._name = name

    def possible_headers(self) -> Iterator[tuple[int, dict[str, tuple[str, ...]]]]:
        """For each of the first lines: its number, and the cells that each separator would cut it into."""
        for number, line in enumerate(self._lines[:HEADER_WITHIN_LINES], 1):
            cells_by_separator = {}
            for separator in _SEPARATORS:
                reader = csv.reader([line[:_MAX_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True)
                cells_by_separator[separator] = tuple(next(reader))
            yield number, cells_by_separator

    def lines_below(self, header_number: int, separator: str, header: tuple[str, ...]) -> Iterator[Line]:
        """The rows below the header, without empty ones and without repeats of the header."""
        width = 1 + max(index for index, cell in enumerate(header) if cell.strip())
        body = islice(self._lines, header_number, None)
        reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                where = f"{self._name}, line {header_number + reader.line_num}"
                if not "".join(cells).strip() or tuple(cells) == header:
                    continue
                if "".join(cells[width:]).strip():
                    raise VqaxError(
                        f"{where}: more cells than the header has. Put quotes around text with {separator!r}."
                    )
                padding = [""] * (len(header) - len(cells))
                yield Line(where, header, cells + padding)
        except csv.Error as error:
            where = f"{self._name}, line {header_number + reader.line_num}"
            raise VqaxError(f"{where}: {error}. Check the quotes up to there.") from None
