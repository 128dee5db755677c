"""Reading a table of corrections."""

import re
from pathlib import Path
from typing import NamedTuple

from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.ids import clean_id
from vqax_tools.io.tables import Record, cell_text, read_table
from vqax_tools.schema import MAX_TEXT_LENGTH

ACTIONS = ("set", "drop", "drop-photo", "undo")
_COLUMNS = {
    "id": ("id", "question_id", "row_id"),
    "action": ("action",),
    "column": ("column", "field"),
    "value": ("value", "new_value", "new"),
    "old": ("old", "old_value"),
    "reason": ("reason", "why"),
    "dataset": ("dataset",),
}
_SHOWN = 5


class TypedCorrection(NamedTuple):
    """One line, as it was typed. Empty cells are empty texts."""

    where: str
    id: str
    action: str
    column: str
    value: str
    old: str
    reason: str
    dataset: str


class CorrectionsTable(NamedTuple):
    lines: list[TypedCorrection]
    summary: str


def read_corrections(path: Path) -> CorrectionsTable:
    # A drop whose column went unread would take the whole row.
    table = read_table(path.read_bytes(), str(path), _COLUMNS, required=["id", "action"], guarded=["column", "value"])
    lines = []
    errors = []
    for record in table.records:
        try:
            lines.append(_line(record))
        except VqaxError as error:
            errors.append(str(error))
    refuse_corrections(errors)
    return CorrectionsTable(lines, table.summary())


def refuse_corrections(errors: list[str]) -> None:
    """Raise one error for all lines that are wrong, if any is."""
    if errors:
        heading = f"{counted(len(errors), 'correction')} cannot be made, so nothing was written."
        raise VqaxError("\n  ".join([heading, *errors[:_SHOWN]]))


def _line(record: Record) -> TypedCorrection:
    where, values = record

    def text(column: str) -> str:
        value = values.get(column)
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, list):
            return repr(value)  # as a list is typed into a cell
        return cell_text(value, where, column).strip()

    line = TypedCorrection(
        where=where,
        id=clean_id(values["id"], where),
        action=re.sub(r"[\s_]+", "-", text("action").lower()),
        column=text("column"),
        value=text("value"),
        old=text("old"),
        reason=text("reason"),
        dataset=text("dataset").lower(),
    )
    problem = _problem(line)
    if problem:
        raise VqaxError(f"{where}: {problem}.")
    return line


def _problem(line: TypedCorrection) -> str | None:
    if line.action not in ACTIONS:
        return f"the action is {line.action!r}. Use one of {', '.join(ACTIONS)}"
    if line.action != "undo" and not line.reason:
        return "the reason is empty. Say why, since the card lists it"
    if line.action == "set" and not (line.column and line.value):
        return "set needs a column and a value. To empty a column, use drop and name the column"
    if line.action != "set" and line.value:
        return f"{line.action} takes no value. Remove it, or use set"
    if line.action == "drop" and line.old and not line.column:
        return "drop with no column removes the whole row. To remove the old text alone, name its column"
    if line.action == "drop-photo" and line.column.lower() not in ("", "image", "photo"):
        return "drop-photo takes no column"
    if max(len(line.value), len(line.reason)) > MAX_TEXT_LENGTH:
        return f"a text is longer than the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it"
    return None
