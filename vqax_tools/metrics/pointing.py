"""Scoring attention maps against people's, with the paper's baselines beside them."""

from collections.abc import Sequence

import msgspec
import numpy as np

from vqax_tools.io.masks import Floats, to_grid
from vqax_tools.metrics.emd import emd
from vqax_tools.metrics.rank_correlation import rank_correlation
from vqax_tools.metrics.score import Score

BASELINE_GRID = 20
MAX_GRID = 64


class PointingScores(msgspec.Struct):
    items: int
    emd: float
    rank_correlation: float


def conventions(grid: int) -> str:
    return f"grid:{grid}|masks:mean|emd:euclidean|ranks:average"


def score_maps(these: Floats, those: Floats) -> dict[str, Score]:
    """`emd` and `rank_correlation` between two stacks of maps from `masks.to_grid`."""
    return {"emd": emd(these, those), "rank_correlation": rank_correlation(these, those)}


def summarize_maps(these: Floats, those: Floats) -> PointingScores:
    return PointingScores(len(these), **{name: score.corpus for name, score in score_maps(these, those).items()})


def consensus(annotators: Sequence[Floats]) -> Floats:
    return np.stack([maps.mean(axis=0) for maps in annotators])


def against_the_others(annotators: Sequence[Floats]) -> tuple[Floats, Floats] | None:
    """Each annotator's map, and the mean of the other annotators' maps of that item."""
    if not (several := [maps for maps in annotators if len(maps) > 1]):
        return None
    others = [np.delete(maps, one, axis=0).mean(axis=0) for maps in several for one in range(len(maps))]
    return np.concatenate(several), np.stack(others)


def baselines(annotators: Sequence[Floats], seed: int) -> dict[str, PointingScores]:
    """Random Point, Uniform, and the annotators' agreement with each other."""
    human = consensus(annotators)
    grid, cells = human.shape[-1], BASELINE_GRID**2
    points = np.random.default_rng(seed).integers(cells, size=len(human))
    spots = np.stack([to_grid((np.arange(cells) == at).reshape(BASELINE_GRID, -1), grid) for at in points])
    uniform = np.broadcast_to(to_grid(np.ones((BASELINE_GRID, BASELINE_GRID)), grid), human.shape)
    scores = {"random_point": summarize_maps(spots, human), "uniform": summarize_maps(uniform, human)}
    if pairs := against_the_others(annotators):
        scores["annotators"] = summarize_maps(*pairs)
    return scores
