"""Rows as tensors, and batches of them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vqax_baselines.features.extract import Features
from vqax_baselines.models.vocabulary import PAD, Vocabularies, encode
from vqax_baselines.settings import Settings
from vqax_tools.schema import Row

Indices = NDArray[np.int64]


class Batch(NamedTuple):
    cells: Tensor
    """(batch, cells, channels)"""
    questions: Tensor
    """(batch, length)"""
    answers: Tensor
    """(batch,): the true answers, which are explained."""
    drawn_answers: Tensor
    """(batch,): one annotator's answer for each, which the answerer learns."""
    sentences: Tensor
    """(batch, length)"""


class Examples:
    """One example for each explanation or, without `per_sentence`, for each row.

    `images`, `questions` and `answers` have an entry for each row. `sentences` and `row_of` have one for each example.
    """

    def __init__(
        self,
        rows: Sequence[Row],
        features: Features,
        vocabularies: Vocabularies,
        settings: Settings,
        *,
        per_sentence: bool,
    ) -> None:
        self._features = features
        self._length_multiple = 4 if settings.cuda_graphs else 1  # each shape needs a graph of its own

        if per_sentence:
            sentences = [sentence for row in rows for sentence in row.explanations]
            self.sentences = encode(sentences, vocabularies.words, settings.explanation_length, vocabularies.tokenizer)
            self.row_of = np.repeat(np.arange(len(rows)), [len(row.explanations) for row in rows])
        else:
            self.sentences = encode([""] * len(rows), vocabularies.words, 0)
            self.row_of = np.arange(len(rows))

        self.images = torch.tensor([features.number_of(row) for row in rows])
        questions = [row.question or "" for row in rows]
        self.questions = encode(
            questions, vocabularies.question_words, settings.question_length, vocabularies.tokenizer
        )
        number_of = {answer: number for number, answer in enumerate(vocabularies.answers)}
        answers = [number_of.get(row.answer, len(number_of)) for row in rows]
        self.answers = torch.tensor(answers)

        # The annotators' answers of all rows lie end to end, so that a batch's are drawn in one step.
        votes = []
        vote_counts = []
        for row, answer in zip(rows, answers, strict=True):
            known_votes = [number_of[vote] for vote in row.answers if vote in number_of] or [answer]
            votes += known_votes
            vote_counts.append(len(known_votes))
        self._votes = np.array(votes)
        self._vote_counts = np.array(vote_counts)
        self._vote_starts = np.cumsum(self._vote_counts) - self._vote_counts

    def __len__(self) -> int:
        return len(self.row_of)

    def batch(self, chosen: Indices, draws: Indices | None = None) -> Batch:
        """`draws` are random numbers that pick each example's annotator. Without them, the true answer is taken."""
        rows = self.row_of[chosen]
        cells = self._features[self.images[rows]]
        answers = self.answers[rows]
        drawn_answers = answers
        if draws is not None:
            annotators = draws % self._vote_counts[rows]
            drawn_answers = torch.from_numpy(self._votes[self._vote_starts[rows] + annotators])
        on_host = (self._trim(self.questions[rows]), answers, drawn_answers, self.sentences_at(chosen))
        on_device = [tensor.to(cells.device, non_blocking=True) for tensor in on_host]
        return Batch(cells, *on_device)

    def sentences_at(self, chosen: Indices) -> Tensor:
        return self._trim(self.sentences[chosen])

    def in_order(self, batch_size: int) -> list[Indices]:
        """The indices of all examples, cut into batches."""
        return np.split(np.arange(len(self)), range(batch_size, len(self), batch_size))

    def _trim(self, tokens: Tensor) -> Tensor:
        """Cut off the padding that no sentence of the batch needs."""
        longest = int((tokens != PAD).sum(1).max())
        length = math.ceil(longest / self._length_multiple) * self._length_multiple
        return tokens[:, :length].contiguous()
