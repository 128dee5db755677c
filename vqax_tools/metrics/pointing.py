"""Scoring attention maps against people's, with the paper's baselines beside them.

An argument called `annotators` holds, for each item, its annotators' maps, of shape (annotators, grid, grid).
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from vqax_tools.io.masks import Floats, to_grid
from vqax_tools.metrics.inputs import MapPairs
from vqax_tools.metrics.registry import metrics_by_key, metrics_for
from vqax_tools.metrics.score import Score

BASELINE_TITLES = {"random_point": "Random Point", "uniform": "Uniform", "annotators": "Annotators"}
POINTING_KEYS = [key for key, metric in metrics_by_key().items() if metric.needs is MapPairs]
_BASELINE_GRID = 20  # the paper draws its baselines on this grid, whatever the grid of the scores

if TYPE_CHECKING:

    class PointingScores(msgspec.Struct):
        items: int

        def __getattr__(self, key: str) -> float | None: ...

else:
    # The number of items, and a field for each pointing metric, such as `emd`.
    _FIELDS = [("items", int), *((key, float | None, None) for key in POINTING_KEYS)]
    PointingScores = msgspec.defstruct("PointingScores", _FIELDS, module=__name__)


def score_maps(predicted: Floats, reference: Floats) -> dict[str, Score]:
    """Every pointing metric that is not optional, such as `emd`, between two stacks of maps from `masks.to_grid`."""
    maps = MapPairs(predicted, reference)
    scores: dict[str, Score] = {}
    for metric in metrics_for(MapPairs):
        if not metric.is_optional:
            scores.update(metric.compute(maps))
    return scores


def summarize_maps(predicted: Floats, reference: Floats) -> PointingScores:
    """Like `score_maps`, with only the corpus scores, scaled as in a report."""
    metrics = metrics_by_key()
    scores = score_maps(predicted, reference)
    values = {key: metrics[key].scale * score.corpus for key, score in scores.items()}
    return PointingScores(len(predicted), **values)


def consensus(annotators: Sequence[Floats]) -> Floats:
    """The mean map of each item, of shape (items, grid, grid)."""
    return np.stack([maps.mean(axis=0) for maps in annotators])


def against_the_others(annotators: Sequence[Floats]) -> tuple[Floats, Floats] | None:
    """Each annotator's map, and the mean of the other maps of that item. None if no item has two annotators."""
    own_maps = []
    means_of_others = []
    for maps in annotators:
        if len(maps) < 2:
            continue
        for index, own_map in enumerate(maps):
            own_maps.append(own_map)
            means_of_others.append(np.delete(maps, index, axis=0).mean(axis=0))
    if not own_maps:
        return None
    return np.stack(own_maps), np.stack(means_of_others)


def baselines(annotators: Sequence[Floats], seed: int) -> dict[str, PointingScores]:
    """The scores of a random point, of a uniform map, and of each annotator against the others."""
    human = consensus(annotators)
    items, grid, _ = human.shape
    uniform_map = to_grid(np.ones((_BASELINE_GRID, _BASELINE_GRID)), grid)
    scores = {
        "random_point": summarize_maps(_random_points(items, grid, seed), human),
        "uniform": summarize_maps(np.broadcast_to(uniform_map, human.shape), human),
    }
    pairs = against_the_others(annotators)
    if pairs:
        scores["annotators"] = summarize_maps(*pairs)
    return scores


def _random_points(items: int, grid: int, seed: int) -> Floats:
    """For each item, a map with all its mass in one cell of the paper's grid."""
    cells = np.arange(_BASELINE_GRID**2).reshape(_BASELINE_GRID, _BASELINE_GRID)
    chosen_cells = np.random.default_rng(seed).integers(cells.size, size=items)
    return np.stack([to_grid(cells == chosen, grid) for chosen in chosen_cells])
