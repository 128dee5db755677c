"""A metric's result, in a form that can be resampled.

BLEU and METEOR are not means of per-item scores: they add up counts over all items and apply a formula to the sums.
So every result keeps its counts, or statistics, and its formula. A mean is the case with a value and a count of 1.

>>> score = Score.mean_of([1, 0, 0.5])
>>> score.statistics.tolist()
[[1.0, 1.0], [0.0, 1.0], [0.5, 1.0]]
>>> score.corpus
0.5
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vqax_tools.io.masks import Floats


@dataclass(frozen=True)
class Score:
    statistics: Floats
    """Of shape (items, statistics). A row of zeros adds nothing to a sum, and so is an item that does not count."""
    formula: Callable[[Floats], Floats]
    """From sums of shape (..., statistics) to scores of shape (...)."""
    scale: float = 1

    @classmethod
    def mean_of(cls, values: ArrayLike) -> "Score":
        """The mean of one value per item. NaN marks an item that does not count."""
        array = np.asarray(values, dtype=np.float64)
        counts = ~np.isnan(array)
        return cls(np.stack([np.nan_to_num(array), counts], axis=1), _mean)

    def of_sums(self, sums: Floats) -> Floats:
        return self.scale * self.formula(sums)

    @property
    def corpus(self) -> float:
        """The score of all items together."""
        return float(self.of_sums(self.statistics.sum(axis=0)))

    @property
    def per_item(self) -> Floats:
        """The score of each item on its own."""
        return self.of_sums(self.statistics)


def _mean(sums: Floats) -> Floats:
    total = sums[..., 0]
    count = sums[..., 1]
    with np.errstate(invalid="ignore"):  # the mean of nothing is NaN
        return total / count
