"""Scoring each held-out row as it is, and again with another row's image, answer or mask.

If a row's parts belong together, it scores higher as it is. If they were paired at random, the other row's part fits
as well as its own, and it wins half of the time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from vqax_baselines.features.extract import Features
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.examples import Examples, Indices
from vqax_baselines.models.system import System
from vqax_baselines.models.vocabulary import PAD
from vqax_tools.io.masks import Floats
from vqax_tools.schema import Row

FLIPS = {"left to right": (-1,), "top to bottom": (-2,), "both ways": (-2, -1)}
"""The axes of each mirror image of a mask."""

_TEXT_SWAPS = 4
_MASK_SWAPS = 24
_SENTENCES_PER_BATCH = 96
# Scores that are closer than this count as a tie.
_LIKELIHOOD_TOLERANCE = 1e-6
_OVERLAP_TOLERANCE = 1e-9


class Comparison(NamedTuple):
    """How one row scored as it is, compared with one kind of swap."""

    id: str
    split: str
    image: str
    win_rate: float
    """The share of the swaps that scored lower. A tie counts as half."""
    margin: float
    """The row's own score minus the mean of the swaps'."""


def win_rates_and_margins(own: Floats, swapped: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Both are (rows,), like the scores in `own`. `swapped` is (rows, swaps).

    >>> win_rates_and_margins(np.array([5.0]), np.array([[1.0, 3.0, 5.0, 7.0]]), tolerance=0)
    (array([0.625]), array([1.]))
    """
    margins = own[:, None] - swapped
    wins = np.where(np.abs(margins) <= tolerance, 0.5, margins > 0)
    return wins.mean(1), margins.mean(1)


def compare_texts(
    system: System, split: str, rows: Sequence[Row], features: Features, hardware: Hardware, random: np.random.Generator
) -> dict[str, list[Comparison]]:
    """For swaps of the "image" and of the "answer". A row's score is the likelihood of its explanations."""
    examples = Examples(rows, features, system.vocabularies, system.settings, per_sentence=True)
    donors = _draw_donors(rows, _TEXT_SWAPS, random)
    batches = [
        _likelihoods(system, examples, chosen, donors, features, hardware)
        for chosen in examples.in_order(_SENTENCES_PER_BATCH)
    ]
    likelihoods = np.concatenate(batches)  # (sentences, 1 + 2 * swaps)
    own = likelihoods[:, 0]
    swapped = {"image": likelihoods[:, 1 : 1 + _TEXT_SWAPS], "answer": likelihoods[:, 1 + _TEXT_SWAPS :]}

    def mean_by_row(values: Floats) -> Floats:
        return np.bincount(examples.row_of, weights=values) / np.bincount(examples.row_of)

    comparisons = {}
    for name, scores in swapped.items():
        win_rates, margins = win_rates_and_margins(own, scores, _LIKELIHOOD_TOLERANCE)
        comparisons[name] = _comparisons(split, rows, mean_by_row(win_rates), mean_by_row(margins))
    return comparisons


def compare_masks(
    split: str, rows: Sequence[Row], attention: Floats, masks: Floats, random: np.random.Generator
) -> dict[str, list[Comparison]]:
    """For swaps of the "mask", and for each of `FLIPS`. A row's score is the overlap of the attention with its mask.

    `attention` and `masks` are (rows, grid, grid), and each row's sums to 1.
    """

    def overlap(candidates: Floats) -> Floats:
        return np.sqrt(attention * candidates).sum((1, 2))  # the Bhattacharyya coefficient

    donors = _draw_donors(rows, _MASK_SWAPS, random)
    swapped = {"mask": [overlap(masks[donor]) for donor in donors.T]}
    for name, axes in FLIPS.items():
        swapped[name] = [overlap(np.flip(masks, axes))]

    own = overlap(masks)
    comparisons = {}
    for name, scores in swapped.items():
        win_rates, margins = win_rates_and_margins(own, np.stack(scores, 1), _OVERLAP_TOLERANCE)
        comparisons[name] = _comparisons(split, rows, win_rates, margins)
    return comparisons


def _draw_donors(rows: Sequence[Row], swaps: int, random: np.random.Generator) -> Indices:
    """(rows, swaps): for each row, the rows whose parts it gets. They have another image, if there is one."""
    distinct_images, image_of_row = np.unique([row.image_sha256 or "" for row in rows], return_inverse=True)
    donors = random.integers(len(rows), size=(len(rows), swaps))
    if len(distinct_images) == 1:
        return donors
    while True:
        has_same_image = image_of_row[donors] == image_of_row[:, None]
        if not has_same_image.any():
            return donors
        donors[has_same_image] = random.integers(len(rows), size=has_same_image.sum())


@torch.no_grad()
def _likelihoods(
    system: System, examples: Examples, chosen: Indices, donors: Indices, features: Features, hardware: Hardware
) -> Floats:
    """Each chosen sentence's log-likelihood per word: as it is, with each donor's image, and with its answer."""
    # A row's sentences share its contexts, which cost as much as the sentences do. So each row is encoded once.
    rows, first_sentence, place_of_row = np.unique(examples.row_of[chosen], return_index=True, return_inverse=True)
    batch = examples.batch(chosen[first_sentence])
    sentences = examples.sentences_at(chosen).to(hardware.device)  # (sentences, length)

    with hardware.autocast():
        encoding = system.encode(batch)
        own_context, _ = system.context(encoding, batch.answers)  # (rows, 1, hidden)
        contexts = [own_context]
        for donor_rows in donors[rows].T:
            with_other_images = batch._replace(cells=features[examples.images[donor_rows]])
            context, _ = system.context(system.encode(with_other_images), batch.answers)
            contexts.append(context)
        for donor_rows in donors[rows].T:
            context, _ = system.context(encoding, examples.answers[donor_rows].to(hardware.device))
            contexts.append(context)
        totals = [system.decoder.log_likelihood(sentences, context[place_of_row]) for context in contexts]

    per_word = torch.stack(totals, 1) / (sentences != PAD).sum(1, keepdim=True)  # (sentences, 1 + 2 * swaps)
    return per_word.cpu().double().numpy()


def _comparisons(split: str, rows: Sequence[Row], win_rates: Floats, margins: Floats) -> list[Comparison]:
    return [
        Comparison(row.id, split, row.image_sha256 or "", win_rate, margin)
        for row, win_rate, margin in zip(rows, win_rates.tolist(), margins.tolist(), strict=True)
    ]
