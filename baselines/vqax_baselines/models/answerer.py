"""The half of PJ-X that decides: it answers a question or labels the image, and points at why."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from vqax_baselines.models.pointer import Pointer, pool
from vqax_baselines.models.squash import Squash
from vqax_baselines.models.vocabulary import PAD
from vqax_baselines.settings import Settings


class Encoding(NamedTuple):
    """An image and its question, as both the answerer and the explainer see them."""

    cells: Tensor
    """(batch, cells, channels)"""
    joint: Tensor
    """(batch, cells, hidden): each cell times the question. Without a question, the cells themselves."""
    question: Tensor | None
    """(batch, hidden)"""


class QuestionAnswerer(nn.Module):
    def __init__(self, channels: int, words: int, answers: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, settings.embedding)
        self.first = nn.LSTM(settings.embedding, settings.hidden // 2, batch_first=True)
        self.second = nn.LSTM(settings.hidden // 2, settings.hidden // 2, batch_first=True)
        self.project = nn.Linear(channels, settings.hidden)
        self.pointer = Pointer(settings.hidden, settings)
        self.pooled = nn.Linear(channels, settings.hidden)
        self.squash = Squash(settings)
        self.classifier = nn.Linear(settings.hidden, answers)
        for lstm in (self.first, self.second):
            # Open forget gates let the first words reach the end of the question from the start of training.
            _input, forget_bias, _cell, _output = lstm.get_parameter("bias_ih_l0").chunk(4)
            nn.init.constant_(forget_bias, 2.0)

    def encode(self, cells: Tensor, questions: Tensor) -> Encoding:
        length = max(1, questions.shape[1] - 1)  # the last column holds no word, only END or padding
        embedded = self.embedding(questions[:, :length]).tanh()  # (batch, length, embedding)
        first, _ = self.first(embedded)  # (batch, length, hidden / 2)
        second, _ = self.second(first)  # (batch, length, hidden / 2)
        both = torch.cat([first, second], -1)  # (batch, length, hidden)
        word_counts = (questions != PAD).sum(1) - 1  # without END
        question = last_outputs(both, word_counts).to(cells.dtype)  # (batch, hidden)
        joint = self.project(cells) * question[:, None]  # (batch, cells, hidden)
        return Encoding(cells, joint, question)

    def forward(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """The logits of the answers, and the map that the paper calls ans-att."""
        attention = self.pointer(encoding.joint)  # (batch, cells)
        attended = pool(encoding.cells, attention)  # (batch, channels)
        image = self.pooled(attended)  # (batch, hidden)
        fused = self.squash(image * encoding.question)  # (batch, hidden)
        logits = self.classifier(fused)  # (batch, answers)
        return logits, attention


class LabelAnswerer(nn.Module):
    """For datasets without questions, whose answer is a label of the whole image, such as an activity."""

    def __init__(self, channels: int, answers: int, settings: Settings) -> None:
        super().__init__()
        self.pointer = Pointer(channels, settings, squashed=False)
        self.classifier = nn.Linear(channels, answers)

    def encode(self, cells: Tensor, questions: Tensor) -> Encoding:
        return Encoding(cells, joint=cells, question=None)

    def forward(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """The logits of the labels, and the map that the paper calls ans-att."""
        attention = self.pointer(encoding.cells)  # (batch, cells)
        attended = pool(encoding.cells, attention)  # (batch, channels)
        logits = self.classifier(attended)  # (batch, answers)
        return logits, attention


def last_outputs(outputs: Tensor, lengths: Tensor) -> Tensor:
    """An LSTM's output after the first `lengths` tokens of each sentence, so that padding has no effect.

    >>> last_outputs(torch.tensor([[[1], [2], [3]], [[4], [5], [6]]]), lengths=torch.tensor([3, 1])).tolist()
    [[3], [4]]
    """
    sentences = torch.arange(len(outputs), device=outputs.device)
    last = (lengths - 1).clamp(min=0)
    return outputs[sentences, last]
