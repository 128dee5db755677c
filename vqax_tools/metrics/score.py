"""A metric's result, in a form that can be resampled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vqax_tools.io.masks import Floats


@dataclass(frozen=True)
class Score:
    """Statistics per item, and the formula that turns any sum of them into a score."""

    statistics: Floats
    formula: Callable[[Floats], Floats]
    """Takes an array whose last axis is the statistics."""
    scale: float = 1

    @classmethod
    def mean_of(cls, values: ArrayLike) -> "Score":
        """The mean of per-item values. NaN marks an item that does not count."""
        array = np.asarray(values, dtype=np.float64)
        return cls(np.stack([np.nan_to_num(array), ~np.isnan(array)], axis=1), _ratio)

    def of_sums(self, sums: Floats) -> Floats:
        return self.scale * self.formula(sums)

    @property
    def corpus(self) -> float:
        return float(self.of_sums(self.statistics.sum(axis=0)))

    @property
    def per_item(self) -> Floats:
        return self.of_sums(self.statistics)


def _ratio(sums: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return sums[..., 0] / sums[..., 1]
