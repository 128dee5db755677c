"""Which words of a hypothesis are held against which of a reference.

The reference scorer holds all against all. For two long texts that repeat themselves, that gives millions of matches.
So a word of the reference is held against a window of the hypothesis, around the place that is as far through it. The
window is the whole hypothesis, and so changes nothing, unless the product of the two lengths exceeds 250,000 or the
hypothesis has more than 10,000 words. Here the middle word of a reference of 2,000 reaches 125 words to each side:

>>> sentences = Sentences.of([["a"] * 4000, ["a"] * 2000])
>>> start, end = windows(sentences, Pairs(np.array([0]), np.array([1])), pair=np.array([0]), place=np.array([1000]))
>>> start.tolist(), end.tolist()
([1875], [2126])
"""

from typing import NamedTuple

import numpy as np

from vqax_tools.metrics.meteor.matches import Pairs
from vqax_tools.metrics.ragged import Ints, Sentences, ranges, row_numbers

_MAX_WORD_PAIRS = 250_000
_MAX_REACH = 10_000


class Windows(NamedTuple):
    """A row for each of some places in references: the positions in its pair's hypothesis that it is held against."""

    start: Ints
    end: Ints


def windows(sentences: Sentences, pairs: Pairs, pair: Ints, place: Ints) -> Windows:
    """`pair` and `place` have a row for each window. A place counts words from the start of the reference."""
    hypothesis_length = sentences.lengths[pairs.hypothesis][pair]
    reference_length = sentences.lengths[pairs.reference][pair]
    centre = place * hypothesis_length // reference_length
    reach = np.minimum(_MAX_WORD_PAIRS // reference_length, _MAX_REACH)
    start = np.maximum(centre - reach, 0)
    end = np.minimum(centre + reach + 1, hypothesis_length)
    offset = sentences.starts[pairs.hypothesis][pair]
    return Windows(offset + start, offset + end)


def spread(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """A row for each number in each range: which range it is in, and the number.

    >>> which, number = spread(np.array([0, 7]), np.array([2, 8]))
    >>> which.tolist(), number.tolist()
    ([0, 0, 1], [0, 1, 7])
    """
    lengths = ends - starts
    return row_numbers(lengths), ranges(starts, lengths)
