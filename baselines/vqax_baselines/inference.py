"""Running a trained system over rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from vqax_baselines.examples import CellSource, Examples
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.search import beam_search
from vqax_baselines.models.system import System
from vqax_baselines.vocabulary import decode
from vqax_tools.schema import Row


@dataclass
class Output:
    """What a system lacks, such as the captioner's answer, is None."""

    answer: str | None
    explanation: str
    answer_map: NDArray[np.float32] | None
    explanation_map: NDArray[np.float32] | None


def infer(
    system: System,
    rows: Sequence[Row],
    features: CellSource,
    hardware: Hardware,
    *,
    true_answers: bool = False,
    beam: int = 1,
) -> Iterator[Output]:
    vocabularies = system.vocabularies
    examples = Examples(rows, features, vocabularies, system.settings, per_sentence=False)
    for chosen in examples.in_order(max(1, (512 if hardware.device.type == "cuda" else 128) // beam)):
        with torch.no_grad(), hardware.autocast():
            reading = system.read(batch := examples.batch(chosen))
            logits, answer_maps = system.answerer(reading) if system.answerer else (None, None)
            decided = batch.answers if logits is None else logits.argmax(1)
            context, explanation_maps = system.context(reading, batch.answers if true_answers else decided)
            sentences = beam_search(system.decoder, context, system.settings.explanation_length, beam)
        answers = [None if logits is None else vocabularies.answers[number] for number in decided.tolist()]
        texts = [decode(tokens, vocabularies.words) for tokens in sentences.tolist()]
        yield from map(
            Output, answers, texts, _squares(answer_maps, len(texts)), _squares(explanation_maps, len(texts))
        )


def _squares(maps: torch.Tensor | None, count: int) -> list[NDArray[np.float32] | None]:
    return [None] * count if maps is None else list(maps.view(count, math.isqrt(maps.shape[1]), -1).cpu().numpy())
