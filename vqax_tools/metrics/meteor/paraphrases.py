"""METEOR's 5.27 million paraphrases as three arrays. A phrase is known only by a hash of its words."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vqax_tools.metrics.ragged import Flags, Ints, ranges

MAX_PHRASE_WORDS = 7
Hashes = NDArray[np.uint64]

_MIXING_SHIFT = np.uint64(29)
_MIXING_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as is usual for spreading bits


class Entries(NamedTuple):
    """A row for each of some entries: the numbers of a phrase and of its paraphrase, and its index in `targets`."""

    source: Ints
    target: Ints
    place: Ints


class ParaphraseTable(NamedTuple):
    """Phrase `n` has the hash `hashes[n]` and the paraphrases `targets[starts[n]:starts[n + 1]]`, in file order."""

    hashes: Hashes
    """Sorted, so that a phrase's number is found by binary search."""
    starts: NDArray[np.int32]
    targets: NDArray[np.int32]

    def entries_between(self, is_source: Flags, is_target: Flags) -> Entries:
        """The entries that lead from one set of phrases to another. Each set is a flag for every phrase."""
        sources = np.flatnonzero(is_source)
        counts = self.starts[sources + 1] - self.starts[sources]
        places = ranges(self.starts[sources], counts)
        targets = self.targets[places]
        is_wanted = is_target[targets]
        return Entries(np.repeat(sources, counts)[is_wanted], targets[is_wanted].astype(np.int64), places[is_wanted])


def word_hashes(words: Sequence[str]) -> Hashes:
    """The hash of a word is also that of the phrase which has only this word."""
    digests = [hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words]
    return np.frombuffer(b"".join(digests), "<u8")


def extend_hashes(phrases: Hashes, next_words: Hashes) -> Hashes:
    """The hashes of phrases that are one word longer. A false match is expected once in 10^13 look-ups."""
    mixed = (phrases ^ (phrases >> _MIXING_SHIFT)) * _MIXING_FACTOR
    return mixed + next_words
