import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from vqax_tools.io.masks import to_grid
from vqax_tools.metrics.pointing import summarize_maps

counts = arrays(np.int64, (5, 5), elements=st.integers(0, 4)).filter(np.any)
maps = counts.map(lambda cells: cells / cells.sum())


@pytest.mark.slow
@given(maps, maps)
def test_metrics_equal_pot_and_scipy(first, second):
    import ot
    from scipy.stats import spearmanr

    cells = np.argwhere(np.ones((5, 5))).astype(float)
    distances = ot.dist(cells, cells, "euclidean")
    ours = summarize_maps(first[None], second[None])
    assert ours.emd == pytest.approx(ot.emd2(first.ravel(), second.ravel(), distances), abs=1e-7)
    is_constant = not np.ptp(first) or not np.ptp(second)
    expected = 0 if is_constant else spearmanr(first.ravel(), second.ravel()).statistic
    assert ours.rank_correlation == pytest.approx(expected)


@pytest.mark.slow
@given(st.integers(1, 60), st.integers(1, 60))
def test_uniform_map_of_any_size_has_no_correlation(rows, columns):
    uniform = to_grid(np.ones((rows, columns)), 14)
    ramp = to_grid(np.arange(196.0).reshape(14, 14), 14)
    assert summarize_maps(uniform[None], ramp[None]).rank_correlation == 0
