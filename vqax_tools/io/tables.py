"""Reading the tables that people save or type, and saying which of their columns were used."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io import table_formats
from vqax_tools.io.decoding import decode_text, has_lone_surrogate, refuse_lfs_pointer
from vqax_tools.io.table_formats import Line

Columns = Mapping[str, Sequence[str]]
"""Each wanted column, with the headers that stand for it, best first."""

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", *_JSON_SUFFIXES)
_TYPO_SIMILARITY = 0.8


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

    def summary(self) -> str:
        """A sentence for the user on what was read."""
        read = []
        for column, header in self.used.items():
            read.append(column if _plain(header) == _plain(column) else f"{header!r} as {column}")
        sentence = f"{self.name}: read {', '.join(read) or 'no column'}"
        if self.ignored:
            sentence += f"; ignored {first_few(map(repr, self.ignored), 20)}"
        return sentence + "."


def read_table(
    data: bytes, name: str, columns: Columns, required: Collection[str], *, guarded: Collection[str] = ()
) -> Table:
    r"""Read a CSV, TSV, JSON, JSON Lines or Parquet file.

    Args:
        data: The file's content.
        name: Its name, whose ending tells the format.
        columns: The wanted columns. Headers match whatever their letter case, spaces and punctuation.
        required: Those that the table must have. The keys of a JSON object of objects are the first of these.
        guarded: Those that it may lack, but not while it has an ignored column of a similar name.

    Raises:
        VqaxError: The file cannot be read, or a column is missing or in doubt.

    >>> table = read_table(b"QID;Notes\n7;hard\n", "t.csv", {"id": ["id", "qid"]}, required=["id"])
    >>> table.records[0].values
    {'id': '7'}
    >>> print(table.summary())
    t.csv: read 'QID' as id; ignored 'Notes'.
    """
    records = []
    positions_by_header: dict[tuple[str, ...], dict[str, int]] = {}
    for where, header, cells in _lines(data, name, columns, required):
        if header not in positions_by_header:
            positions_by_header[header] = _match_header(header, columns, where)
            missing = [column for column in required if column not in positions_by_header[header]]
            if missing:
                raise VqaxError(f"{where}: no {', '.join(missing)} among its fields ({first_few(header)}). Add it.")
        values = {column: cells[position] for column, position in positions_by_header[header].items()}
        records.append(Record(where, values))

    used: dict[str, str] = {}
    ignored: dict[str, None] = {}  # a set that keeps its order
    for header, positions in positions_by_header.items():
        unused = [cell for position, cell in enumerate(header) if position not in positions.values() and cell.strip()]
        for column in guarded:
            if column not in positions:
                _refuse_look_alikes(name, column, columns[column], unused)
        used |= {column: header[position] for column, position in positions.items()}
        ignored |= dict.fromkeys(unused)
    return Table(name, records, used, list(ignored))


def cell_text(value: object, where: str, column: str) -> str:
    """A cell as text. Numbers are welcome, since JSON and spreadsheets turn `2` into one."""
    if value is None:
        return ""
    if isinstance(value, str):
        if has_lone_surrogate(value):
            raise VqaxError(f"{where}: {column} holds half of a Unicode surrogate pair. Correct the text.")
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise VqaxError(f"{where}: {column} must be text, not {type(value).__name__}.")
    return str(value).removesuffix(".0")


def _lines(data: bytes, name: str, columns: Columns, required: Collection[str]) -> Iterator[Line]:
    def wanted_headers(header: tuple[str, ...]) -> list[str]:
        return [header[position] for position in _match_header(header, columns, name).values()]

    refuse_lfs_pointer(data, name)
    if not name.lower().endswith(TABLE_SUFFIXES):
        raise VqaxError(f"{name}: cannot read this kind of file. Save it as CSV (UTF-8), JSON Lines or Parquet.")
    if name.lower().endswith(".parquet"):
        return table_formats.parquet_lines(data, name, wanted_headers)
    text = decode_text(data, name)
    if name.lower().endswith(_JSON_SUFFIXES):
        first_required = next(iter(required))
        return table_formats.json_lines(text, name, key_column=columns[first_required][0])
    return _delimited_lines(text, name, columns, required)


def _delimited_lines(text: str, name: str, columns: Columns, required: Collection[str]) -> Iterator[Line]:
    """The header is the first line that, cut at some separator, names the required columns."""
    file = table_formats.DelimitedText(text, name)
    for number, cells_by_separator in file.possible_headers():
        matches = {separator: _match_header(cells, columns, name) for separator, cells in cells_by_separator.items()}
        best = max(matches, key=lambda separator: len(matches[separator]))
        if all(column in matches[best] for column in required):
            return file.lines_below(number, best, cells_by_separator[best])
    wanted = " and ".join(" or ".join(columns[column][:3]) for column in required)
    raise VqaxError(
        f"{name}: no header that names {wanted} in its first {table_formats.HEADER_WITHIN_LINES} lines. Add one."
    )


def _plain(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.lower())


def _match_header(header: Sequence[str], columns: Columns, where: str) -> dict[str, int]:
    """The position of each wanted column that the header has."""
    plain_header = [_plain(cell) for cell in header]
    positions = {}
    for column, aliases in columns.items():
        present = [alias for alias in map(_plain, aliases) if alias in plain_header]
        if not present:
            continue
        position = plain_header.index(present[0])
        if plain_header.count(present[0]) > 1:
            raise VqaxError(f"{where}: two columns are called {header[position]!r}. Keep one.")
        positions[column] = position
    return positions


def _refuse_look_alikes(name: str, column: str, aliases: Sequence[str], ignored: Sequence[str]) -> None:
    for header in ignored:
        if any(_resembles(header, alias) for alias in aliases):
            raise VqaxError(
                f"{name} has no {column} column, but it has {header!r}. If that is the {column}, call it "
                f"{aliases[0]!r}. If not, remove it or give it a name that is less alike."
            )


def _resembles(header: str, alias: str) -> bool:
    """Whether a header has the alias among its words, in the plural or with a typo too.

    >>> [_resembles(header, "question") for header in ("Question text", "theQuestions", "qestion", "notes")]
    [True, True, True, False]
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    header_words = re.findall(r"[^\W\d_]+", spaced.lower())
    candidates = [_plain(header), *header_words]
    is_close = bool(difflib.get_close_matches(_plain(alias), candidates, cutoff=_TYPO_SIMILARITY))
    # Two or three letters, as in "id", are part of too many other words.
    is_contained = len(alias) > 3 and _plain(alias) in _plain(header)
    return is_close or is_contained
