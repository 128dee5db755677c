"""A system's scores for each type of question, from the statistics of the whole split."""

import re
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from vqax_tools.evaluate.section import Section
from vqax_tools.schema import Row

_WORDS_OF_A_TYPE = 2


class Group(msgspec.Struct):
    """The scores of some rows. CIDEr keeps the weights of all scored rows, so that groups compare."""

    items: int
    """The predicted rows in the group."""
    scores: dict[str, float] = {}
    """By key."""
    counts: dict[str, int] = {}
    """By key, the rows that the score rests on. A subset leaves the text scores fewer than `items`."""


def question_type(row: Row) -> str:
    """The dataset's own or, where it gives none, the question's first words.

    >>> question_type(Row(id="1", question="Is the lamp on?"))
    'is the'
    """
    return row.question_type or " ".join(re.findall(r"[\w']+", (row.question or "").lower())[:_WORDS_OF_A_TYPE])


def by_question_type(rows: Sequence[Row], sections: Sequence[Section]) -> dict[str, Group]:
    """The largest group first. Empty without questions."""
    type_of_id = {row.id: question_type(row) or "other" for row in rows}
    if not any(row.question for row in rows):
        return {}
    groups = {name: Group(0) for name in sorted(set(type_of_id.values()))}
    for name in type_of_id.values():
        groups[name].items += 1
    for section in sections:
        _add_scores(groups, type_of_id, section)
    return dict(sorted(groups.items(), key=lambda entry: -entry[1].items))


def _add_scores(groups: Mapping[str, Group], type_of_id: Mapping[str, str], section: Section) -> None:
    number_of_type = {name: number for number, name in enumerate(groups)}
    numbers = np.array([number_of_type[type_of_id[row_id]] for row_id in section.ids], dtype=np.intp)
    counts = np.bincount(numbers, minlength=len(groups)).tolist()
    for key, score in section.scores.items():
        sums = np.zeros((len(groups), score.statistics.shape[1]))
        np.add.at(sums, numbers, score.statistics)
        for group, value, count in zip(groups.values(), score.of_sums(sums).tolist(), counts, strict=True):
            if count:
                group.scores[key] = value
                group.counts[key] = count
