"""CIDEr-D (Vedantam et al. 2015) as COCO computes it.

Each sentence is a vector of TF-IDF weights of its n-grams. An item's score is the cosine between its hypothesis and a
reference, lowered where their lengths differ, averaged over the references and over n from 1 to 4, times 10.

An n-gram weighs less the more items have it in a reference. Only the scored items are counted, so the score changes
with the subset. Here "it is" weighs nothing, and the second hypothesis has nothing else right:

>>> ngrams = NGrams(["it is very tall", "it is wet"], [["it is very tall"], ["it is dry"]])
>>> cider(ngrams).per_item.round(2).tolist()
[10.0, 0.0]
"""

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.ngrams import MAX_ORDER, Counts, NGrams
from vqax_tools.metrics.ragged import distinct, pack, unpack
from vqax_tools.metrics.score import Score

_LENGTH_SIGMA = 6.0


def cider(ngrams: NGrams) -> Score:
    similarity = np.zeros(len(ngrams.lengths))  # of each sentence to the hypothesis of its item
    for counts in ngrams.orders:
        similarity += _clipped_cosines(ngrams, counts)
    similarity *= _length_penalties(ngrams)
    sum_over_references = np.add.reduceat(similarity[ngrams.items :], ngrams.first_references)
    return Score.mean_of(10 * sum_over_references / MAX_ORDER / ngrams.references_per_item)


def _tf_idf(ngrams: NGrams, counts: Counts) -> Floats:
    """The weight of each entry of `counts`."""
    in_references = slice(counts.hypothesis_entries, None)
    item = ngrams.item_of_sentence[counts.sentence[in_references]]
    ngram_once_per_item, _ = unpack(distinct(pack(counts.ngram[in_references], item)))
    items_with_ngram = np.bincount(ngram_once_per_item, minlength=counts.ngram.max(initial=0) + 1)
    idf = np.log(ngrams.items) - np.log(np.maximum(items_with_ngram, 1))
    return counts.count * idf[counts.ngram]


def _clipped_cosines(ngrams: NGrams, counts: Counts) -> Floats:
    """For each sentence that is a reference, its cosine with the hypothesis. Repeating an n-gram gains nothing."""
    sentence_count = len(ngrams.lengths)
    weights = _tf_idf(ngrams, counts)
    in_reference = weights[counts.match_in_reference]
    in_hypothesis = np.minimum(weights[counts.match_in_hypothesis], in_reference)
    reference = counts.sentence[counts.match_in_reference]
    dot_products = np.bincount(reference, weights=in_hypothesis * in_reference, minlength=sentence_count)

    norms = np.sqrt(np.bincount(counts.sentence, weights=weights**2, minlength=sentence_count))
    norm_products = norms * norms[ngrams.item_of_sentence]
    return dot_products / np.where(norm_products == 0, 1, norm_products)


def _length_penalties(ngrams: NGrams) -> Floats:
    """A Gaussian of each sentence's difference in length from the hypothesis. COCO counts length in bigrams."""
    bigrams = np.maximum(ngrams.lengths - 1, 0)
    differences = bigrams - bigrams[ngrams.item_of_sentence]
    return np.exp(-(differences**2) / (2 * _LENGTH_SIGMA**2))


CIDER = Metric(
    titles={"cider": "CIDEr"},
    needs=Texts,
    compute=lambda texts: {"cider": cider(texts.ngrams)},
    higher_is_better=True,
    signature="cider:d",
)
