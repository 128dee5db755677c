"""The paper's tables."""

from functools import partial

import pytest

from tests.baselines.support import SMALL
from tests.support.helpers import tree
from vqax_baselines.reproduce import run_baselines
from vqax_baselines.training.stepping import Stepper
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.report import render_reports

pytestmark = pytest.mark.slow


def test_one_call_makes_the_tables_and_another_trains_nothing(small_release, tiny_backbone, tmp_path, monkeypatch):
    baselines = partial(run_baselines, small_release, tmp_path, backbone=tiny_backbone, max_steps=2, changes=SMALL)
    result = baselines()
    assert [len(reports) for reports in result.datasets.values()] == [7, 6]
    table = render_reports(result.datasets["vqa-x"])
    for text in ("gve", "pjx-finetuned", "Copied", "Random Point", "pjx, ans-att"):
        assert text in table

    monkeypatch.delattr(Stepper, "__call__")
    predictions = tree(tmp_path / "act-x/predictions")
    assert baselines(dataset="act-x").datasets["act-x"] == result.datasets["act-x"]
    baselines(dataset="act-x", explain="predicted")
    assert (tmp_path / "act-x/predictions-test-predicted/pjx/predictions.jsonl").is_file()
    assert tree(tmp_path / "act-x/predictions") == predictions


def test_the_model_cannot_be_set(small_release, tmp_path):
    with pytest.raises(VqaxError, match="trains every system"):
        run_baselines(small_release, tmp_path, changes={"model": "gve"})
