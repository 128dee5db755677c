"""How far annotators agree with each other, and what the judges found."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from vqax_annotation.review import Review, Work
from vqax_tools.io.masks import GRID
from vqax_tools.metrics.pointing import against_the_others
from vqax_tools.metrics.rank_correlation import rank_correlation
from vqax_tools.schema import words

_PAIRWISE = {"explain": "word_overlap", "point": "iou", "judge": "same_rating"}


class Judgement(msgspec.Struct):
    items: int
    """Those with all their judges."""
    equal_or_better: float
    """Percentage that most of their judges, such as two of three, rated so."""
    interval: tuple[float, float]
    """Wilson's, at 95%."""


def pairwise(review: Review) -> dict[int, list[float]]:
    """For each annotator, how alike their work and another's is on each item that they share, from 0 to 1."""
    campaign, found = review.campaign, defaultdict(list)
    for token, some in review.accepted.items():
        if len(some) < 2:
            continue
        pairs = list(combinations(range(len(some)), 2))
        if campaign.settings.kind == "explain":
            sets = [set(words(work.text)) for work in some]
            alike = [len(sets[a] & sets[b]) / len(sets[a] | sets[b]) for a, b in pairs]
        elif campaign.settings.kind == "point":
            row = campaign.items[token].row
            runs = [{"size": [row.height, row.width], "counts": work.mask.counts} for work in some if work.mask]
            overlaps = coco_mask.iou(runs, runs, [0] * len(runs))
            alike = [float(overlaps[pair]) for pair in pairs]
        else:
            alike = [float(some[a].rating == some[b].rating) for a, b in pairs]
        for pair, value in zip(pairs, alike, strict=True):
            for one in pair:
                found[some[one].annotation.author].append(value)
    return found


def agreement(review: Review) -> dict[str, float]:
    """Empty until some item has two accepted annotations."""
    kind = review.campaign.settings.kind
    if not (values := [value for some in pairwise(review).values() for value in some]):
        return {}
    scores = {_PAIRWISE[kind]: fmean(values)}
    if kind == "point" and (maps := against_the_others([_cells(some) for some in review.accepted.values()])):
        scores["rank_correlation"] = rank_correlation(*maps).corpus
    if kind == "judge":
        alpha = krippendorff_alpha([work.rating for work in some] for some in review.accepted.values())
        scores |= {} if alpha is None else {"krippendorff_alpha": alpha}
    return scores


def _cells(some: Sequence[Work]) -> np.ndarray:
    return np.frombuffer(b"".join(work.mask.cells for work in some if work.mask)).reshape(-1, GRID, GRID)


def krippendorff_alpha(units: Iterable[Sequence[int]]) -> float | None:
    """For ordinal ratings, with any number of them per unit. None where all ratings are the same."""
    rated = [unit for unit in units if len(unit) > 1]
    levels = sorted({rating for unit in rated for rating in unit})
    if len(levels) < 2:
        return None
    counts = np.array([[list(unit).count(level) for level in levels] for unit in rated], float)
    totals = counts.sum(0)
    middles = totals.cumsum() - totals / 2
    distances = (middles[:, None] - middles) ** 2
    observed = ((counts / (counts.sum(1, keepdims=True) - 1)).T @ counts * distances).sum()
    return float(1 - (totals.sum() - 1) * observed / (totals @ distances @ totals))


def judgement(review: Review) -> Judgement | None:
    """Only the first judges of an item count, so that surplus ones cannot change the rule."""
    campaign = review.campaign
    panels = [review.accepted[token][: campaign.needed(campaign.items[token])] for token in review.finished]
    if campaign.settings.kind != "judge" or not (n := len(panels)):
        return None
    share = fmean(2 * sum(work.rating >= 0 for work in panel) > len(panel) for panel in panels)
    z = 1.959964
    centre, reach = share + z * z / (2 * n), z * math.sqrt(share * (1 - share) / n + z * z / (4 * n * n))
    low, high = (100 * (centre + side * reach) / (1 + z * z / n) for side in (-1, 1))
    return Judgement(n, 100 * share, (max(0.0, low), min(100.0, high)))
