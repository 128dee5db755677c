"""Running a trained `System` over rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import msgspec
import torch
from torch import Tensor

from vqax_baselines.checkpoint import Checkpoint
from vqax_baselines.explainers.definition import AttentionMap, Output, PredictionJob
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features, extract
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.design import Design
from vqax_baselines.models.examples import Batch, Examples
from vqax_baselines.models.search import beam_search
from vqax_baselines.models.system import System
from vqax_baselines.models.vocabulary import Vocabularies, decode
from vqax_baselines.settings import Settings
from vqax_tools.errors import VqaxError
from vqax_tools.schema import Row


def load_system(checkpoint: Checkpoint, design: Design) -> System:
    """The trained network, on the CPU and ready to predict."""
    try:
        settings = msgspec.convert(checkpoint.recipe.settings, Settings)
        vocabularies = msgspec.convert(checkpoint.state["vocabularies"], Vocabularies)
        system = System(checkpoint.state["channels"], vocabularies, settings, design)
        system.load_state_dict(checkpoint.tensors)
    except (msgspec.ValidationError, KeyError, RuntimeError) as error:
        raise VqaxError(f"{checkpoint.path} does not hold the model that it names ({error}). Copy it again.") from None
    return system.eval()


def predict_with_system(job: PredictionJob, design: Design) -> Iterator[Output]:
    """`Explainer.predict` for the paper's systems."""
    system = load_system(job.checkpoint, design).to(job.hardware.device)
    backbone = Backbone(job.backbone or system.settings.backbone, system.settings.image_size, job.hardware)
    if backbone.digest != job.checkpoint.recipe.backbone_digest:
        raise VqaxError(f"{backbone.name} is not the backbone that this run was trained on. Name that with --backbone.")
    rows = job.photos.with_digests(job.rows)  # features are cached by the digest of their photo
    features = extract(rows, job.photos, backbone)
    return infer(system, rows, features, job.hardware, true_answers=job.explain == "true", beam=job.beam)


def infer(
    system: System,
    rows: Sequence[Row],
    features: Features,
    hardware: Hardware,
    *,
    true_answers: bool = False,
    beam: int = 1,
) -> Iterator[Output]:
    """An output for each row. With `true_answers`, the explanation is of the row's answer and not of the system's."""
    examples = Examples(rows, features, system.vocabularies, system.settings, per_sentence=False)
    # This bounds the memory. Each row has `beam` sentences under way.
    sentences_at_once = 512 if hardware.device.type == "cuda" else 128
    for chosen in examples.in_order(max(1, sentences_at_once // beam)):
        with torch.no_grad(), hardware.autocast():
            outputs = _infer_batch(system, examples.batch(chosen), true_answers, beam)
        yield from outputs


def _infer_batch(system: System, batch: Batch, true_answers: bool, beam: int) -> list[Output]:
    count = len(batch.cells)
    encoding = system.encode(batch)

    answers: Sequence[str | None] = [None] * count
    answer_maps = None
    to_explain = batch.answers
    if system.answerer is not None:
        logits, answer_maps = system.answerer(encoding)  # (batch, answers), (batch, cells)
        predicted = logits.argmax(1)
        answers = [system.vocabularies.answers[number] for number in predicted.tolist()]
        if not true_answers:
            to_explain = predicted

    context, explanation_maps = system.context(encoding, to_explain)
    sentences = beam_search(system.decoder, context, system.settings.explanation_length, beam)  # (batch, length)
    explanations = [decode(tokens, system.vocabularies.words) for tokens in sentences.tolist()]
    fields = zip(answers, explanations, _grids(answer_maps, count), _grids(explanation_maps, count), strict=True)
    return [Output(*values) for values in fields]


def _grids(maps: Tensor | None, count: int) -> Sequence[AttentionMap | None]:
    """(batch, cells) as a square array for each example."""
    if maps is None:
        return [None] * count
    side = math.isqrt(maps.shape[1])
    return list(maps.view(count, side, -1).cpu().numpy())
