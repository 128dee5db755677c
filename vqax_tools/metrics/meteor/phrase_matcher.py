"""Matches between phrases that METEOR's table lists as paraphrases, such as "a lot of" and "many"."""

from typing import NamedTuple

import numpy as np

from vqax_tools.metrics.meteor.matches import PARAPHRASE, Matches, Pairs
from vqax_tools.metrics.meteor.paraphrase_cache import paraphrase_table
from vqax_tools.metrics.meteor.paraphrases import MAX_PHRASE_WORDS, ParaphraseTable, extend_hashes, word_hashes
from vqax_tools.metrics.meteor.reach import spread, windows
from vqax_tools.metrics.meteor.relation import Relation
from vqax_tools.metrics.ragged import (
    Flags,
    Ints,
    Sentences,
    locate,
    pack,
    row_numbers,
    starts_of,
    unpack,
)


class _Occurrences(NamedTuple):
    """A row for each run of words in the corpus that is a phrase of the table, ordered by position and length."""

    position: Ints
    length: Ints
    phrase: Ints


class _SentencePhrases(NamedTuple):
    """Occurrences, as a ragged row for each sentence."""

    row_starts: Ints
    position: Ints
    start: Ints
    """In words from the beginning of the sentence."""
    length: Ints
    phrase: Ints


class PhraseMatcher:
    """Cuts the table down to the entries that join a phrase of some hypothesis to a phrase of some reference.

    An entry leads one way, from a phrase to its paraphrase, and may match in either direction. It is "forward" if it
    leads from the hypothesis to the reference.
    """

    def __init__(self, sentences: Sentences, is_in_hypothesis: Flags, is_in_reference: Flags) -> None:
        """The flags say for each position whether its sentence is on that side of some pair."""
        self._sentences = sentences
        table = paraphrase_table()
        occurrences = _find_phrases(sentences, table)
        in_hypotheses = _as_flags(occurrences.phrase[is_in_hypothesis[occurrences.position]], table)
        in_references = _as_flags(occurrences.phrase[is_in_reference[occurrences.position]], table)

        backward = table.entries_between(in_references, in_hypotheses)
        forward = table.entries_between(in_hypotheses, in_references)
        hypothesis_phrases = np.concatenate([backward.target, forward.source])
        reference_phrases = np.concatenate([backward.source, forward.target])
        self._paraphrases = Relation(hypothesis_phrases, reference_phrases)
        self._first_forward_entry = len(backward.source)
        self._place_in_table = np.concatenate([backward.place, forward.place])

        self._in_hypotheses = _by_sentence(sentences, occurrences, _as_flags(hypothesis_phrases, table))
        self._in_references = _by_sentence(sentences, occurrences, _as_flags(reference_phrases, table))

    def matches(self, pairs: Pairs) -> Matches:
        """Hold every phrase of each reference against the phrases of its hypothesis that start within reach."""
        hypotheses = self._in_hypotheses
        references = self._in_references
        pair, right = spread(references.row_starts[pairs.reference], references.row_starts[pairs.reference + 1])
        start, end = windows(self._sentences, pairs, pair, references.start[right])
        window, left = spread(np.searchsorted(hypotheses.position, start), np.searchsorted(hypotheses.position, end))
        hits, entry = self._paraphrases.find(hypotheses.phrase[left], references.phrase[right][window])
        left = left[hits]
        right = right[window[hits]]
        matches = Matches(
            pair=pair[window[hits]],
            kind=np.full(len(hits), PARAPHRASE),
            hypothesis_start=hypotheses.start[left],
            hypothesis_length=hypotheses.length[left],
            reference_start=references.start[right],
            reference_length=references.length[right],
        )

        # The reference scorer lists backward matches first. Within each direction it goes by the phrase that it looks
        # up, then by the table's order, then along the hypothesis. `lexsort` takes these keys last to first.
        is_forward = entry >= self._first_forward_entry
        looked_up_phrase = np.where(is_forward, left, matches.reference_length)
        return matches.select(np.lexsort((left, self._place_in_table[entry], looked_up_phrase, is_forward)))


def _find_phrases(sentences: Sentences, table: ParaphraseTable) -> _Occurrences:
    """Hash every run of one word, then of two, and so on, and look the hashes up."""
    hash_at = word_hashes(sentences.vocabulary)[sentences.words]
    words_remaining = sentences.words_remaining
    positions = np.arange(len(hash_at))
    hashes = hash_at
    found = []
    for length in range(1, MAX_PHRASE_WORDS + 1):
        if length > 1:
            fits = words_remaining[positions] >= length
            positions = positions[fits]
            hashes = extend_hashes(hashes[fits], hash_at[positions + length - 1])
        order = np.argsort(hashes)  # sorted look-ups stay in the processor's cache
        phrases, is_known = locate(table.hashes, hashes[order])
        # Position, length and phrase go into one number, because numbers sort much faster than rows.
        spans = positions[order[is_known]] * (MAX_PHRASE_WORDS + 1) + length
        found.append(pack(spans, phrases[is_known]))
    spans, phrases = unpack(np.sort(np.concatenate(found)))
    positions, lengths = np.divmod(spans, MAX_PHRASE_WORDS + 1)
    return _Occurrences(positions, lengths, phrases)


def _as_flags(phrases: Ints, table: ParaphraseTable) -> Flags:
    """For each phrase of the table, whether it is among `phrases`."""
    flags = np.zeros(len(table.hashes), bool)
    flags[phrases] = True
    return flags


def _by_sentence(sentences: Sentences, occurrences: _Occurrences, is_wanted: Flags) -> _SentencePhrases:
    kept = np.flatnonzero(is_wanted[occurrences.phrase])
    position = occurrences.position[kept]
    sentence = row_numbers(sentences.lengths)[position]
    return _SentencePhrases(
        row_starts=starts_of(np.bincount(sentence, minlength=len(sentences.lengths))),
        position=position,
        start=position - sentences.starts[sentence],
        length=occurrences.length[kept],
        phrase=occurrences.phrase[kept],
    )
