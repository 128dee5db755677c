"""Optimiser steps in each precision."""

import pytest
import torch

from tests.baselines.models.tiny import IMAGE_ONLY, POINTING, REWARDED, make
from vqax_baselines.hardware import Hardware
from vqax_baselines.training.stepping import Stepper

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("design", [POINTING, IMAGE_ONLY, REWARDED])
def test_bfloat16_gives_nearly_the_same_loss_and_can_train(design, monkeypatch):
    system, batch = make(design)
    exact = system(batch, "explain").item()
    if Hardware.choose("cpu").dtype != torch.bfloat16:  # emulate it, which oneDNN's LSTM refuses to
        monkeypatch.setattr(Hardware, "dtype", torch.bfloat16)
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    step = Stepper(system, "explain", Hardware.choose("cpu"))
    batch = batch._replace(cells=batch.cells.bfloat16())
    losses = [step(batch, 0.01).item() for _ in range(30)]
    assert losses[0] == pytest.approx(exact, rel=0.02)
    assert losses[-1] < losses[0]
