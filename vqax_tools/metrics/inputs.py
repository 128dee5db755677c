"""The kinds of input that a metric can need. Each holds one entry per item, in the same order throughout."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vqax_tools.errors import VqaxError
from vqax_tools.io.masks import Floats
from vqax_tools.metrics import ptb
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.ngrams import NGrams
from vqax_tools.schema import Row


@dataclass(frozen=True)
class Answers:
    """A model's answers in its own words, for the rows that the dataset's accuracy counts."""

    predicted: Sequence[str]
    rows: Sequence[Row]
    grader: Grader


@dataclass(frozen=True)
class Choices:
    """The text of the choice that a model picked in each row."""

    predicted: Sequence[str]
    rows: Sequence[Row]
    grader: Grader


@dataclass(frozen=True)
class Texts:
    """A model's explanations and people's, as written. Tokens and n-grams are made once, for all metrics."""

    hypotheses: Sequence[str]
    references: Sequence[Sequence[str]]
    """One or more for each hypothesis."""
    training: Sequence[str] = ()
    """The explanations of the train split, if there is one."""

    def __post_init__(self) -> None:
        # A string where a list belongs would be scored letter by letter.
        are_lists = all(texts and not isinstance(texts, str) for texts in (self.hypotheses, *self.references))
        if not are_lists or len(self.hypotheses) != len(self.references):
            raise VqaxError("Scoring needs a list of explanations, and a list of one or more references for each.")

    @cached_property
    def tokenized_hypotheses(self) -> list[str]:
        """Each as its PTB tokens, joined by spaces."""
        return _tokenize_each(self.hypotheses)

    @cached_property
    def tokenized_references(self) -> list[list[str]]:
        return [_tokenize_each(texts) for texts in self.references]

    @cached_property
    def ngrams(self) -> NGrams:
        return NGrams(self.tokenized_hypotheses, self.tokenized_references)


@dataclass(frozen=True)
class MapPairs:
    """Maps and the maps that they are held to. Both have shape (items, grid, grid), and each map sums to 1."""

    predicted: Floats
    reference: Floats


def _tokenize_each(texts: Sequence[str]) -> list[str]:
    return [ptb.tokenize(text) for text in texts]
