"""Rows of different lengths in flat arrays, so that NumPy can work on a whole corpus at once.

The rows [a, b], [] and [c] are stored as the elements [a, b, c] and the lengths [2, 0, 1].
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_LOW_BITS = 32


def lengths_of(rows: Sequence[Sequence[object]]) -> Ints:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def starts_of(lengths: NDArray[Any]) -> Ints:
    """Where each row starts, and then where the last one ends.

    >>> starts_of(np.array([2, 0, 1])).tolist()
    [0, 2, 2, 3]
    """
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def row_numbers(lengths: NDArray[Any]) -> Ints:
    """The row of every element.

    >>> row_numbers(np.array([2, 0, 1])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(lengths)), lengths)


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> Ints:
    """`range(start, start + length)` for every start and length, end to end.

    >>> ranges(np.array([10, 50]), np.array([3, 2])).tolist()
    [10, 11, 12, 50, 51]
    """
    offsets = starts_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def run_starts(values: Ints) -> Ints:
    """For each element, where its run of equal values starts.

    >>> run_starts(np.array([7, 7, 8, 9, 9])).tolist()
    [0, 0, 2, 3, 3]
    """
    starts = np.zeros(len(values), np.int64)
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    starts[changes] = changes
    return np.maximum.accumulate(starts)


def pack(high: Ints, low: Ints) -> Ints:
    """Two numbers in one, which sorts by the first and then by the second. Each must fit in 31 bits.

    >>> high, low = unpack(pack(np.array([3]), np.array([4])))
    >>> high.tolist(), low.tolist()
    ([3], [4])
    """
    return (high << _LOW_BITS) | low


def unpack(packed: Ints) -> tuple[Ints, Ints]:
    return packed >> _LOW_BITS, packed & ((1 << _LOW_BITS) - 1)


def distinct(values: Ints) -> Ints:
    """The distinct values in order. None may be negative. On packed pairs this is faster than `np.unique`."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) != 0]


def locate(ordered: NDArray[Any], wanted: NDArray[Any]) -> tuple[Ints, Flags]:
    """Where each wanted value stands in a sorted array, and whether it is there at all.

    >>> places, is_there = locate(np.array([10, 20]), np.array([20, 5]))
    >>> places[is_there].tolist(), is_there.tolist()
    ([1], [True, False])
    """
    if not len(ordered):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def slices_within(costs: NDArray[Any], budget: int) -> Iterator[slice]:
    """Consecutive runs that each cost about `budget`, to bound the memory of a vectorised step.

    >>> list(slices_within(np.array([4, 4, 4, 4]), budget=10))
    [slice(0, 2, None), slice(2, 4, None)]
    """
    budgets_spent = np.cumsum(costs) // budget
    cuts = np.flatnonzero(np.diff(budgets_spent)) + 1
    for start, end in pairwise([0, *cuts.tolist(), len(costs)]):
        yield slice(start, end)


@dataclass(frozen=True)
class Sentences:
    """Sentences as numbers of words. A "position" is an index into `words`.

    >>> sentences = Sentences.of([["a", "dog"], ["a", "cat"]])
    >>> sentences.vocabulary, sentences.words.tolist(), sentences.words_remaining.tolist()
    (['a', 'dog', 'cat'], [0, 1, 0, 2], [2, 1, 2, 1])
    """

    vocabulary: list[str]
    words: Ints
    lengths: Ints
    starts: Ints

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Sentences":
        all_words = list(chain.from_iterable(sentences))
        vocabulary = list(dict.fromkeys(all_words))
        number_of_word = {word: number for number, word in enumerate(vocabulary)}
        words = np.fromiter(map(number_of_word.__getitem__, all_words), np.int64, len(all_words))
        lengths = lengths_of(sentences)
        return cls(vocabulary, words, lengths, starts_of(lengths))

    @property
    def words_remaining(self) -> Ints:
        """For every position, how many words there are from it to the end of its sentence."""
        sentence_ends = np.repeat(self.starts[1:], self.lengths)
        return sentence_ends - np.arange(len(self.words))
