"""Training on a GPU. scripts/gpu runs these."""

import pytest
import torch

from tests.baselines.models.tiny import make
from vqax_baselines.hardware import Hardware
from vqax_baselines.predict import predict
from vqax_baselines.training.stepping import Stepper

pytestmark = [pytest.mark.slow, pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


def test_cuda_graphs_train_like_eager_steps():
    def losses(cuda_graphs):
        system, batch = make(device="cuda", cuda_graphs=cuda_graphs)
        step = Stepper(system, "explain", Hardware.choose("cuda"))
        return [step(batch._replace(answers=batch.answers.roll(number)), 0.01).item() for number in range(12)]

    assert losses(cuda_graphs=True) == pytest.approx(losses(cuda_graphs=False), rel=0.02)


@pytest.mark.parametrize("changes", [{}, {"cuda_graphs": True}, {"model": "gve"}, {"model": "captioner"}])
def test_a_run_learns_and_predicts(run, small_release, tmp_path, changes):
    early = run("early", max_steps=2, changes=changes)
    late = run("late", max_steps=80, changes=changes)
    assert late.device.startswith("cuda")
    assert late.val_loss < 0.8 * early.val_loss
    assert predict(tmp_path / "late", small_release, tmp_path / "out", beam=2).items == 15
