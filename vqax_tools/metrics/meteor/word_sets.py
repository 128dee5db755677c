"""Sets of a hypothesis's words as bits, by which the search knows the words that a path has used.

A set is a row of 64-bit columns. A match has at most seven words, so it lies within two neighbouring columns, and
testing it takes the same time however long the hypothesis is. Here the first run crosses from one column to the next:

>>> runs = WordRuns.of(starts=np.array([63, 64, 65]), lengths=np.array([2, 1, 1]))
>>> sets = with_runs(empty_sets(count=1, words=100), np.array([0]), runs, np.array([0]))
>>> overlaps(sets, np.array([0, 0]), runs, np.array([1, 2])).tolist()
[True, False]
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vqax_tools.metrics.ragged import Flags, Ints

WordSets = NDArray[np.uint64]
"""A row for each set."""

_BITS = 64


class WordRuns(NamedTuple):
    """A row for each run of neighbouring words."""

    column: Ints
    bits: NDArray[np.uint64]
    bits_in_next_column: NDArray[np.uint64]

    @classmethod
    def of(cls, starts: Ints, lengths: Ints) -> "WordRuns":
        column, first_bit = np.divmod(starts, _BITS)
        ones = ((1 << lengths) - 1).astype(np.uint64)
        shift = first_bit.astype(np.uint64)
        return cls(column, ones << shift, ones >> (_BITS - shift))


def empty_sets(count: int, words: int) -> WordSets:
    return np.zeros((count, words // _BITS + 2), np.uint64)


def overlaps(sets: WordSets, which_set: Ints, runs: WordRuns, which_run: Ints) -> Flags:
    """For each pair of a set and a run, whether they have a word in common."""
    cells = sets.ravel()
    cell = which_set * sets.shape[1] + runs.column[which_run]
    in_first_column = cells[cell] & runs.bits[which_run]
    in_next_column = cells[cell + 1] & runs.bits_in_next_column[which_run]
    return (in_first_column | in_next_column) != 0


def with_runs(sets: WordSets, which_set: Ints, runs: WordRuns, which_run: Ints) -> WordSets:
    """For each pair of a set and a run, their union."""
    unions = sets.take(which_set, axis=0)
    cells = unions.reshape(-1)  # a view
    cell = np.arange(len(unions)) * sets.shape[1] + runs.column[which_run]
    cells[cell] |= runs.bits[which_run]
    cells[cell + 1] |= runs.bits_in_next_column[which_run]
    return unions
