"""The share of items that passed their judges, with its uncertainty."""

from collections.abc import Sequence

import msgspec


class Judgement(msgspec.Struct):
    """What the judges found."""

    items: int
    """Those that have all their judges."""
    equal_or_better: float
    """The percentage of them whose generated explanation most judges, such as two of three, rated so."""
    interval: tuple[float, float]
    """Wilson's 95% interval around that percentage."""


def judgement_of(passed: Sequence[bool]) -> Judgement:
    """Sum up one verdict for each item.

    >>> found = judgement_of([True] * 8 + [False] * 2)
    >>> found.equal_or_better, [round(end, 1) for end in found.interval]
    (80.0, [49.0, 94.3])
    """
    from scipy.stats import binomtest

    share = sum(passed) / len(passed)
    interval = binomtest(sum(passed), len(passed)).proportion_ci(0.95, method="wilson")
    return Judgement(len(passed), 100 * share, (100 * float(interval.low), 100 * float(interval.high)))
