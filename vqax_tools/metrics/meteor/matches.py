"""The tables that METEOR's steps hand to each other. Each field is a column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vqax_tools.metrics.ragged import Flags, Ints

# The kinds of match.
EXACT = 0
STEM = 1
SYNONYM = 2
PARAPHRASE = 3


class Pairs(NamedTuple):
    """A row for each hypothesis with one of its references. Both are numbers of sentences."""

    hypothesis: Ints
    reference: Ints


class Matches(NamedTuple):
    """A row for each run of words in a hypothesis that matches a run in a reference.

    Starts count words from the beginning of the sentence. Only a paraphrase can be longer than one word.
    """

    pair: Ints
    kind: Ints
    hypothesis_start: Ints
    hypothesis_length: Ints
    reference_start: Ints
    reference_length: Ints

    @classmethod
    def concatenate(cls, tables: Sequence["Matches"]) -> "Matches":
        columns = [np.concatenate(pieces) for pieces in zip(*tables, strict=True)]
        return cls(*columns)

    def select(self, rows: Ints | Flags) -> "Matches":
        return Matches(*(column[rows] for column in self))
