"""CIDEr-D (Vedantam et al. 2015). Document frequencies come from the scored items alone, as in COCO's code."""

import numpy as np

from vqax_tools.metrics.ngrams import ORDERS, NGrams
from vqax_tools.metrics.score import Score

_SIGMA = 6.0


def cider(ngrams: NGrams) -> Score:
    items, sentences = ngrams.items, len(ngrams.lengths)
    similarity = np.zeros(sentences)
    for counts in ngrams.orders:
        first = counts.first_reference
        pairs = np.sort(counts.gram[first:] << 32 | ngrams.item_of[counts.sentence[first:]])
        distinct = pairs[np.diff(pairs, prepend=-1) != 0]
        frequency = np.bincount(distinct >> 32, minlength=counts.gram.max(initial=0) + 1)
        weight = counts.count * (np.log(items) - np.log(np.maximum(frequency, 1)))[counts.gram]
        norms = np.sqrt(np.bincount(counts.sentence, weight**2, sentences))
        clipped = np.minimum(weight[counts.partner], weight[counts.shared]) * weight[counts.shared]
        scale = norms * norms[ngrams.item_of]
        similarity += np.bincount(counts.sentence[counts.shared], clipped, sentences) / np.where(scale, scale, 1)
    bigrams = np.maximum(ngrams.lengths - 1, 0)
    similarity *= np.exp(-((bigrams - bigrams[ngrams.item_of]) ** 2) / (2 * _SIGMA**2))
    totals = np.add.reduceat(similarity[items:], ngrams.first_references)
    return Score.mean_of(10 * totals / ORDERS / ngrams.references_per_item)
