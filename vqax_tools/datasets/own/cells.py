"""What a cell of a user's table holds: one text, a list of texts, or a value of a further column."""

import ast
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from vqax_tools.errors import VqaxError
from vqax_tools.io.spreadsheet import would_be_changed
from vqax_tools.io.tables import cell_text
from vqax_tools.schema import MAX_TEXT_LENGTH, Column

_MAX_LIST_LENGTH = 100 * MAX_TEXT_LENGTH
_INT64_RANGE = range(-(2**63), 2**63)


def is_empty(value: Any) -> bool:
    """pandas writes a missing value as NaN."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or (isinstance(value, str) and not value.strip())


def one_text(value: Any, where: str, column: str) -> str:
    """Without the spaces around it."""
    if is_empty(value):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return cell_text(value, where, column).strip()


def many_texts(value: Any, where: str, column: str) -> list[str]:
    """A list, also as JSON or pandas write one into a cell, or else the one text.

    >>> many_texts("['it is wet', 'it rains']", "", ""), many_texts("[sic] it rains", "", "")
    (['it is wet', 'it rains'], ['[sic] it rains'])
    """
    if isinstance(value, str) and _looks_like_list(value.strip()):
        value = _written_list(value.strip(), where, column)
    entries = value if isinstance(value, list) else [value]
    texts = [one_text(_answer_of(entry), where, column) for entry in entries]
    return [text for text in texts if text]


def exported_text(value: Any) -> str:
    """A cell of our own CSV export: as written, less the apostrophe that kept a spreadsheet from changing it."""
    text = "" if value is None else str(value)
    return text[1:] if text.startswith("'") and would_be_changed(text[1:]) else text


def answers_for_export(answers: Sequence[str]) -> str:
    """With bars between them, or as JSON where that would not read back the same."""
    with_bars = " | ".join(answers)
    return with_bars if exported_answers(with_bars) == list(answers) else json.dumps(answers, ensure_ascii=False)


def exported_answers(text: str) -> list[str]:
    """The reverse of `answers_for_export`.

    >>> exported_answers("yes | no"), exported_answers(answers_for_export(["a | b", "c"]))
    (['yes', 'no'], ['a | b', 'c'])
    """
    if text.startswith('["'):
        with suppress(ValueError, RecursionError):
            return [str(answer) for answer in json.loads(text)]
    return text.split(" | ") if text else []


def typed_column(name: str, values: Sequence[Any]) -> tuple[Column, list[Any]]:
    """A column for a user's further values, and the values in its type. Text is never taken for anything else.

    >>> typed_column("score", [1, None, 2.5])
    (Column(name='score', kind='float64', is_list=False, meaning=''), [1, None, 2.5])
    >>> typed_column("note", ["007", 8])[1]
    ['007', '8']
    """
    values = [None if is_empty(value) else value for value in values]
    present = [value for value in values if value is not None]
    is_list = bool(present) and all(isinstance(value, list) for value in present)
    items = [item for value in present for item in value if item is not None] if is_list else present
    if items and all(isinstance(item, bool) for item in items):
        return Column(name, "bool", is_list), values
    if items and all(type(item) is int and item in _INT64_RANGE for item in items):
        return Column(name, "int64", is_list), values
    if items and all(_is_exact_as_float(item) for item in items):
        return Column(name, "float64", is_list), values
    if is_list:
        return Column(name, "string", True), [value and [_as_text(item) for item in value] for value in values]
    return Column(name, "string"), [_as_text(value) for value in values]


def _looks_like_list(text: str) -> bool:
    starts_like_one = text.startswith("[") and text[1:].lstrip().startswith(("'", '"', "{", "]"))
    return starts_like_one and text.endswith("]") and len(text) <= _MAX_LIST_LENGTH


def _written_list(text: str, where: str, column: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    # NumPy prints its arrays without commas, and Python would then join all their texts into one.
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        entries = ast.literal_eval(text)
        if isinstance(entries, list) and _without_spaces(repr(entries)) == _without_spaces(text):
            return entries
    raise VqaxError(f'{where}: {column} looks like a list, and cannot be read as one. Write it as ["first", "second"].')


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _answer_of(entry: Any) -> Any:
    """VQA writes each of its answers as an object."""
    return entry["answer"] if isinstance(entry, dict) and "answer" in entry else entry


def _is_exact_as_float(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < (2**53 if type(value) is int else math.inf)


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
