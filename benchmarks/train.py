"""Training, decoding and extraction at the paper's size, beside plain versions. Needs no network.

Features and weights are random, which costs the same as real ones. Sentence lengths follow VQA-X's (mean 8.6).
"""

import io
import tempfile

import numpy as np
import torch
from PIL import Image
from transformers import ResNetConfig, ResNetModel

from benchmarks.measure import timed
from tests.support.plain_pjx import plain_loss
from vqax_baselines.examples import Examples, Vocabularies
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.search import beam_search
from vqax_baselines.models.system import System
from vqax_baselines.settings import Settings
from vqax_baselines.stepping import Stepper
from vqax_baselines.vocabulary import END
from vqax_tools.io.parallel import batched, thread_map
from vqax_tools.io.text_tables import render_table
from vqax_tools.schema import Row

HARDWARE = Hardware.choose()
ON_GPU = HARDWARE.device.type == "cuda"
STEPS, WARM_UP, IMAGES = (100, 40, 256) if ON_GPU else (6, 1, 16)
RANDOM = np.random.default_rng(0)


def rate(count, work):
    def finished():
        work()
        HARDWARE.synchronize()

    return count / timed(finished, repeats=1)


def setting(backbone, **changes):
    def sentence(mean):
        return " ".join(f"w{n}" for n in RANDOM.integers(5000, size=max(1, round(RANDOM.gamma(7, mean / 7)))))

    rows = [
        Row(
            id="",
            image_sha256=str(n % 256),
            question=sentence(6.2),
            answer=f"a{n % 3000}",
            explanations=[sentence(8.6)],
        )
        for n in range(8192)
    ]
    cells = RANDOM.standard_normal((256, 196, 2048), np.float32).clip(0).astype(np.float16)
    features = Features(cells, {str(n): n for n in range(256)}, backbone)
    settings = Settings(**changes)
    vocabularies = Vocabularies.of(rows, rows, settings)
    system = System(2048, vocabularies, settings).to(HARDWARE.device)
    return system, Examples(rows, features, vocabularies, settings, per_sentence=True)


def training(backbone):
    def speed(step, examples):
        for number in range(WARM_UP):
            step(examples.training_batch(number))
        return rate(64 * STEPS, lambda: [step(examples.training_batch(WARM_UP + n)) for n in range(STEPS)])

    system, examples = setting(backbone)
    optimizer = torch.optim.Adam(system.unfreeze("explain"), 7e-4)

    def plain_step(batch):
        optimizer.zero_grad()
        plain_loss(system, batch, "explain").backward()
        optimizer.step()

    plain = speed(plain_step, examples)
    for graphs in (False, True)[: 1 + ON_GPU]:
        system, examples = setting(backbone, cuda_graphs=graphs)
        stepper = Stepper(system, "explain", HARDWARE)
        yield "Training" + ", CUDA graphs" * graphs, plain, speed(lambda batch: stepper(batch, 7e-4), examples)  # noqa: B023


@torch.no_grad()
def decoding(backbone):
    system, _ = setting(backbone)
    decoder, context = system.eval().decoder, torch.randn(64, 1, 2048, device=HARDWARE.device)

    def plain():
        word, state = torch.full((64, 1), END, device=HARDWARE.device), ()
        for _ in range(36):
            logits, state = decoder(word, context, state)
            word = logits.argmax(-1)

    def ours(beam):
        with HARDWARE.autocast():
            beam_search(decoder, context, 36, beam)

    plain(), ours(1)
    # Random weights never end a sentence, so this is the worst case: real ones leave the batch after 9 words or so.
    yield "Greedy decoding, all 36 words", rate(64, plain), rate(64, lambda: ours(1))


@torch.no_grad()
def extraction(backbone, model):
    Image.fromarray(RANDOM.integers(255, size=(60, 80, 3), dtype=np.uint8)).resize((640, 480)).save(
        jpeg := io.BytesIO(), "JPEG"
    )
    photos, size = [jpeg.getvalue()] * IMAGES, 64 if ON_GPU else 2

    def plain():
        for batch in batched(photos, size):
            pixels = np.stack([Image.open(io.BytesIO(photo)).convert("RGB").resize((448, 448)) for photo in batch])
            model((torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous() / 255).to(HARDWARE.device))[0].cpu()

    def ours():
        for batch in batched(thread_map(backbone.pixels, photos, batch=8), size):
            backbone.cells(batch)

    plain(), ours()
    yield "Extraction, ResNet-50 at 448", rate(IMAGES, plain), rate(IMAGES, ours)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (resnet := ResNetModel(ResNetConfig()).eval()).save_pretrained(folder)
        encoder = Backbone(folder, 448, HARDWARE)
        results = [*training(encoder), *decoding(encoder), *extraction(encoder, resnet.to(HARDWARE.device))]
    print(torch.cuda.get_device_name() if ON_GPU else "CPU", HARDWARE.dtype)
    print(
        render_table(["Job", "Plain, per s", "Ours, per s", "Ratio"], [(*r, r[2] / r[1]) for r in results], "markdown")
    )
