"""Every way in which words of a hypothesis could match words of a reference.

>>> sentences = Sentences.of([["two", "dogs"], ["dog", "two"]])
>>> pairs = Pairs(hypothesis=np.array([0]), reference=np.array([1]))
>>> matches = Matcher(sentences, pairs).matches(pairs)
>>> stems = matches.select(matches.kind == STEM)
>>> stems.hypothesis_start.tolist(), stems.reference_start.tolist()
([1], [0])
"""

import numpy as np

from vqax_tools.metrics.meteor.matches import EXACT, STEM, SYNONYM, Matches, Pairs
from vqax_tools.metrics.meteor.phrase_matcher import PhraseMatcher
from vqax_tools.metrics.meteor.reach import spread, windows
from vqax_tools.metrics.meteor.stems import Stems
from vqax_tools.metrics.meteor.synonyms import synonym_relation
from vqax_tools.metrics.ragged import Flags, Ints, Sentences, ranges, row_numbers


class Matcher:
    """Works out once which words and phrases of a corpus are related, and then matches any batch of its pairs."""

    def __init__(self, sentences: Sentences, pairs: Pairs) -> None:
        self._sentences = sentences
        is_in_hypothesis = _positions_within(sentences, pairs.hypothesis)
        is_in_reference = _positions_within(sentences, pairs.reference)
        hypothesis_words = np.flatnonzero(np.bincount(sentences.words[is_in_hypothesis]))
        reference_words = np.flatnonzero(np.bincount(sentences.words[is_in_reference]))
        self._stems = Stems(sentences.vocabulary)
        self._synonyms = synonym_relation(sentences.vocabulary, hypothesis_words, reference_words)
        self._phrases = PhraseMatcher(sentences, is_in_hypothesis, is_in_reference)

    def matches(self, pairs: Pairs) -> Matches:
        """The candidates. Those that start at one reference word are in the reference scorer's order, for ties."""
        exact, stems, synonyms = self._word_matches(pairs)
        matches = Matches.concatenate([exact, stems, synonyms, self._phrases.matches(pairs)])
        # The reference scorer matches identical sentences only exactly.
        is_identical = self._is_identical(pairs, exact)
        return matches.select((matches.kind == EXACT) | ~is_identical[matches.pair])

    def _word_matches(self, pairs: Pairs) -> tuple[Matches, Matches, Matches]:
        """Hold every word of each reference against the words of its hypothesis that are within reach."""
        starts = self._sentences.starts
        reference_lengths = self._sentences.lengths[pairs.reference]
        pair = row_numbers(reference_lengths)
        reference_position = ranges(starts[pairs.reference], reference_lengths)
        place = reference_position - starts[pairs.reference][pair]
        window, hypothesis_position = spread(*windows(self._sentences, pairs, pair, place))
        hypothesis_word = self._sentences.words[hypothesis_position]
        reference_word = self._sentences.words[reference_position][window]

        def as_matches(kind: int, hits: Ints) -> Matches:
            hit_pair = pair[window[hits]]
            return Matches(
                pair=hit_pair,
                kind=np.full(len(hits), kind),
                hypothesis_start=hypothesis_position[hits] - starts[pairs.hypothesis[hit_pair]],
                hypothesis_length=np.ones_like(hits),
                reference_start=place[window[hits]],
                reference_length=np.ones_like(hits),
            )

        exact_hits = np.flatnonzero(hypothesis_word == reference_word)
        stem_hits = self._stems.find(hypothesis_word, reference_word)
        synonym_hits, _ = self._synonyms.find(hypothesis_word, reference_word)
        return as_matches(EXACT, exact_hits), as_matches(STEM, stem_hits), as_matches(SYNONYM, synonym_hits)

    def _is_identical(self, pairs: Pairs, exact: Matches) -> Flags:
        is_in_place = exact.hypothesis_start == exact.reference_start
        words_in_place = np.bincount(exact.pair[is_in_place], minlength=len(pairs.hypothesis))
        lengths = self._sentences.lengths
        return (words_in_place == lengths[pairs.hypothesis]) & (words_in_place == lengths[pairs.reference])


def _positions_within(sentences: Sentences, chosen: Ints) -> Flags:
    """For each position, whether it lies in one of the chosen sentences."""
    is_chosen = np.zeros(len(sentences.lengths), bool)
    is_chosen[chosen] = True
    return np.repeat(is_chosen, sentences.lengths)
