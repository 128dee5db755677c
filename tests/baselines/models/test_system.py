"""The losses and their gradients."""

import pytest
import torch

from tests.baselines.models.tiny import REWARDED, WORDS, make
from tests.support.plain_pjx import plain_loss
from vqax_baselines.models.reward import policy_gradient_loss
from vqax_baselines.models.squash import Squash
from vqax_baselines.models.vocabulary import END
from vqax_baselines.settings import Settings

pytestmark = pytest.mark.slow
NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize(
    ("stage", "changes"),
    [("answer", {}), ("explain", {}), ("explain", {"finetune": True}), ("explain", {"has_questions": False})],
)
def test_loss_and_gradients_equal_the_plain_port(device, stage, changes, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    system, batch = make(device=device, **changes)
    parameters = system.unfreeze(stage)
    our_loss = system(batch, stage)
    expected_loss = plain_loss(system, batch, stage)
    torch.testing.assert_close(our_loss, expected_loss)

    our_gradients = torch.autograd.grad(our_loss, parameters)
    expected_gradients = torch.autograd.grad(expected_loss, parameters)
    for ours, expected in zip(our_gradients, expected_gradients, strict=True):
        assert (ours - expected).norm() <= 1e-3 * expected.norm() + 1e-9


def test_squash_drops_the_stated_share():
    torch.manual_seed(0)
    squashed = Squash(Settings())(torch.ones(2, 50_001))
    assert (squashed == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert squashed.mean() * 50_001**0.5 == pytest.approx(1, abs=0.02)


def test_squash_has_a_gradient_at_zero():
    values = torch.tensor([[0.0, 1.0]], requires_grad=True)
    Squash(Settings())(values).sum().backward()
    assert values.grad.isfinite().all()


def test_policy_gradient_alone_teaches_what_the_classifier_rewards():
    system, _ = make(REWARDED)
    b = WORDS.index("b")

    def likes_b_first(sentences):
        logit_of_true_answer = 8.0 * (sentences[:, 0] == b) - 4
        return torch.stack([logit_of_true_answer, torch.zeros(len(sentences))], 1)

    context = torch.ones(32, 1, 16)
    answers = torch.zeros(32, dtype=torch.long)
    optimizer = torch.optim.Adam(system.decoder.parameters(), 0.05)
    for _ in range(40):
        optimizer.zero_grad()
        policy_gradient_loss(system.decoder, likes_b_first, context, answers, 3).backward()
        optimizer.step()
    first_logits, _ = system.decoder(torch.tensor([[END]]), context[:1])
    assert first_logits.softmax(-1)[0, 0, b] > 0.9


def test_the_reward_changes_the_gradient_only_in_training():
    system, batch = make(REWARDED)
    (in_training,) = torch.autograd.grad(system(batch, "explain"), system.decoder.output.bias)
    (in_evaluation,) = torch.autograd.grad(system.eval()(batch, "explain"), system.decoder.output.bias)
    assert not torch.equal(in_training, in_evaluation)
