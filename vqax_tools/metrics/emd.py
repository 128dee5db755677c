"""Earth Mover's Distance (Rubner et al. 2000): the least work that turns one map into another.

Work is mass times the Euclidean distance that it moves, in cell widths. Here half of the mass moves one cell:

>>> emd(np.array([[[1, 0], [0, 0.0]]]), np.array([[[0.5, 0.5], [0, 0]]])).corpus
0.5
"""

from functools import cache

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.io.parallel import thread_map
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.emd_solver import load_solver
from vqax_tools.metrics.inputs import MapPairs
from vqax_tools.metrics.score import Score

_MAX_ITERATIONS = 10**9  # so many that the solver always ends at the optimum
_SOLVER_THREADS = 1


def emd(predicted: Floats, reference: Floats) -> Score:
    """The mean of the exact distances between two stacks of maps, of shape (items, grid, grid) and unit mass."""
    emd_c = load_solver()
    distances = ground_distances(predicted.shape[-1])

    def least_work(surplus: Floats) -> float:
        # Mass that both maps have in a cell never needs to move, so only the surplus of each cell matters.
        sources = np.flatnonzero(surplus > 0)
        sinks = np.flatnonzero(surplus < 0)
        if not len(sources) or not len(sinks):
            return 0.0
        supply = surplus[sources]
        demand = -surplus[sinks]
        costs = distances[sources].take(sinks, axis=1)
        if len(sources) == 1 or len(sinks) == 1:  # there is only one way to move it
            return float(supply @ costs @ demand / demand.sum())
        mass = supply.sum()
        _, work_per_mass, *_ = emd_c(supply / mass, demand / demand.sum(), costs, _MAX_ITERATIONS, _SOLVER_THREADS)
        return float(work_per_mass * mass)

    surpluses = (predicted - reference).reshape(len(predicted), -1)
    return Score.mean_of(list(thread_map(least_work, surpluses, batch=32)))


@cache
def ground_distances(grid: int) -> Floats:
    """The distance between every two cells, of shape (cells, cells)."""
    rows, columns = np.indices((grid, grid), dtype=np.float64).reshape(2, -1)
    return np.hypot(rows[:, None] - rows, columns[:, None] - columns)


EMD = Metric(
    titles={"emd": "EMD"},
    needs=MapPairs,
    compute=lambda maps: {"emd": emd(maps.predicted, maps.reference)},
    higher_is_better=False,
    signature="emd:euclidean",
    scale=1,
    digits=3,
)
