"""Spearman's rank correlation between the cells of two maps (Das et al. 2016).

It is 1 if both put their cells in the same order, and -1 if in the opposite order. Equal cells share their average
rank, and a constant map scores 0.

>>> rising = np.array([[[0.1, 0.2], [0.3, 0.4]]])
>>> round(rank_correlation(rising, 0.5 - rising).corpus, 6)
-1.0
"""

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import MapPairs
from vqax_tools.metrics.score import Score

_SIGNIFICANT_DIGITS = 10


def rank_correlation(predicted: Floats, reference: Floats) -> Score:
    """The mean over two stacks of maps of shape (items, grid, grid)."""
    predicted_ranks = _centred_ranks(predicted)
    reference_ranks = _centred_ranks(reference)
    dot_products = (predicted_ranks * reference_ranks).sum(axis=1)
    norm_products = np.linalg.norm(predicted_ranks, axis=1) * np.linalg.norm(reference_ranks, axis=1)
    return Score.mean_of(dot_products / np.where(norm_products == 0, 1, norm_products))


def _centred_ranks(maps: Floats) -> Floats:
    """The rank of each cell within its map, less the mean rank, of shape (items, cells)."""
    from scipy.stats import rankdata

    # Resampling leaves rounding noise in cells that are equal. It must not decide their order.
    mantissas, exponents = np.frexp(maps.reshape(len(maps), -1))
    rounded = np.ldexp(mantissas.round(_SIGNIFICANT_DIGITS), exponents)
    ranks = rankdata(rounded, axis=1)
    mean_rank = (ranks.shape[1] + 1) / 2
    return ranks - mean_rank


RANK_CORRELATION = Metric(
    titles={"rank_correlation": "Rank corr."},
    needs=MapPairs,
    compute=lambda maps: {"rank_correlation": rank_correlation(maps.predicted, maps.reference)},
    higher_is_better=True,
    signature="ranks:average",
    scale=1,
    digits=3,
)
