"""The batches of training. Each depends on the seed and the step alone, so that a run can resume."""

import math
from functools import lru_cache

import numpy as np

from vqax_baselines.models.examples import Batch, Examples, Indices
from vqax_baselines.models.vocabulary import PAD
from vqax_baselines.settings import Settings


class TrainingBatches:
    def __init__(self, examples: Examples, settings: Settings) -> None:
        self._examples = examples
        self._settings = settings
        self._batches_per_epoch = math.ceil(len(examples) / settings.batch_size)
        self._epoch = lru_cache(maxsize=1)(self._shuffle)

    def at(self, step: int, rank: int = 0, processes: int = 1) -> Batch:
        """One process's share of the batch of `step`."""
        epoch, number = divmod(step, self._batches_per_epoch)
        chosen = self._epoch(epoch)[number]
        random = np.random.default_rng([self._settings.seed, step, 1])  # the 1 sets this apart from an epoch's seed
        annotator_draws = random.integers(2**30, size=len(chosen))
        return self._examples.batch(chosen[rank::processes], annotator_draws[rank::processes])

    def _shuffle(self, epoch: int) -> Indices:
        """(batches, batch size): the examples of each batch of an epoch.

        The examples are shuffled, and the first are repeated to fill the last batch. Each stretch of `length_pool`
        batches is then sorted by length, so that a batch needs little padding. Last, the batches are shuffled.
        """
        batch_size = self._settings.batch_size
        random = np.random.default_rng([self._settings.seed, epoch])
        order = np.resize(random.permutation(len(self._examples)), self._batches_per_epoch * batch_size)

        lengths = (self._examples.sentences != PAD).sum(1).numpy()[order]
        stretches = np.arange(len(order)) // (batch_size * self._settings.length_pool)
        by_stretch_then_length = order[np.lexsort((lengths, stretches))]
        return random.permutation(by_stretch_then_length.reshape(-1, batch_size))
