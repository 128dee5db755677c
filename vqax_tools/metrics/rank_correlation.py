"""Spearman's rank correlation between maps on one grid (Das et al. 2016). Ties share their average rank."""

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.score import Score


def rank_correlation(these: Floats, those: Floats) -> Score:
    """A constant map scores 0."""
    first, second = _centred_ranks(these), _centred_ranks(those)
    scale = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return Score.mean_of((first * second).sum(axis=1) / np.where(scale, scale, 1))


def _centred_ranks(maps: Floats) -> Floats:
    from scipy.stats import rankdata

    # Resampling leaves rounding noise in cells that are equal. It must not decide their order.
    mantissas, exponents = np.frexp(maps.reshape(len(maps), -1))
    ranks: Floats = rankdata(np.ldexp(mantissas.round(10), exponents), axis=1)
    return ranks - (ranks.shape[1] + 1) / 2
