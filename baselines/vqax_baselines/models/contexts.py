"""What the decoder is told about the image and the decision. This is where the paper's systems differ."""

import torch
from torch import Tensor, nn

from vqax_baselines.models.answerer import Reading
from vqax_baselines.models.pointer import Pointer, pool
from vqax_baselines.settings import Settings


class DecisionContext(nn.Module):
    """One vector: pooled cells * question * answer. Without attention the pool is the mean; GVE has no question."""

    def __init__(self, channels: int, answers: int, settings: Settings) -> None:
        super().__init__()
        hidden = settings.hidden
        self.answer = nn.Sequential(
            nn.Embedding(answers + 1, settings.embedding), nn.Tanh(), nn.Linear(settings.embedding, hidden)
        )
        self.pooled = nn.Linear(channels, hidden)
        self.question = nn.Linear(hidden, hidden) if settings.has_questions and settings.model != "gve" else None
        self.attends = settings.model in ("pjx", "pjx-descriptions")
        if self.attends:
            self.project = nn.Linear(hidden if settings.has_questions else channels, hidden)
            self.pointer = Pointer(hidden, settings)
        if settings.unit_variance:  # factors that start near 1 let each of the others learn from the first step
            for layer in filter(None, (self.answer[-1], self.question)):
                nn.init.ones_(layer.get_parameter("bias"))

    def forward(self, reading: Reading, answers: Tensor) -> tuple[Tensor, Tensor | None]:
        """The context, as (batch, 1, hidden), and exp-att."""
        answer = self.answer(answers)
        attention = self.pointer(self.project(reading.joint) * answer[:, None]) if self.attends else None
        context = self.pooled(reading.cells.mean(1) if attention is None else pool(reading.cells, attention)) * answer
        if self.question:
            context = context * self.question(reading.question)
        return context[:, None], attention


class ImageContext(nn.Module):
    """The captioner's: one vector per cell, among which the decoder chooses anew for every word."""

    def __init__(self, channels: int, settings: Settings) -> None:
        super().__init__()
        self.project = nn.Linear(channels, settings.hidden)

    def forward(self, reading: Reading, answers: Tensor) -> tuple[Tensor, None]:
        return self.project(reading.cells), None


def attend(outputs: Tensor, context: Tensor) -> Tensor:
    if context.shape[1] == 1:
        return context
    return torch.nn.functional.scaled_dot_product_attention(outputs.to(context.dtype), context, context)
