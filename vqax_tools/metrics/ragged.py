"""Rows of different lengths in flat arrays, so that NumPy can work on a whole corpus at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def starts_of(lengths: NDArray[Any]) -> Ints:
    """Where each row starts, and then where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> Ints:
    """`range(start, start + length)` for every pair, end to end."""
    offsets = starts_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def owners(lengths: NDArray[Any]) -> Ints:
    """The row of every element."""
    return np.repeat(np.arange(len(lengths)), lengths)


def locate(ordered: NDArray[Any], wanted: NDArray[Any]) -> tuple[Ints, NDArray[np.bool_]]:
    """Where `wanted` values stand in a sorted array, and whether they are there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), bool)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def slices_within(costs: NDArray[Any], budget: int) -> Iterator[slice]:
    """Consecutive runs that each cost about `budget`, to bound the memory of a vectorised step."""
    edges = [0, *(np.flatnonzero(np.diff(np.cumsum(costs) // budget)) + 1).tolist(), len(costs)]
    return map(slice, edges, edges[1:])


@dataclass(frozen=True)
class Sentences:
    """Sentences as word numbers."""

    vocabulary: list[str]
    words: Ints
    lengths: Ints
    starts: Ints

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Sentences":
        flat = list(chain.from_iterable(sentences))
        numbers = {word: number for number, word in enumerate(dict.fromkeys(flat))}
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        words = np.fromiter(map(numbers.__getitem__, flat), np.int64, len(flat))
        return cls(list(numbers), words, lengths, starts_of(lengths))

    @property
    def remaining(self) -> Ints:
        """For every word, how many words there are from it to the end of its sentence."""
        return np.repeat(self.starts[1:], self.lengths) - np.arange(len(self.words))
