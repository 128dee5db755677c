"""The statistics of a verdict."""

import numpy as np
import pytest

from vqax_baselines.validation.swaps import Comparison
from vqax_baselines.validation.verdicts import judge

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("images", [5, 40, 300, 3000])
def test_chance_never_passes(images):
    random = np.random.default_rng(0)
    allowed = ["fail"] if images > 300 else ["fail", "inconclusive"]
    for _ in range(25):
        comparisons = []
        for image, win_rate in enumerate(random.integers(5, size=images) / 4):
            comparisons += 3 * [Comparison("", "test", str(image), win_rate, 0)]  # rows that move together
        assert judge("image", comparisons, can_fail=True).verdict in allowed
