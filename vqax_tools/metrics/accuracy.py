"""When an answer is right. A dataset states its `AnswerRule`, and a `Grader` applies it for every command.

Under VQA's rule (Antol et al. 2015), an answer that two of ten annotators gave is partly right:

>>> row = Row(id="1", answer="red", answers=["red"] * 8 + ["dark red"] * 2)
>>> grader = Grader(AnswerRule(votes="leave-one-out"))
>>> grader.is_true("Red.", row), grader.is_true("dark red", row)
(True, False)
>>> round(grader.credit("dark red", row), 2)
0.6
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from vqax_tools.schema import AnswerRule, Row

_VOTES_FOR_FULL_CREDIT = 3

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()
_DIGITS_OF_WORD = {word: str(number) for number, word in enumerate(_NUMBER_WORDS)} | {"none": "0"}
_ARTICLES = ("a", "an", "the")
_PUNCTUATION = re.compile(r"""[;/\[\]"{}()=+\\_\-><@`,?!]""")
_STOP_THAT_IS_NO_DECIMAL_POINT = re.compile(r"\.(?!\d)")
# The official table restores one missing apostrophe in these. Its entries with a capital I never apply.
_CONTRACTIONS = """
ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't he'd he'd've
he's how'd how'll how's isn't it'd it'd've it'll ma'am mightn't mightn't've might've mustn't must've needn't not've
o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've somebody'd somebody'd've somebody'll
somebody's someone'd someone'd've someone'll someone's something'd something'd've something'll that's there'd
there'd've there're there's they'd they'd've they'll they're they've 'twas wasn't we'd've we've weren't what'll
what're what's what've when's where'd where's where've who'd who'd've who'll who's who've why'll why're why's won't
would've wouldn't wouldn't've y'all y'all'll y'all'd've you'd you'd've you'll you're you've
"""


@dataclass(frozen=True)
class Grader:
    """Applies a dataset's rule, which is `release.info(dataset).answer_rule`. Read rows with `graded_columns`."""

    rule: AnswerRule
    short_label_example: str | None = None
    """A label that shows one side to be cut at its first comma. If there is one, both sides are cut."""

    @classmethod
    def for_answers(cls, rule: AnswerRule, answers: Iterable[str], rows: Iterable[Row]) -> "Grader":
        """The grader for one model. Whether labels are cut short shows only in all its answers together.

        >>> rows = [Row(id="1", answer="skiing, downhill")]
        >>> Grader.for_answers(AnswerRule(short_labels=True), ["skiing"], rows).is_true("skiing", rows[0])
        True
        """
        if not rule.short_labels:
            return cls(rule)
        predicted = set(answers)
        true = {row.answer for row in rows}
        return cls(rule, _label_cut_from(predicted, true) or _label_cut_from(true, predicted))

    @property
    def convention(self) -> str:
        """The rule in a word, for signatures."""
        if self.short_label_example:
            name = "short-labels"
        else:
            name = {"leave-one-out": "vqa", "all": "votes", None: "labels"}[self.rule.votes]
        return name if self.rule.normalize else f"{name}-exact"

    def comparable(self, answer: str) -> str:
        """The form in which two answers are the same if they are equal."""
        if self.short_label_example:
            answer = short_label(answer)
        return normalize_answer(answer) if self.rule.normalize else answer

    def has_answer(self, row: Row) -> bool:
        """False for the rows of a hidden test set, which cannot be graded."""
        return bool(row.answer or self._votes(row))

    def is_exempt(self, row: Row) -> bool:
        """Whether the dataset leaves this row out of the accuracy of direct answers."""
        return bool(self.rule.exempt_column and row.extra.get(self.rule.exempt_column))

    def choices(self, row: Row) -> list[str]:
        """What a model may pick from in this row, if the dataset offers choices."""
        if not self.rule.choices_column:
            return []
        return row.extra.get(self.rule.choices_column) or []

    def is_true(self, answer: str, row: Row) -> bool:
        """Whether `answer` is the row's own: the majority's answer, the label or the right choice."""
        return bool(row.answer) and self.comparable(answer) == self.comparable(row.answer)

    def is_given(self, answer: str, row: Row) -> bool:
        """Whether `answer` is the row's own or any annotator's."""
        return self.is_true(answer, row) or self.comparable(answer) in map(self.comparable, self._votes(row))

    def credit(self, answer: str, row: Row) -> float:
        """What `answer` adds to the accuracy, from 0 to 1."""
        votes = self._votes(row)
        if not votes:
            return float(self.is_true(answer, row))
        given = [self.comparable(vote) for vote in votes]
        matches = given.count(self.comparable(answer))
        if len(votes) <= _VOTES_FOR_FULL_CREDIT:
            # With so few, no answer could have the votes for full credit. So the commonest gets it.
            return matches / max(Counter(given).values())
        if self.rule.votes == "leave-one-out":
            return _leave_one_out_credit(matches, len(votes))
        return _credit(matches)

    def _votes(self, row: Row) -> list[str]:
        return row.answers if self.rule.votes else []


def graded_columns(rule: AnswerRule) -> list[str]:
    """The columns of a release that a `Grader` looks at."""
    extra_columns = [name for name in (rule.exempt_column, rule.choices_column) if name]
    return ["answer", "answers", *extra_columns]


def _credit(matches: int) -> float:
    return min(1, matches / _VOTES_FOR_FULL_CREDIT)


def _leave_one_out_credit(matches: int, annotators: int) -> float:
    """The mean credit over the ways of leaving one annotator out, who either matches or does not."""
    without_a_match = matches * _credit(matches - 1)
    without_another = (annotators - matches) * _credit(matches)
    return (without_a_match + without_another) / annotators


def short_label(label: str) -> str:
    """A label up to its first comma, as NLX-GPT writes activities."""
    return label.partition(",")[0]


def _label_cut_from(labels: Collection[str], full_labels: Collection[str]) -> str | None:
    """One of `labels` that is only the start of a full label, provided that none of them goes past a comma."""
    normalized = {normalize_answer(label) for label in labels}
    long_labels = {normalize_answer(label) for label in full_labels if "," in label}
    if normalized & long_labels or any("," in label for label in labels):
        return None
    whole_labels = {normalize_answer(label) for label in full_labels}
    starts = {normalize_answer(short_label(label)) for label in full_labels}
    return min((normalized & starts) - whole_labels, default=None)


def _contractions_by_misspelling() -> dict[str, str]:
    contractions = {}
    for word in _CONTRACTIONS.split():
        for apostrophe in re.finditer("'", word):
            misspelling = word[: apostrophe.start()] + word[apostrophe.end() :]
            contractions[misspelling] = word
    return contractions


_RESPELLINGS = _DIGITS_OF_WORD | _contractions_by_misspelling()


@lru_cache(maxsize=1 << 16)
def normalize_answer(answer: str) -> str:
    """As the official VQA script: no case, punctuation or articles; digits for number words; apostrophes restored.

    >>> normalize_answer("The two T-shirts dont fit!")
    "2 t shirts don't fit"
    """
    text = " ".join(answer.split())
    has_thousands_separator = re.search(r"\d,\d", text) is not None
    spaced_marks = {mark for mark in set(_PUNCTUATION.findall(text)) if f"{mark} " in text or f" {mark}" in text}

    def replacement(match: re.Match[str]) -> str:
        """A mark that stands beside a space anywhere in the answer vanishes. Any other separates words."""
        return "" if match[0] in spaced_marks or has_thousands_separator else " "

    without_marks = _PUNCTUATION.sub(replacement, text)
    words = _STOP_THAT_IS_NO_DECIMAL_POINT.sub("", without_marks).lower().split()
    return " ".join(_RESPELLINGS.get(word, word) for word in words if word not in _ARTICLES)
