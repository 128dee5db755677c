"""Reading the tables that people save or type, and saying which of their columns were used."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any, NamedTuple

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io import table_formats, workbooks
from vqax_tools.io.decoding import decode_text, has_lone_surrogate, refuse_lfs_pointer
from vqax_tools.io.table_formats import Line

Columns = Mapping[str, Sequence[str]]
"""Each wanted column, with the headers that stand for it, best first."""

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", *JSON_SUFFIXES)
_TYPO_SIMILARITY = 0.8


class NoHeader(VqaxError):
    """No line of the table names the required columns."""


class Record(NamedTuple):
    where: str
    """The file and the line, for messages."""
    values: dict[str, Any]
    """By the names of the wanted columns. A column that the table lacks is absent."""


@dataclass(frozen=True)
class Table:
    name: str
    records: list[Record]
    used: dict[str, str]
    """The table's own header for each wanted column that it has."""
    ignored: list[str]
    """Its other headers."""
    other_cells: list[dict[str, Any]]
    """If they were asked for: each record's cells in those other columns, by header."""

    def summary(self) -> str:
        """A sentence for the user on what was read."""
        read = []
        for column, header in self.used.items():
            read.append(column if plain_name(header) == plain_name(column) else f"{header!r} as {column}")
        sentence = f"{self.name}: read {', '.join(read) or 'no column'}"
        if self.ignored:
            sentence += f"; ignored {first_few(map(repr, self.ignored), 20)}"
        return sentence + "."


def read_table(
    data: bytes,
    name: str,
    columns: Columns,
    required: Collection[str],
    *,
    guarded: Collection[str] = (),
    keep_others: bool = False,
) -> Table:
    r"""Read a CSV, TSV, JSON, JSON Lines, Parquet or Excel file.

    Args:
        data: The file's content.
        name: Its name, whose ending tells the format.
        columns: The wanted columns. Headers match whatever their letter case, spaces and punctuation. The keys of a
            JSON object of objects are the first of these.
        required: Those that the table must have.
        guarded: Those that it may lack, but not while it has an ignored column of a similar name.
        keep_others: Also return the cells of the other columns.

    Raises:
        VqaxError: The file cannot be read, or a column is missing or in doubt.

    >>> table = read_table(b"QID;Notes\n7;hard\n", "t.csv", {"id": ["id", "qid"]}, required=["id"])
    >>> table.records[0].values
    {'id': '7'}
    >>> print(table.summary())
    t.csv: read 'QID' as id; ignored 'Notes'.
    """
    records = []
    other_cells = []
    positions_by_header: dict[tuple[str, ...], dict[str, int]] = {}
    for where, header, cells in _lines(data, name, columns, required, keep_others):
        if header not in positions_by_header:
            positions_by_header[header] = _match_header(header, columns, where)
            missing = [column for column in required if column not in positions_by_header[header]]
            if missing:
                raise VqaxError(f"{where}: no {', '.join(missing)} among its fields ({first_few(header)}). Add it.")
        values = {column: cells[position] for column, position in positions_by_header[header].items()}
        records.append(Record(where, values))
        if keep_others:
            other_cells.append(_other_cells(where, header, cells, positions_by_header[header].values()))

    used: dict[str, str] = {}
    ignored: dict[str, None] = {}  # a set that keeps its order
    for header, positions in positions_by_header.items():
        unused = [cell for position, cell in enumerate(header) if position not in positions.values() and cell.strip()]
        for column in guarded:
            if column not in positions:
                _refuse_look_alikes(name, column, columns[column], unused)
        used |= {column: header[position] for column, position in positions.items()}
        ignored |= dict.fromkeys(unused)
    return Table(name, records, used, list(ignored), other_cells)


def cell_text(value: object, where: str, column: str) -> str:
    """A cell as text. Numbers are welcome, since JSON and spreadsheets turn `2` into one."""
    if value is None:
        return ""
    if isinstance(value, str):
        if has_lone_surrogate(value):
            raise VqaxError(f"{where}: {column} holds half of a Unicode surrogate pair. Correct the text.")
        return value
    if isinstance(value, date | time | timedelta):
        raise VqaxError(f"{where}: a spreadsheet made a date or time of {column} ({value}). Type it again, as text.")
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise VqaxError(f"{where}: {column} must be text, not {type(value).__name__}.")
    return str(value).removesuffix(".0")


def _lines(data: bytes, name: str, columns: Columns, required: Collection[str], keep_others: bool) -> Iterator[Line]:
    def wanted_headers(header: tuple[str, ...]) -> Sequence[str]:
        if keep_others:
            return header
        return [header[position] for position in _match_header(header, columns, name).values()]

    def is_header(cells: tuple[str, ...]) -> bool:
        return _match_header(cells, columns, name).keys() >= set(required)

    refuse_lfs_pointer(data, name)
    if not name.lower().endswith(TABLE_SUFFIXES):
        raise VqaxError(f"{name}: cannot read this kind of file. Save it as CSV (UTF-8), .xlsx, JSON Lines or Parquet.")
    if name.lower().endswith(".parquet"):
        return table_formats.parquet_lines(data, name, wanted_headers)
    if name.lower().endswith(".xlsx"):
        lines = workbooks.workbook_lines(data, name, is_header)
        if lines is None:
            raise _no_header(name, columns, required)
        return iter(lines)
    text = decode_text(data, name)
    if name.lower().endswith(JSON_SUFFIXES):
        first_aliases = next(iter(columns.values()))
        return table_formats.json_lines(text, name, key_column=first_aliases[0])
    return _delimited_lines(text, name, columns, required)


def _delimited_lines(text: str, name: str, columns: Columns, required: Collection[str]) -> Iterator[Line]:
    """The header is the first line that, cut at some separator, names the required columns."""
    file = table_formats.DelimitedText(text, name)
    for number, cells_by_separator in file.possible_headers():
        matches = {separator: _match_header(cells, columns, name) for separator, cells in cells_by_separator.items()}
        best = max(matches, key=lambda separator: len(matches[separator]))
        if all(column in matches[best] for column in required):
            return file.lines_below(number, best, cells_by_separator[best])
    raise _no_header(name, columns, required)


def _no_header(name: str, columns: Columns, required: Collection[str]) -> NoHeader:
    wanted = " and ".join(" or ".join(columns[column][:3]) for column in required)
    return NoHeader(
        f"{name}: no header that names {wanted} in its first {table_formats.HEADER_WITHIN_LINES} lines. Add one."
    )


def _other_cells(where: str, header: Sequence[str], cells: Sequence[Any], used: Collection[int]) -> dict[str, Any]:
    """A column without a header, such as the row numbers that pandas writes, is left out."""
    others = {}
    for position, title in enumerate(header):
        if position in used or not title.strip():
            continue
        if title in others:
            raise VqaxError(f"{where}: two columns are called {title!r}. Keep one, or rename one.")
        others[title] = cells[position]
    return others


def plain_name(header: str) -> str:
    """What is left of a header without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", header.lower())


def _match_header(header: Sequence[str], columns: Columns, where: str) -> dict[str, int]:
    """The position of each wanted column that the header has."""
    plain_cells = [plain_name(cell) for cell in header]
    positions = {}
    for column, aliases in columns.items():
        present = [alias for alias in map(plain_name, aliases) if alias in plain_cells]
        if not present:
            continue
        position = plain_cells.index(present[0])
        if plain_cells.count(present[0]) > 1:
            raise VqaxError(f"{where}: two columns are called {header[position]!r}. Keep one.")
        positions[column] = position
    return positions


def _refuse_look_alikes(name: str, column: str, aliases: Sequence[str], ignored: Sequence[str]) -> None:
    for header in ignored:
        if any(resembles(header, alias) for alias in aliases):
            raise VqaxError(
                f"{name} has no {column} column, but it has {header!r}. If that is the {column}, call it "
                f"{aliases[0]!r}. If not, remove it or give it a name that is less alike."
            )


def resembles(header: str, alias: str) -> bool:
    """Whether a header has the alias among its words, in the plural or with a typo too.

    >>> [resembles(header, "question") for header in ("Question text", "theQuestions", "qestion", "notes")]
    [True, True, True, False]
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    header_words = re.findall(r"[^\W\d_]+", spaced.lower())
    candidates = [plain_name(header), *header_words]
    is_close = bool(difflib.get_close_matches(plain_name(alias), candidates, cutoff=_TYPO_SIMILARITY))
    # Two or three letters, as in "id", are part of too many other words.
    is_contained = len(alias) > 3 and plain_name(alias) in plain_name(header)
    return is_close or is_contained
