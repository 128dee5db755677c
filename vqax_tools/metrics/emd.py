"""Earth Mover's Distance (Rubner et al. 2000) between maps on one grid, in cell widths."""

from functools import cache

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.io.parallel import thread_map
from vqax_tools.metrics.score import Score


def emd(these: Floats, those: Floats) -> Score:
    """Exact EMD between two stacks of square maps of unit mass."""
    # The solver behind `ot.emd2`, whose checks take as long as these small problems do and hold the GIL.
    from ot.lp.emd_wrap import emd_c

    distances = ground_distances(these.shape[-1])

    def solve(surplus: Floats) -> float:
        # With a metric as the cost, mass that both maps have in a cell never needs to move.
        senders, takers = np.flatnonzero(surplus > 0), np.flatnonzero(surplus < 0)
        if not len(senders) or not len(takers):
            return 0.0
        sent, taken = surplus[senders], -surplus[takers]
        mass, costs = sent.sum(), distances[senders].take(takers, axis=1)
        if min(costs.shape) == 1:
            return float(sent @ costs @ taken / taken.sum())
        return float(emd_c(sent / mass, taken / taken.sum(), costs, 10**9, 1)[1] * mass)

    return Score.mean_of(list(thread_map(solve, (these - those).reshape(len(these), -1), batch=32)))


@cache
def ground_distances(grid: int) -> Floats:
    cells = np.indices((grid, grid)).reshape(2, -1).astype(np.float64)
    distances: Floats = np.hypot(*(cells[:, :, None] - cells[:, None, :]))
    return distances
