"""The words that frame an item on the screen. They depend on what its answer is."""

from typing import NamedTuple

from vqax_tools.schema import DatasetInfo, Row


class Wording(NamedTuple):
    name: str
    """The part of a file name in templates/ that selects these instructions."""
    question: str
    """Shown where a row has no question of its own."""
    lead: str
    """The beginning of the sentence that explains the answer."""


_QUESTION = Wording("vqa", "", "The answer is {answer} because ...")
_ACTIVITY = Wording("activity", "What is the person doing?", "The person is doing {answer} because ...")
_LABEL = Wording("label", "Which label fits this photo?", "The answer is {answer} because ...")


def wording_of(row: Row, info: DatasetInfo | None) -> Wording:
    """A campaign that has no `info` is from a time when every row without a question was an activity.

    >>> birds = DatasetInfo(name="birds", title="Birds", has_questions=False)
    >>> wording_of(Row(id="1", answer="wren"), birds).question
    'Which label fits this photo?'
    """
    if row.question:
        return _QUESTION
    if info is None or info.answer_rule.short_labels:
        return _ACTIVITY
    return _LABEL
