"""Scoring held-out rows beside copies in which the image, the answer or the mask is another row's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from vqax_baselines.examples import CellSource, Examples
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.system import System
from vqax_baselines.vocabulary import PAD
from vqax_tools.io.masks import Floats
from vqax_tools.metrics.ragged import Ints
from vqax_tools.schema import Row

SWAPS = 4
_MASK_SWAPS = 24
FLIPS = {"left to right": (-1,), "top to bottom": (-2,), "both ways": (-2, -1)}


@dataclass(frozen=True)
class Contest:
    """A row against its broken copies."""

    win_rate: float
    margin: float
    """The row's own score minus the mean of the copies'."""


def _contests(own: Floats, swapped: Floats, tolerance: float) -> tuple[Floats, Floats]:
    margins = own[:, None] - swapped
    return np.where(np.abs(margins) <= tolerance, 0.5, margins > 0).mean(1), margins.mean(1)


def _donors(rows: Sequence[Row], count: int, random: np.random.Generator) -> Ints:
    """For each row, others of the same held-out set with another image. If the pairing is random, they fit as well."""
    images = np.unique([row.image_sha256 or "" for row in rows], return_inverse=True)[1]
    donors = random.integers(len(rows), size=(len(rows), count))
    while images.any() and (clashes := images[donors] == images[:, None]).any():
        donors[clashes] = random.integers(len(rows), size=clashes.sum())
    return donors


@torch.no_grad()
def text_contests(
    system: System, rows: Sequence[Row], features: CellSource, hardware: Hardware, random: np.random.Generator
) -> dict[str, list[Contest]]:
    """By the likelihood of each row's explanations, given its own `image` and `answer` and given others'."""
    examples = Examples(rows, features, system.vocabularies, system.settings, per_sentence=True)
    donors, scores = _donors(rows, SWAPS, random), []
    for chosen in examples.in_order(96):
        # A row's sentences share its contexts, which cost as much as the sentences do.
        own, first, row_of = np.unique(examples.row_of[chosen], return_index=True, return_inverse=True)
        texts = examples.sentences_at(chosen).to(hardware.device)
        with hardware.autocast():
            reading = system.read(batch := examples.batch(chosen[first]))
            others = donors[own].T
            swapped_images = (system.read(batch._replace(cells=features[examples.images[other]])) for other in others)
            contexts = [system.context(seen, batch.answers)[0] for seen in chain([reading], swapped_images)]
            contexts += [system.context(reading, examples.answers[other].to(hardware.device))[0] for other in others]
            totals = torch.stack([system.decoder.log_likelihood(texts, context[row_of]) for context in contexts], 1)
        per_word = totals / (texts != PAD).sum(1, keepdim=True)
        scores.append(per_word.double().cpu().numpy())
    table, sentences = np.concatenate(scores), np.bincount(examples.row_of)
    contests = {}
    for name, swapped in (("image", table[:, 1 : 1 + SWAPS]), ("answer", table[:, 1 + SWAPS :])):
        by_row = (np.bincount(examples.row_of, values) / sentences for values in _contests(table[:, 0], swapped, 1e-6))
        contests[name] = list(map(Contest, *by_row))
    return contests


def mask_contests(
    rows: Sequence[Row], attention: Floats, masks: Floats, random: np.random.Generator
) -> Mapping[str, list[Contest]]:
    """By the overlap of the model's attention with each row's own `mask`, with others', and with its mirror images."""

    def overlap(candidates: Floats) -> Floats:
        return np.sqrt(attention * candidates).sum((1, 2))

    rivals = {"mask": [masks[donor] for donor in _donors(rows, _MASK_SWAPS, random).T]}
    rivals |= {name: [np.flip(masks, axes)] for name, axes in FLIPS.items()}
    return {
        name: list(map(Contest, *_contests(overlap(masks), np.stack(list(map(overlap, some)), 1), 1e-9)))
        for name, some in rivals.items()
    }
