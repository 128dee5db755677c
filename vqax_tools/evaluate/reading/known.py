"""What the release knows about a split, by which a column's content is recognised."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vqax_tools.evaluate.reading.wrappers import saved_list
from vqax_tools.metrics.accuracy import normalize_answer, short_label
from vqax_tools.schema import Row

# Short of 1, since a file's copy of the truth may come from another version of the data.
_SHARE_OF_TRUE_ANSWERS = 0.995
_SHARE_OF_SAME_TEXTS = 0.8
_MAX_ANSWER_LENGTH = 300
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


class Known:
    def __init__(self, rows: Mapping[str, Row]) -> None:
        self.rows = rows
        spellings: set[str] = set()
        for row in rows.values():
            spellings.update(_true_answers(row))
        self._answers = {normalize_answer(answer) for answer in spellings} - {""}

    def is_answer(self, text: str) -> bool:
        """Whether it answers any row. Parsing never looks at the row's own answer, which would favour the model."""
        return len(text) <= _MAX_ANSWER_LENGTH and normalize_answer(text) in self._answers

    def copied_in(self, cells: Mapping[str, Any]) -> str | None:
        """Whether these cells, by row id, are the release's own "answers", "explanations" or "questions"."""
        rows = [(self.rows[row_id], _texts_in(cell)) for row_id, cell in cells.items()]
        if _holds((_has_answer(row, texts) for row, texts in rows if row.answer), len(rows), _SHARE_OF_TRUE_ANSWERS):
            return "answers"
        written = [(row, texts) for row, texts in rows if any(texts)]
        references = (_has_any(row.explanations, texts) for row, texts in written if row.explanations)
        if _holds(references, len(written), _SHARE_OF_SAME_TEXTS):
            return "explanations"
        questions = (_is_question(row, texts) for row, texts in written if row.question)
        if _holds(questions, len(written), _SHARE_OF_SAME_TEXTS):
            return "questions"
        return None


def _holds(tests: Iterable[bool], most_tests: int, share: float) -> bool:
    """Whether that share of the tests is true. It stops early, as a model's column soon shows itself."""
    passed = 0
    failed = 0
    for is_true in tests:
        passed += is_true
        failed += not is_true
        if failed > (1 - share) * most_tests:
            return False
    return passed > 0 and passed >= share * (passed + failed)


def _true_answers(row: Row) -> set[str]:
    return {row.answer, short_label(row.answer), *row.answers}


def _texts_in(cell: Any) -> list[str]:
    """The truth often comes as a list, of texts or of VQA's {"answer": ...}."""
    if isinstance(cell, str):
        cell = saved_list(cell) or cell
    items = cell if isinstance(cell, list | tuple) else [cell]
    values = [item.get("answer") if isinstance(item, dict) else item for item in items]
    return [str(value).removesuffix(".0") for value in values if isinstance(value, str | int | float)]


def _has_answer(row: Row, texts: Sequence[str]) -> bool:
    true_answers = {normalize_answer(answer) for answer in _true_answers(row)}
    return any(len(text) <= _MAX_ANSWER_LENGTH and normalize_answer(text) in true_answers for text in texts)


def _has_any(references: Sequence[str], texts: Sequence[str]) -> bool:
    """Also where they were tokenized, joined, or put after "ANSWER because"."""
    letters = _letters(" ".join(texts))
    return any(wanted and wanted in letters for wanted in map(_letters, references))


def _is_question(row: Row, texts: Sequence[str]) -> bool:
    return _letters(" ".join(texts)) == _letters(row.question or "")


def _letters(text: str) -> str:
    return _NOT_A_LETTER_OR_DIGIT.sub("", text.lower())
