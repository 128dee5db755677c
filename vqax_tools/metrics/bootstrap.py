"""Confidence intervals and paired significance tests by resampling items (Koehn 2004)."""

from collections.abc import Sequence

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.score import Score

_WEIGHTS_AT_ONCE = 1 << 18


def resample(scores: Sequence[Score], resamples: int, seed: int) -> list[Floats]:
    """Each score on the same `resamples` draws of its items. All must be over the same items, in one order."""
    statistics = np.concatenate([score.statistics for score in scores], axis=1)
    items, random = len(statistics), np.random.default_rng(seed)
    sums = []
    for done in range(0, resamples, step := max(1, _WEIGHTS_AT_ONCE // items)):
        draws = random.integers(items, size=(min(step, resamples - done), items), dtype=np.uint32)
        sums.append(np.array([np.bincount(draw, minlength=items) for draw in draws], np.float64) @ statistics)
    edges = np.cumsum([score.statistics.shape[1] for score in scores])
    parts = np.split(np.concatenate(sums), edges[:-1], axis=1)
    return [score.of_sums(part) for score, part in zip(scores, parts, strict=True)]


def interval(resampled: Floats) -> tuple[float, float]:
    """The central 95%."""
    ordered = np.sort(resampled[~np.isnan(resampled)])
    if not len(ordered):
        return np.nan, np.nan
    return float(ordered[tail := len(ordered) // 40]), float(ordered[-1 - tail])


def paired_p_value(observed: float, resampled: Floats) -> float:
    """Two-sided: how often the resampled difference, centred on zero, is as large as the observed one."""
    differences = resampled[~np.isnan(resampled)]
    as_large = np.abs(differences - observed) >= abs(observed)
    return float((1 + as_large.sum()) / (1 + len(differences)))
