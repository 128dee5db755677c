"""The lines of a table in an Excel workbook."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from vqax_tools.errors import VqaxError
from vqax_tools.io.table_formats import HEADER_WITHIN_LINES, Line

MAX_UNPACKED_BYTES = 1 << 30
MAX_COLUMNS = 1000
_FORMULA = object()  # stands for a cell until its result is read
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, ValueError, TypeError, SyntaxError)


def workbook_lines(data: bytes, name: str, is_header: Callable[[tuple[str, ...]], bool]) -> list[Line] | None:
    """The rows of the one visible sheet that has a header, or None if no sheet has."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise VqaxError(f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB. Use CSV.")
        sheets = _tables(data, name, is_header, results=False)
        formula_cells = _formula_cells(sheets)
        if formula_cells:
            sheets = _tables(data, name, is_header, results=True)
            _require_results(formula_cells, sheets)
    except _DAMAGE as error:
        raise VqaxError(f"{name} is cut off, has a password or is not an Excel workbook: {error}.") from None
    if len(sheets) > 1:
        raise VqaxError(f"{name} has a table in each of the sheets {', '.join(sheets)}. Keep one, or hide the others.")
    return next(iter(sheets.values()), None)


def _tables(
    data: bytes, name: str, is_header: Callable[[tuple[str, ...]], bool], *, results: bool
) -> dict[str, list[Line]]:
    """openpyxl reads either formulas or their `results`, and the results do not show where a formula was."""
    import openpyxl

    tables = {}
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which do not matter here
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results).worksheets:
            if sheet.sheet_state == "visible":
                lines = _table(_rows(sheet, name), name, is_header)
                if lines is not None:
                    tables[sheet.title] = lines
    return tables


def _rows(sheet: Any, name: str) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # many programs state a wrong size
    for cells in sheet.iter_rows():
        if any(cell.value is not None for cell in cells[MAX_COLUMNS:]):
            raise VqaxError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
        yield [_value(cell) for cell in cells[:MAX_COLUMNS]]


def _value(cell: Any) -> Any:
    """The cell's value, as text where the sheet shows a number otherwise than it stores it."""
    if cell.data_type == "f":
        return _FORMULA
    if type(cell.value) not in (int, float):
        return cell.value
    if cell.number_format.endswith("%"):
        return f"{cell.value * 100:.10g}%"
    if re.fullmatch("00+", cell.number_format) and cell.value == int(cell.value):
        return str(int(cell.value)).zfill(len(cell.number_format))
    return cell.value


def _table(rows: Iterator[list[Any]], name: str, is_header: Callable[[tuple[str, ...]], bool]) -> list[Line] | None:
    header: tuple[str, ...] = ()
    lines = []
    for number, cells in enumerate(rows, 1):
        texts = tuple("" if cell is None else str(cell) for cell in cells)
        if not header:
            if number > HEADER_WITHIN_LINES:
                break
            if is_header(texts):
                header = texts
        elif "".join(texts).strip() and texts != header:
            where = f"{name}, row {number}"
            if "".join(texts[len(header) :]).strip():
                raise VqaxError(f"{where}: a cell lies to the right of the last header. Give its column a name.")
            padding = [None] * (len(header) - len(cells))
            lines.append(Line(where, header, cells + padding))
    return lines if header else None


def _formula_cells(sheets: dict[str, list[Line]]) -> list[tuple[str, int]]:
    """The row and the column of each."""
    lines = [line for lines in sheets.values() for line in lines]
    return [(line.where, column) for line in lines for column, cell in enumerate(line.cells) if cell is _FORMULA]


def _require_results(formula_cells: list[tuple[str, int]], sheets: dict[str, list[Line]]) -> None:
    """A formula may well yield nothing. But if none yields anything, then no spreadsheet has ever computed them."""
    cells_of_row = {line.where: line.cells for lines in sheets.values() for line in lines}
    results = [cells_of_row[where][column] for where, column in formula_cells if where in cells_of_row]
    if all(result is None for result in results):
        where, _ = formula_cells[0]
        raise VqaxError(f"{where}: a formula has no result. Open the file in a spreadsheet, and save it.")
