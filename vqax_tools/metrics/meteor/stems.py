"""Which words share a Snowball stem. The stemmer is slow, so it sees only words that begin alike."""

from functools import cache

import numpy as np
from snowballstemmer.english_stemmer import EnglishStemmer  # not `stemmer()`, which prefers PyStemmer's newer rules

from vqax_tools.metrics.ragged import Ints, Sentences


class Stems:
    """Compares words by their numbers in a vocabulary.

    >>> Stems(["runs", "running", "ruins"]).find(np.array([0, 0, 0]), np.array([0, 1, 2])).tolist()
    [1]
    """

    def __init__(self, vocabulary: list[str]) -> None:
        self._vocabulary = vocabulary
        self._stem = cache(EnglishStemmer().stemWord)
        beginnings = [_stable_beginning(word) for word in vocabulary]
        self._beginning_number = Sentences.of([beginnings]).words

    def find(self, lefts: Ints, rights: Ints) -> Ints:
        """The places at which `lefts` and `rights` hold different words with the same stem."""
        begin_alike = self._beginning_number[lefts] == self._beginning_number[rights]
        candidates = np.flatnonzero(begin_alike & (lefts != rights))
        stem_pairs = zip(self._stems(lefts[candidates]), self._stems(rights[candidates]), strict=True)
        is_same = np.array([left == right for left, right in stem_pairs], bool)
        return candidates[is_same]

    def _stems(self, words: Ints) -> list[str]:
        return [self._stem(self._vocabulary[word]) for word in words.tolist()]


def _stable_beginning(word: str) -> str:
    """The letters that all words with this word's stem begin with.

    Stemming drops a leading apostrophe and keeps the first letter. It keeps the second too, unless the first is a
    vowel or the second is an apostrophe. It may turn y into i: "dying" becomes "die".
    """
    word = word.lstrip("'")
    if word[:1] in "aeiou" or word[1:2] == "'":
        return word[:1]
    return word[:2].replace("y", "i")
