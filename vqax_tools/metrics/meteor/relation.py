"""A set of pairs of numbers, such as the words that are synonyms, in which many pairs are looked up at once."""

import numpy as np

from vqax_tools.metrics.ragged import Ints, pack, ranges

_FILTER_SIZE = 1 << 21
_LARGE_PRIME = 1_299_709


class Relation:
    """The pairs are kept sorted, for binary search. Nearly all look-ups miss, so a table of hashes rejects most first.

    >>> relation = Relation(np.array([1, 5]), np.array([2, 6]))
    >>> hits, entries = relation.find(np.array([5, 1, 1]), np.array([6, 6, 2]))
    >>> hits.tolist(), entries.tolist()
    ([0, 2], [1, 0])
    """

    def __init__(self, lefts: Ints, rights: Ints) -> None:
        packed = pack(lefts, rights)
        self._order = np.argsort(packed, kind="stable")
        self._sorted_pairs = packed[self._order]
        self._has_hash = np.zeros(_FILTER_SIZE, bool)
        self._has_hash[_hash(lefts, rights)] = True

    def find(self, lefts: Ints, rights: Ints) -> tuple[Ints, Ints]:
        """Which look-ups hit, and which entry each hit. A pair that was entered twice is hit twice."""
        candidates = np.flatnonzero(self._has_hash[_hash(lefts, rights)])
        wanted = pack(lefts[candidates], rights[candidates])
        first = np.searchsorted(self._sorted_pairs, wanted, side="left")
        counts = np.searchsorted(self._sorted_pairs, wanted, side="right") - first
        return np.repeat(candidates, counts), self._order[ranges(first, counts)]


def _hash(lefts: Ints, rights: Ints) -> Ints:
    return (lefts * _LARGE_PRIME + rights) & (_FILTER_SIZE - 1)  # the remainder, since the size is a power of 2
