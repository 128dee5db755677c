"""What the decoder is told about the image and the decision. This is where the paper's systems differ."""

from torch import Tensor, nn

from vqax_baselines.models.answerer import Encoding
from vqax_baselines.models.design import Design
from vqax_baselines.models.pointer import Pointer, pool
from vqax_baselines.settings import Settings


class DecisionContext(nn.Module):
    """One vector for each example: the pooled cells times the answer times the question."""

    def __init__(self, channels: int, answers: int, settings: Settings, design: Design) -> None:
        super().__init__()
        hidden = settings.hidden
        self.answer = nn.Sequential(
            nn.Embedding(answers + 1, settings.embedding),  # the last one stands for all rare answers
            nn.Tanh(),
            nn.Linear(settings.embedding, hidden),
        )
        self.pooled = nn.Linear(channels, hidden)
        self.question = None
        if settings.has_questions and design.explainer_reads_question:
            self.question = nn.Linear(hidden, hidden)
        self.points = design.explainer_points
        if self.points:
            self.project = nn.Linear(hidden if settings.has_questions else channels, hidden)
            self.pointer = Pointer(hidden, settings)
        if settings.unit_variance:
            # Factors that start near 1 let each of the others learn from the first step.
            nn.init.ones_(self.answer[-1].get_parameter("bias"))
            if self.question is not None:
                nn.init.ones_(self.question.bias)

    def forward(self, encoding: Encoding, answers: Tensor) -> tuple[Tensor, Tensor | None]:
        """The context, as (batch, 1, hidden), and the map that the paper calls exp-att, if there is one."""
        answer = self.answer(answers)  # (batch, hidden)
        if self.points:
            answered = self.project(encoding.joint) * answer[:, None]  # (batch, cells, hidden)
            attention = self.pointer(answered)  # (batch, cells)
            image = pool(encoding.cells, attention)  # (batch, channels)
        else:
            attention = None
            image = encoding.cells.mean(1)  # (batch, channels)
        context = self.pooled(image) * answer  # (batch, hidden)
        if self.question is not None:
            context = context * self.question(encoding.question)
        return context[:, None], attention


class ImageContext(nn.Module):
    """One vector for each cell, among which the decoder chooses anew for every word. It ignores the answer."""

    def __init__(self, channels: int, settings: Settings) -> None:
        super().__init__()
        self.project = nn.Linear(channels, settings.hidden)

    def forward(self, encoding: Encoding, answers: Tensor) -> tuple[Tensor, None]:
        """The context, as (batch, cells, hidden), and no map."""
        return self.project(encoding.cells), None
