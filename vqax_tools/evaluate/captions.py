"""Captions, which are either an explanation alone or, as NLX-GPT writes them, "ANSWER because EXPLANATION"."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.metrics.accuracy import normalize_answer, short_label
from vqax_tools.schema import Row

_BECAUSE = re.compile(r"\bbecause\b", re.IGNORECASE)
_LEAD_IN = re.compile(r"^\s*the answer is\b", re.IGNORECASE)
_SHARE_BY_CHANCE = 0.1  # so many explanations may begin with an answer without meaning to
_MOST_WORDS_OF_AN_ANSWER = 2


class CutCaptions(NamedTuple):
    """By row id."""

    answers: dict[str, str]
    explanations: dict[str, str]
    notes: list[str]


def cut_captions(captions: Mapping[str, str]) -> CutCaptions:
    """Cut each at its first "because".

    >>> cut = cut_captions({"7": "The answer is yes, because it is wet because of rain"})
    >>> cut.answers, cut.explanations
    ({'7': 'yes'}, {'7': 'it is wet because of rain'})
    """
    answers = {row_id: _before_because(caption) for row_id, caption in captions.items()}
    explanations = {row_id: _after_because(caption) for row_id, caption in captions.items()}
    uncut = [row_id for row_id, caption in captions.items() if not _BECAUSE.search(caption)]
    notes = []
    if uncut:
        subject = counted(len(uncut), 'caption lacks "because" and counts', 'captions lack "because" and count')
        notes.append(f"{subject} as both answer and explanation ({first_few(uncut, 3)}).")
    return CutCaptions(answers, explanations, notes)


def begin_with_answers(captions: Collection[str], rows: Iterable[Row], file_name: str) -> bool:
    """Decided for the file as a whole, so that one explanation's own "because" never cuts it in two.

    Raises:
        VqaxError: It could be either way.
    """
    beginnings = [_before_because(caption) for caption in captions if _BECAUSE.search(caption)]
    if len(beginnings) < len(captions) / 2:
        return False
    known_answers = _known_answers(rows)
    share_known = sum(normalize_answer(text) in known_answers for text in beginnings) / len(beginnings)
    if share_known >= 0.5:
        return True
    share_short = sum(1 <= len(text.split()) <= _MOST_WORDS_OF_AN_ANSWER for text in beginnings) / len(beginnings)
    if share_known > _SHARE_BY_CHANCE or share_short > 0.5:
        raise VqaxError(
            f'{file_name}: cannot tell whether captions are "ANSWER because EXPLANATION": only {share_known:.0%} begin '
            "with an answer of this split. Say which with --captions full or --captions explanation."
        )
    return False


def _known_answers(rows: Iterable[Row]) -> set[str]:
    answers: set[str] = set()
    for row in rows:
        answers.update([row.answer, short_label(row.answer), *row.answers])
    return {normalize_answer(answer) for answer in answers if answer}


def _before_because(caption: str) -> str:
    beginning = _BECAUSE.split(caption, maxsplit=1)[0]
    return _LEAD_IN.sub("", beginning).strip(" ,")


def _after_because(caption: str) -> str:
    return _BECAUSE.split(caption, maxsplit=1)[-1].strip()
