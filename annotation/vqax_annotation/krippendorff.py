"""Krippendorff's alpha for ordinal ratings.

Alpha is 1 - (disagreement between ratings of the same item) / (disagreement between any two ratings). So it is 1
where raters always agree, and about 0 where they agree only by chance. To measure disagreement, line up all ratings
in order: two levels are as far apart as the middles of their stretches of that line, squared.
"""

from collections.abc import Iterable, Sequence

import numpy as np


def krippendorff_alpha(ratings_by_item: Iterable[Sequence[int]]) -> float | None:
    """Items may have any number of ratings. The result is None where all ratings are the same.

    >>> krippendorff_alpha([[1, 1], [2, 2], [3]])
    1.0
    >>> krippendorff_alpha([[1, 2], [1, 2]])
    -0.5
    """
    items = [list(ratings) for ratings in ratings_by_item if len(ratings) > 1]
    levels = sorted(set().union(*items))
    if len(levels) < 2:
        return None
    counts = np.zeros((len(items), len(levels)))  # how often each item got each level
    for column, level in enumerate(levels):
        counts[:, column] = [ratings.count(level) for ratings in items]

    totals = counts.sum(axis=0)  # (levels,)
    middles = totals.cumsum() - totals / 2
    distances = (middles[:, None] - middles) ** 2  # (levels, levels)

    # Each rating pairs with the others of its item, and those pairs together weigh 1.
    others_per_rating = counts.sum(axis=1, keepdims=True) - 1  # (items, 1)
    coincidences = (counts / others_per_rating).T @ counts  # (levels, levels)
    observed = (coincidences * distances).sum()
    expected = totals @ distances @ totals / (totals.sum() - 1)
    return float(1 - observed / expected)
