"""The plot of a training."""

import sys

import matplotlib
import pytest

from vqax_baselines.training.curves import plot_curves
from vqax_baselines.training.log import LogEntry

pytestmark = pytest.mark.slow
LOG = [LogEntry("answer", 4, 2.0, None, None), LogEntry("explain", 4, 9.0, 8.0, 50.0)]


def test_the_same_log_gives_the_same_bytes_whatever_the_users_style():
    plain = plot_curves(LOG)
    with matplotlib.rc_context({"lines.linewidth": 9}):
        assert plot_curves(LOG) == plain
    assert b">answer<" in plain
    assert plain.count(b">train loss<") == 2
    assert plain.count(b">val loss<") == 1


def test_training_goes_on_without_matplotlib(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "curves.svg was not drawn" in run("run").notes[-1]
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == ["log.jsonl", "model.safetensors"]
