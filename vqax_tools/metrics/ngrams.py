"""The n-gram counts that BLEU and CIDEr share."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from vqax_tools.metrics.ragged import Ints, Sentences, locate, owners, starts_of

ORDERS = 4


@dataclass(frozen=True)
class Counts:
    """One entry per distinct n-gram of each sentence, for one n."""

    sentence: Ints
    gram: Ints
    count: Ints
    first_reference: int
    """Entries of hypotheses come first, and this many."""
    shared: Ints
    """Entries of references whose n-gram is in their item's hypothesis too..."""
    partner: Ints
    """...and that hypothesis's entry."""


class NGrams:
    """Tokenized hypotheses, each with its references. Sentences are numbered hypotheses first."""

    def __init__(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        sentences = Sentences.of([text.split() for text in chain(hypotheses, *references)])
        self.items = len(hypotheses)
        self.lengths = sentences.lengths
        self.references_per_item = np.fromiter(map(len, references), np.int64, self.items)
        self.first_references = starts_of(self.references_per_item)[:-1]
        self.item_of = np.concatenate([np.arange(self.items), owners(self.references_per_item)])
        self.orders = []
        sentence_of, remaining = owners(sentences.lengths), sentences.remaining
        at, grams = np.arange(len(sentences.words)), sentences.words
        for n in range(1, ORDERS + 1):
            if n > 1:
                at, grams = at[fits := remaining[at] >= n], grams[fits]
                grams = np.unique(grams << 32 | sentences.words[at + n - 1], return_inverse=True)[1]
            self.orders.append(self._count(sentence_of[at], grams))

    def _count(self, sentences: Ints, grams: Ints) -> Counts:
        keys, count = np.unique(sentences << 32 | grams, return_counts=True)
        sentence, gram = keys >> 32, keys & 0xFFFFFFFF
        first = int(np.searchsorted(sentence, self.items))
        partner, found = locate(keys[:first], self.item_of[sentence[first:]] << 32 | gram[first:])
        return Counts(sentence, gram, count, first, first + np.flatnonzero(found), partner[found])
