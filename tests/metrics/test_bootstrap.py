from dataclasses import replace

import numpy as np
import pytest

from vqax_tools.metrics import bootstrap
from vqax_tools.metrics.score import Score
from vqax_tools.metrics.text import score_text


def test_one_scored_item_among_several_rows_has_an_interval_of_no_width():
    for score in score_text(["the street is very wet"], [["the street is very wet today"]]).values():
        among_unscored_rows = replace(score, statistics=np.pad(score.statistics, [(0, 2), (0, 0)]))
        (resampled,) = bootstrap.resample([among_unscored_rows], 200, seed=0)
        assert bootstrap.interval(resampled) == pytest.approx((score.corpus, score.corpus))


@pytest.mark.slow
def test_paired_test_keeps_its_level():
    random = np.random.default_rng(0)

    def p_value_of_equal_systems():
        scores = [Score.mean_of(random.normal(size=200)) for _ in range(2)]
        first, second = bootstrap.resample(scores, 200, seed=0)
        return bootstrap.paired_p_value(scores[0].corpus - scores[1].corpus, first - second)

    false_alarms = [p_value_of_equal_systems() < 0.05 for _ in range(300)]
    assert 0.02 < np.mean(false_alarms) < 0.09
