"""The mathematics of the models, on random features."""

import itertools

import pytest
import torch

from tests.support.plain_pjx import plain_loss
from vqax_baselines.examples import Batch, Vocabularies
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.reward import policy_gradient_loss
from vqax_baselines.models.search import beam_search
from vqax_baselines.models.squash import Squash
from vqax_baselines.models.system import System
from vqax_baselines.settings import Settings
from vqax_baselines.stepping import Stepper
from vqax_baselines.vocabulary import END, UNKNOWN, encode

WORDS = ["<pad>", "<end>", "<unknown>", "a", "b", "c"]
needs_gpu = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


def make(device="cpu", **changes):
    torch.manual_seed(0)
    settings = Settings(**{"embedding": 8, "hidden": 16, "pointer": 8, "decoder": 12, "dropout": 0.0} | changes)
    cells = torch.randn(4, 9, 10)
    cells /= cells.square().mean((1, 2), keepdim=True).sqrt()
    texts = [encode(some, WORDS, 5) for some in (["a b", "c", "b b a c", "a"], ["c a b a b", "b", "a c", "c c b"])]
    batch = Batch(cells, texts[0], torch.tensor([0, 1, 2, 1]), torch.tensor([0, 2, 2, 1]), texts[1])
    system = System(10, Vocabularies(WORDS, WORDS, ["x", "y", "z"]), settings)
    return system.to(device), Batch(*(tensor.to(device) for tensor in batch))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    ("stage", "changes"),
    [("answer", {}), ("explain", {}), ("explain", {"finetune": True}), ("explain", {"has_questions": False})],
)
def test_loss_and_gradients_equal_the_plain_port(device, stage, changes, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    system, batch = make(device, **changes)
    parameters = system.unfreeze(stage)
    ours, plain = system(batch, stage), plain_loss(system, batch, stage)
    torch.testing.assert_close(ours, plain)
    for mine, theirs in zip(torch.autograd.grad(ours, parameters), torch.autograd.grad(plain, parameters), strict=True):
        assert (mine - theirs).norm() <= 1e-3 * theirs.norm() + 1e-9


@pytest.mark.parametrize("model", ["pjx", "captioner", "gve"])
def test_bfloat16_gives_nearly_the_same_loss_and_can_train(model, monkeypatch):
    system, batch = make(model=model)
    exact = system(batch, "explain").item()
    if Hardware.choose("cpu").dtype != torch.bfloat16:  # emulate it, which oneDNN's LSTM refuses to
        monkeypatch.setattr(Hardware, "dtype", torch.bfloat16)
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    step = Stepper(system, "explain", Hardware.choose("cpu"))
    losses = [step(batch._replace(cells=batch.cells.bfloat16()), 0.01).item() for _ in range(30)]
    assert losses[0] == pytest.approx(exact, rel=0.02)
    assert losses[-1] < losses[0]


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_cuda_graphs_train_like_eager_steps():
    curves = []
    for graphs in (False, True):
        system, batch = make("cuda", cuda_graphs=graphs)
        step = Stepper(system, "explain", Hardware.choose("cuda"))
        curves.append([step(batch._replace(answers=batch.answers.roll(n)), 0.01).item() for n in range(12)])
    assert curves[1] == pytest.approx(curves[0], rel=0.02)


def test_squash_drops_the_stated_share_and_has_a_gradient_at_zero():
    torch.manual_seed(0)
    squashed = Squash(Settings())(torch.ones(2, 50_001))
    assert (squashed == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert squashed.mean() * 50_001**0.5 == pytest.approx(1, abs=0.02)
    Squash(Settings())(values := torch.tensor([[0.0, 1.0]], requires_grad=True)).sum().backward()
    assert values.grad.isfinite().all()


@pytest.mark.parametrize("model", ["pjx", "captioner"])
def test_wide_beam_finds_the_likeliest_sentence_and_a_beam_of_one_is_greedy(model):
    system, batch = make(model=model, unit_variance=True)
    system.eval().requires_grad_(False)
    for weight in system.decoder.parameters():
        weight *= 6
    context, _ = system.context(system.read(batch), batch.answers)
    every = [" ".join(words) for n in (1, 2, 3) for words in itertools.product("abc", repeat=n)]
    sentences = encode(every, WORDS, 3)[:, :3]
    for own, found, greedy in zip(
        context, *(beam_search(system.decoder, context, 3, beam) for beam in (64, 1)), strict=True
    ):
        likelihoods = system.decoder.log_likelihood(sentences, own.expand(len(every), -1, -1))
        assert found.tolist() == sentences[likelihoods.argmax()].tolist()
        words = [END]
        while len(words) == 1 or (len(words) < 4 and words[-1] != END):
            logits = system.decoder(torch.tensor([words]), own[None])[0][0, -1]
            words.append(max([*range(UNKNOWN + 1, 6), *[END] * (len(words) > 1)], key=logits.__getitem__))
        assert greedy[: len(words) - 1].tolist() == words[1:]


def test_policy_gradient_alone_teaches_what_the_classifier_rewards():
    system, batch = make(model="gve")

    def likes_b(sentences):
        return torch.stack([8.0 * (sentences[:, 0] == WORDS.index("b")) - 4, torch.zeros(len(sentences))], 1)

    context, answers = torch.ones(32, 1, 16), torch.zeros(32, dtype=torch.long)
    optimizer = torch.optim.Adam(system.decoder.parameters(), 0.05)
    for _ in range(40):
        optimizer.zero_grad()
        policy_gradient_loss(system.decoder, likes_b, context, answers, 3).backward()
        optimizer.step()
    assert system.decoder(torch.tensor([[END]]), context[:1])[0].softmax(-1)[0, 0, WORDS.index("b")] > 0.9

    with_reward = torch.autograd.grad(system(batch, "explain"), system.decoder.output.bias)
    assert not torch.equal(
        *with_reward, *torch.autograd.grad(system.eval()(batch, "explain"), system.decoder.output.bias)
    )
