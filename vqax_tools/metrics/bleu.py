"""BLEU (Papineni et al. 2002) as COCO computes it.

The precision of order n is the share of the hypotheses' n-grams that occur in a reference, counted over the whole
corpus. BLEU-n is the geometric mean of the precisions up to n, times a penalty if the hypotheses are shorter than
their references. Here 3 of 4 words and 2 of 3 bigrams are right, so BLEU-2 is the square root of 3/4 x 2/3:

>>> scores = bleu(NGrams(["it is very tall"], [["it is very big"]]))
>>> round(scores["bleu1"].corpus, 3), round(scores["bleu2"].corpus, 3)
(0.75, 0.707)
"""

from functools import partial

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.ngrams import Counts, NGrams
from vqax_tools.metrics.ragged import Ints, pack, unpack
from vqax_tools.metrics.score import Score

# COCO adds these to every numerator and denominator, so that it never divides by zero.
_TINY = 1e-15
_SMALL = 1e-9


def bleu(ngrams: NGrams) -> dict[str, Score]:
    """`bleu1` to `bleu4`. Their statistics are two lengths, then the right and the total n-grams of each order."""
    lengths = ngrams.lengths[: ngrams.items]
    columns: list[Ints | Floats] = [lengths, _closest_reference_lengths(ngrams)]
    scores = {}
    for order, counts in enumerate(ngrams.orders, start=1):
        right = _clipped_matches(counts, ngrams.items)
        total = np.maximum(lengths - order + 1, 0)
        columns += [right, total]
        statistics = np.stack(columns, axis=1, dtype=np.float64)
        scores[f"bleu{order}"] = Score(statistics, partial(_formula, order))
    return scores


def _closest_reference_lengths(ngrams: NGrams) -> Ints:
    """For each item, the length of the reference that is closest to the hypothesis's. Ties go to the shorter."""
    reference_lengths = ngrams.lengths[ngrams.items :]
    hypothesis_lengths = ngrams.lengths[ngrams.item_of_sentence[ngrams.items :]]
    gaps = np.abs(reference_lengths - hypothesis_lengths)
    best_of_item = np.minimum.reduceat(pack(gaps, reference_lengths), ngrams.first_references)
    _, lengths = unpack(best_of_item)
    return lengths


def _clipped_matches(counts: Counts, items: int) -> Floats:
    """Each hypothesis's right n-grams. One counts at most as often as it occurs in a single reference."""
    entries = counts.hypothesis_entries
    most_in_a_reference = np.zeros(entries, np.int64)
    np.maximum.at(most_in_a_reference, counts.match_in_hypothesis, counts.count[counts.match_in_reference])
    clipped = np.minimum(most_in_a_reference, counts.count[:entries])
    return np.bincount(counts.sentence[:entries], weights=clipped, minlength=items).astype(np.float64)


def _formula(order: int, sums: Floats) -> Floats:
    hypothesis_length = sums[..., 0]
    reference_length = sums[..., 1]
    right = sums[..., 2::2]
    total = sums[..., 3::2]
    precisions = (right + _TINY) / (total + _SMALL)
    geometric_mean = precisions.prod(axis=-1) ** (1 / order)
    length_ratio = (hypothesis_length + _TINY) / (reference_length + _SMALL)
    brevity_penalty = np.exp(np.minimum(1 - 1 / length_ratio, 0))
    return geometric_mean * brevity_penalty


BLEU = Metric(
    titles={"bleu1": "BLEU-1", "bleu2": "BLEU-2", "bleu3": "BLEU-3", "bleu4": "BLEU-4"},
    needs=Texts,
    compute=lambda texts: bleu(texts.ngrams),
    higher_is_better=True,
    signature="bleu:closest",
    json_only=("bleu1", "bleu2", "bleu3"),
)
