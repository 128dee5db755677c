"""The n-gram counts that BLEU and CIDEr share.

All sentences are numbered in one row: first the hypotheses, so that hypothesis `i` is that of item `i`, and then the
references. N-grams are numbered too, so that counting and matching them is sorting and searching integers.

>>> unigrams = NGrams(["a a dog"], [["a cat"]]).orders[0]
>>> unigrams.sentence.tolist(), unigrams.ngram.tolist(), unigrams.count.tolist()
([0, 0, 1, 1], [0, 1, 0, 2], [2, 1, 1, 1])
>>> unigrams.match_in_hypothesis.tolist(), unigrams.match_in_reference.tolist()  # the two entries for "a"
([0], [2])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from vqax_tools.metrics.ragged import Ints, Sentences, lengths_of, locate, pack, row_numbers, starts_of, unpack

MAX_ORDER = 4


@dataclass(frozen=True)
class Counts:
    """For one n, a table with an entry for each distinct n-gram of each sentence, ordered by sentence."""

    sentence: Ints
    ngram: Ints
    count: Ints
    hypothesis_entries: int
    """How many entries belong to hypotheses. They come first."""
    match_in_hypothesis: Ints
    match_in_reference: Ints
    """The two entries of each n-gram that a reference shares with its item's hypothesis."""


class NGrams:
    """The counts for tokenized hypotheses, each with its references.

    Attributes:
        items: The number of hypotheses.
        lengths: The number of words in each sentence.
        item_of_sentence: The item that each sentence belongs to.
        references_per_item: How many references each item has.
        first_references: Where each item's references start among all references.
        orders: The counts of unigrams, of bigrams, and so on.
    """

    def __init__(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        sentences = Sentences.of([text.split() for text in chain(hypotheses, *references)])
        self.items = len(hypotheses)
        self.lengths = sentences.lengths
        self.references_per_item = lengths_of(references)
        self.first_references = starts_of(self.references_per_item)[:-1]
        self.item_of_sentence = np.concatenate([np.arange(self.items), row_numbers(self.references_per_item)])

        sentence_at = row_numbers(sentences.lengths)
        words_remaining = sentences.words_remaining
        positions = np.arange(len(sentences.words))  # where each n-gram starts
        ngrams = sentences.words
        self.orders = [self._count(sentence_at, ngrams)]
        for order in range(2, MAX_ORDER + 1):
            # An n-gram is a shorter one and the word after it. Each distinct such pair gets a number.
            fits = words_remaining[positions] >= order
            positions = positions[fits]
            last_words = sentences.words[positions + order - 1]
            _, ngrams = np.unique(pack(ngrams[fits], last_words), return_inverse=True)
            self.orders.append(self._count(sentence_at[positions], ngrams))

    def _count(self, sentences: Ints, ngrams: Ints) -> Counts:
        """The arguments hold the sentence and the number of every occurrence of an n-gram."""
        entries, count = np.unique(pack(sentences, ngrams), return_counts=True)
        sentence, ngram = unpack(entries)
        hypothesis_entries = int(np.searchsorted(sentence, self.items))

        # For each entry of a reference, look for the same n-gram in the hypothesis of its item.
        own_hypothesis = self.item_of_sentence[sentence[hypothesis_entries:]]
        wanted = pack(own_hypothesis, ngram[hypothesis_entries:])
        places, is_shared = locate(entries[:hypothesis_entries], wanted)
        return Counts(
            sentence=sentence,
            ngram=ngram,
            count=count,
            hypothesis_entries=hypothesis_entries,
            match_in_hypothesis=places[is_shared],
            match_in_reference=hypothesis_entries + np.flatnonzero(is_shared),
        )
