"""BLEU (Papineni et al. 2002) as COCO computes it: over the corpus, against the closest reference length."""

from functools import partial

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.ngrams import ORDERS, NGrams
from vqax_tools.metrics.score import Score

_TINY, _SMALL = 1e-15, 1e-9


def bleu(ngrams: NGrams) -> list[Score]:
    """BLEU-1 to BLEU-4."""
    lengths, reference_lengths = ngrams.lengths[: ngrams.items], ngrams.lengths[ngrams.items :]
    gaps = np.abs(reference_lengths - lengths[ngrams.item_of[ngrams.items :]])
    closest = np.minimum.reduceat(gaps << 32 | reference_lengths, ngrams.first_references) & 0xFFFFFFFF
    columns = [lengths, closest]
    for n, counts in enumerate(ngrams.orders):
        most = np.zeros(own := counts.first_reference, np.int64)
        np.maximum.at(most, counts.partner, counts.count[counts.shared])
        correct = np.bincount(counts.sentence[:own], np.minimum(most, counts.count[:own]), ngrams.items)
        columns += [correct, np.maximum(lengths - n, 0)]
    statistics = np.stack(columns, axis=1, dtype=np.float64)
    return [Score(statistics[:, : 2 + 2 * n], partial(_formula, n)) for n in range(1, ORDERS + 1)]


def _formula(order: int, sums: Floats) -> Floats:
    precisions = (sums[..., 2::2] + _TINY) / (sums[..., 3::2] + _SMALL)
    ratio = (sums[..., 0] + _TINY) / (sums[..., 1] + _SMALL)
    score: Floats = precisions.prod(axis=-1) ** (1 / order) * np.exp(np.minimum(1 - 1 / ratio, 0))
    return score
