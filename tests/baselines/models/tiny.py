"""A tiny system and a batch for it, on random features."""

import torch

from vqax_baselines.models.design import Design
from vqax_baselines.models.examples import Batch
from vqax_baselines.models.system import System
from vqax_baselines.models.vocabulary import Vocabularies, encode
from vqax_baselines.settings import Settings

WORDS = ["<pad>", "<end>", "<unknown>", "a", "b", "c"]
POINTING = Design()
IMAGE_ONLY = Design(answers=False)
REWARDED = Design(explainer_points=False, explainer_reads_question=False, class_reward=True)


def make(design=POINTING, device="cpu", **changes):
    torch.manual_seed(0)
    sizes = {"embedding": 8, "hidden": 16, "pointer": 8, "decoder": 12, "dropout": 0.0}
    cells = torch.randn(4, 9, 10)
    batch = Batch(
        cells=cells / cells.square().mean((1, 2), keepdim=True).sqrt(),
        questions=encode(["a b", "c", "b b a c", "a"], WORDS, 5),
        answers=torch.tensor([0, 1, 2, 1]),
        drawn_answers=torch.tensor([0, 2, 2, 1]),
        sentences=encode(["c a b a b", "b", "a c", "c c b"], WORDS, 5),
    )
    system = System(10, Vocabularies(WORDS, WORDS, ["x", "y", "z"]), Settings(**sizes | changes), design)
    return system.to(device), Batch(*(tensor.to(device) for tensor in batch))
