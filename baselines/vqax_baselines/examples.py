"""Rows as tensors, and the batches that training draws from them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
import torch
from torch import Tensor

from vqax_baselines.settings import Settings
from vqax_baselines.vocabulary import PAD, encode, most_common, word_list
from vqax_tools.metrics.ragged import Ints
from vqax_tools.schema import Row


class Vocabularies(msgspec.Struct, frozen=True):
    question_words: list[str]
    words: list[str]
    answers: list[str]
    """An answer that is not among these gets the next number, which can be explained but is never predicted."""

    @classmethod
    def of(cls, answered: Sequence[Row], explained: Sequence[Row], settings: Settings) -> "Vocabularies":
        return cls(
            word_list((row.question or "" for row in answered), 2 * settings.max_words),
            word_list((text for row in explained for text in sentences_of(row, settings)), settings.max_words),
            most_common((row.answer for row in answered), settings.max_answers),
        )


class Batch(NamedTuple):
    cells: Tensor
    questions: Tensor
    answers: Tensor
    """The true answers, which are explained."""
    drawn_answers: Tensor
    """One annotator's answer for each, which the answerer learns."""
    sentences: Tensor


class CellSource(Protocol):
    number: dict[str, int]

    def __getitem__(self, numbers: Tensor) -> Tensor: ...


def sentences_of(row: Row, settings: Settings) -> list[str]:
    return row.descriptions if settings.learns_descriptions else row.explanations


class Examples:
    """One example per sentence or, without `per_sentence`, per row."""

    def __init__(
        self,
        rows: Sequence[Row],
        features: CellSource,
        vocabularies: Vocabularies,
        settings: Settings,
        *,
        per_sentence: bool,
    ) -> None:
        self._features, self._settings = features, settings
        texts = [sentences_of(row, settings) if per_sentence else [""] for row in rows]
        self.row_of = np.repeat(np.arange(len(rows)), list(map(len, texts)))
        length = settings.explanation_length if per_sentence else 0
        self.sentences = encode([text for some in texts for text in some], vocabularies.words, length)
        self.images = torch.tensor([features.number[row.image_sha256 or ""] for row in rows])
        self.questions = encode([r.question or "" for r in rows], vocabularies.question_words, settings.question_length)
        numbers, other = {answer: n for n, answer in enumerate(vocabularies.answers)}, len(vocabularies.answers)
        self.answers = torch.tensor([numbers.get(row.answer, other) for row in rows])
        given = [[numbers[a] for a in row.answers if a in numbers] or [numbers.get(row.answer, other)] for row in rows]
        self._given = np.array([answer for answers in given for answer in answers])
        self._given_counts = np.array(list(map(len, given)))
        self._given_starts = np.cumsum(self._given_counts) - self._given_counts
        self._epoch = lru_cache(maxsize=1)(self._shuffle)

    def __len__(self) -> int:
        return len(self.row_of)

    def batch(self, chosen: Ints, draws: Ints | None = None) -> Batch:
        """`draws` picks each example's annotator. Without it, the answerer is held to the majority."""
        rows = self.row_of[chosen]
        cells, drawn = self._features[self.images[rows]], self.answers[rows]
        if draws is not None:
            drawn = torch.from_numpy(self._given[self._given_starts[rows] + draws % self._given_counts[rows]])
        on_host = (self._trim(self.questions[rows]), self.answers[rows], drawn, self.sentences_at(chosen))
        return Batch(cells, *(tensor.to(cells.device, non_blocking=True) for tensor in on_host))

    def sentences_at(self, chosen: Ints) -> Tensor:
        return self._trim(self.sentences[chosen])

    def training_batch(self, step: int, rank: int = 0, processes: int = 1) -> Batch:
        """This process's share of a batch that depends on the seed and the step alone, so that runs can resume."""
        size = self._settings.batch_size
        epoch, number = divmod(step, -(-len(self) // size))
        draws = np.random.default_rng([self._settings.seed, step, 1]).integers(1 << 30, size=size)
        return self.batch(self._epoch(epoch)[number][rank::processes], draws[rank::processes])

    def in_order(self, size: int = 128) -> list[Ints]:
        return np.split(np.arange(len(self)), range(size, len(self), size))

    def _shuffle(self, epoch: int) -> Ints:
        random, size = np.random.default_rng([self._settings.seed, epoch]), self._settings.batch_size
        order = np.resize(random.permutation(len(self)), -(-len(self) // size) * size)
        lengths = (self.sentences != PAD).sum(1).numpy()[order]
        pools = np.arange(len(order)) // (size * self._settings.length_pool)
        return random.permutation(order[np.lexsort((lengths, pools))].reshape(-1, size))

    def _trim(self, tokens: Tensor) -> Tensor:
        longest = int((tokens != PAD).sum(1).max())
        step = 4 if self._settings.cuda_graphs else 1  # each shape needs a graph of its own
        return tokens[:, : -(-longest // step) * step].contiguous()
