"""The half of PJ-X that decides: it answers a question or names an activity, and points at why."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from vqax_baselines.models.pointer import Pointer, pool
from vqax_baselines.models.squash import Squash
from vqax_baselines.settings import Settings
from vqax_baselines.vocabulary import PAD


class Reading(NamedTuple):
    """An image seen in the light of a question. Without one, `joint` is the cells themselves."""

    cells: Tensor
    joint: Tensor
    question: Tensor | None


def last_outputs(outputs: Tensor, tokens: Tensor, *, skip_end: bool = True) -> Tensor:
    """An LSTM's output at each sentence's last word. What it made of the padding after that is never seen."""
    last = ((tokens != PAD).sum(1) - 1 - int(skip_end)).clamp(min=0)
    return outputs[torch.arange(len(tokens), device=tokens.device), last]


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
        for reader in (self.first, self.second):  # open forget gates let early words reach the end from the start
            nn.init.constant_(reader.get_parameter("bias_ih_l0").chunk(4)[1], 2.0)

    def read(self, cells: Tensor, questions: Tensor) -> Reading:
        first, _ = self.first(self.embedding(questions[:, : max(1, questions.shape[1] - 1)]).tanh())
        second, _ = self.second(first)
        question = last_outputs(torch.cat([first, second], -1), questions).to(cells.dtype)
        return Reading(cells, self.project(cells) * question[:, None], question)

    def forward(self, reading: Reading) -> tuple[Tensor, Tensor]:
        """Answer logits, and ans-att."""
        attention = self.pointer(reading.joint)
        return self.classifier(self.squash(self.pooled(pool(reading.cells, attention)) * reading.question)), attention


class ActivityAnswerer(nn.Module):
    def __init__(self, channels: int, answers: int, settings: Settings) -> None:
        super().__init__()
        self.pointer = Pointer(channels, settings, squashed=False)
        self.classifier = nn.Linear(channels, answers)

    def read(self, cells: Tensor, questions: Tensor) -> Reading:
        return Reading(cells, cells, None)

    def forward(self, reading: Reading) -> tuple[Tensor, Tensor]:
        attention = self.pointer(reading.cells)
        return self.classifier(pool(reading.cells, attention)), attention
