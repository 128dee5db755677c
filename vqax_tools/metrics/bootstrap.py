"""Confidence intervals and paired significance tests by resampling items (Koehn 2004).

A resample draws as many items as there are, with replacement, and scores them. How much the score varies between
resamples shows how much it depends on the choice of items. Systems are scored on the same draws, so their differences
can be tested too.

>>> always, mostly = Score.mean_of([1] * 100), Score.mean_of([1, 1, 1, 0] * 25)
>>> first, second = resample([always, mostly], resamples=1000, seed=0)
>>> low, high = interval(second)
>>> 0.6 < low < mostly.corpus < high < 0.9
True
>>> paired_p_value(always.corpus - mostly.corpus, first - second) < 0.01
True
"""

from collections.abc import Sequence

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.score import Score

_DRAWS_AT_ONCE = 1 << 18


def resample(scores: Sequence[Score], resamples: int, seed: int) -> list[Floats]:
    """The value of each score on each resample. All scores must be over the same items, in one order.

    A resample that drew none of the items that count for a score has no value for it, which is NaN.
    """
    statistics = np.concatenate([score.statistics for score in scores], axis=1)
    sums = _resampled_sums(statistics, resamples, seed)
    values = []
    first_column = 0
    for score in scores:
        end_column = first_column + score.statistics.shape[1]
        its_sums = sums[:, first_column:end_column]
        drew_an_item = its_sums.any(axis=1)
        values.append(np.where(drew_an_item, score.of_sums(its_sums), np.nan))
        first_column = end_column
    return values


def _resampled_sums(statistics: Floats, resamples: int, seed: int) -> Floats:
    """From statistics of shape (items, columns) to their sums of shape (resamples, columns)."""
    items = len(statistics)
    random = np.random.default_rng(seed)
    batch_size = max(1, _DRAWS_AT_ONCE // items)
    sums = []
    for done in range(0, resamples, batch_size):
        draws = random.integers(items, size=(min(batch_size, resamples - done), items), dtype=np.uint32)
        times_drawn = np.array([np.bincount(draw, minlength=items) for draw in draws], np.float64)
        sums.append(times_drawn @ statistics)
    return np.concatenate(sums)


def interval(resampled: Floats) -> tuple[float, float]:
    """The central 95%. A resample that drew no scored item is NaN, and is left out."""
    ordered = np.sort(resampled[~np.isnan(resampled)])
    if not len(ordered):
        return np.nan, np.nan
    tail = len(ordered) // 40  # 2.5% at each end
    return float(ordered[tail]), float(ordered[-1 - tail])


def paired_p_value(observed: float, resampled: Floats) -> float:
    """Two-sided: how often the resampled difference, once centred on zero, is as large as the observed one."""
    differences = resampled[~np.isnan(resampled)]
    is_as_large = np.abs(differences - observed) >= abs(observed)
    # The observed difference counts as one more case, so that the result is never 0.
    return float((1 + is_as_large.sum()) / (1 + len(differences)))
