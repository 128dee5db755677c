"""Training, decoding and extraction at the paper's size, beside plain versions. Needs no network.

Features and weights are random, which costs the same as real ones. Sentence lengths follow VQA-X's (mean 8.6).
"""

import io
import tempfile
from functools import partial

import numpy as np
import torch
from PIL import Image
from transformers import ResNetConfig, ResNetModel

from benchmarks.measure import timed
from tests.support.plain_pjx import plain_loss
from vqax_baselines.explainers.pjx import PJX_DESIGN
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.examples import Examples
from vqax_baselines.models.search import beam_search
from vqax_baselines.models.system import System
from vqax_baselines.models.vocabulary import END, Vocabularies
from vqax_baselines.settings import Settings
from vqax_baselines.training.batches import TrainingBatches
from vqax_baselines.training.stepping import Stepper
from vqax_tools.io.parallel import batched, thread_map
from vqax_tools.io.text_tables import render_table
from vqax_tools.schema import Row

HARDWARE = Hardware.choose()
ON_GPU = HARDWARE.device.type == "cuda"
STEPS = 100 if ON_GPU else 6
WARM_UP_STEPS = 40 if ON_GPU else 1
PHOTOS = 256 if ON_GPU else 16
PHOTOS_PER_BATCH = 64 if ON_GPU else 2

PAPER = Settings()
IMAGES = 256
CELLS = 14 * 14
CHANNELS = 2048
RANDOM = np.random.default_rng(0)


def per_second(count, work):
    def finished():
        work()
        HARDWARE.synchronize()

    return count / timed(finished, repeats=1)


def random_sentence(mean_length):
    length = max(1, round(RANDOM.gamma(7, mean_length / 7)))
    return " ".join(f"w{number}" for number in RANDOM.integers(5000, size=length))


def system_and_batches(settings):
    rows = [
        Row(
            id="",
            image_sha256=str(number % IMAGES),
            question=random_sentence(6.2),
            answer=f"a{number % 3000}",
            explanations=[random_sentence(8.6)],
        )
        for number in range(8192)
    ]
    cells = RANDOM.standard_normal((IMAGES, CELLS, CHANNELS), np.float32).clip(0).astype(np.float16)
    features = Features(cells, {str(number): number for number in range(IMAGES)}, HARDWARE)
    vocabularies = Vocabularies.of(rows, rows, settings)
    system = System(CHANNELS, vocabularies, settings, PJX_DESIGN).to(HARDWARE.device)
    examples = Examples(rows, features, vocabularies, settings, per_sentence=True)
    return system, TrainingBatches(examples, settings)


def training_speed(take_step, batches):
    def take_steps(first, count):
        for step in range(first, first + count):
            take_step(batches.at(step))

    take_steps(0, WARM_UP_STEPS)
    return per_second(PAPER.batch_size * STEPS, lambda: take_steps(WARM_UP_STEPS, STEPS))


def plain_training_speed():
    system, batches = system_and_batches(PAPER)
    optimizer = torch.optim.Adam(system.unfreeze("explain"), PAPER.learning_rate)

    def take_step(batch):
        optimizer.zero_grad()
        plain_loss(system, batch, "explain").backward()
        optimizer.step()

    return training_speed(take_step, batches)


def our_training_speed(settings):
    system, batches = system_and_batches(settings)
    stepper = Stepper(system, "explain", HARDWARE)
    return training_speed(partial(stepper, rate=settings.learning_rate), batches)


def training():
    plain = plain_training_speed()
    yield "Training", plain, our_training_speed(PAPER)
    if ON_GPU:
        yield "Training, CUDA graphs", plain, our_training_speed(Settings(cuda_graphs=True))


@torch.no_grad()
def decoding():
    """Random weights never end a sentence, so this is the worst case: real ones leave the batch after 9 words or so."""
    system, _ = system_and_batches(PAPER)
    decoder = system.eval().decoder
    context = torch.randn(PAPER.batch_size, 1, PAPER.hidden, device=HARDWARE.device)

    def plain():
        word = torch.full((len(context), 1), END, device=HARDWARE.device)
        state = ()
        for _ in range(PAPER.explanation_length):
            logits, state = decoder(word, context, state)
            word = logits.argmax(-1)

    def ours():
        with HARDWARE.autocast():
            beam_search(decoder, context, PAPER.explanation_length)

    return warmed_up_speeds("Greedy decoding, all 36 words", len(context), plain, ours)


@torch.no_grad()
def extraction(folder):
    model = ResNetModel(ResNetConfig()).eval()
    model.save_pretrained(folder)
    model.to(HARDWARE.device)
    backbone = Backbone(folder, PAPER.image_size, HARDWARE)

    jpeg = io.BytesIO()
    noise = RANDOM.integers(255, size=(60, 80, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((640, 480)).save(jpeg, "JPEG")
    photos = [jpeg.getvalue()] * PHOTOS
    square = (PAPER.image_size, PAPER.image_size)

    def plain():
        for batch in batched(photos, PHOTOS_PER_BATCH):
            pixels = np.stack([Image.open(io.BytesIO(photo)).convert("RGB").resize(square) for photo in batch])
            images = torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous() / 255
            model(images.to(HARDWARE.device)).last_hidden_state.cpu()

    def ours():
        for batch in batched(thread_map(backbone.pixels, photos, batch=8), PHOTOS_PER_BATCH):
            backbone.cells(batch)

    return warmed_up_speeds("Extraction, ResNet-50 at 448", PHOTOS, plain, ours)


def warmed_up_speeds(job, count, plain, ours):
    plain()
    ours()
    return job, per_second(count, plain), per_second(count, ours)


def main():
    with tempfile.TemporaryDirectory() as folder:
        results = [*training(), decoding(), extraction(folder)]
    rows = [(job, plain, ours, ours / plain) for job, plain, ours in results]
    print(torch.cuda.get_device_name() if ON_GPU else "CPU", HARDWARE.dtype)
    print(render_table(["Job", "Plain, per s", "Ours, per s", "Ratio"], rows, "markdown"))


if __name__ == "__main__":
    main()
