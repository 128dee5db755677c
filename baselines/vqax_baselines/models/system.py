"""The parts put together, and what each stage of training minimises."""

from typing import Literal

import torch
from torch import Tensor, nn

from vqax_baselines.examples import Batch, Vocabularies
from vqax_baselines.models.answerer import ActivityAnswerer, QuestionAnswerer, Reading
from vqax_baselines.models.contexts import DecisionContext, ImageContext
from vqax_baselines.models.decoder import Decoder
from vqax_baselines.models.reward import SentenceClassifier, policy_gradient_loss
from vqax_baselines.settings import Settings

Stage = Literal["answer", "classify", "explain"]


class System(nn.Module):
    def __init__(self, channels: int, vocabularies: Vocabularies, settings: Settings) -> None:
        super().__init__()
        self.channels, self.vocabularies, self.settings = channels, vocabularies, settings
        answers, words = len(vocabularies.answers), len(vocabularies.words)
        self.answerer: QuestionAnswerer | ActivityAnswerer | None = None
        if settings.answers and settings.has_questions:
            self.answerer = QuestionAnswerer(channels, len(vocabularies.question_words), answers, settings)
        elif settings.answers:
            self.answerer = ActivityAnswerer(channels, answers, settings)
        self.context = (
            DecisionContext(channels, answers, settings) if self.answerer else ImageContext(channels, settings)
        )
        self.decoder = Decoder(words, settings)
        self.classifier = SentenceClassifier(words, answers, settings) if settings.model == "gve" else None

    def stages(self) -> dict[Stage, int]:
        """Each stage with its number of steps."""
        settings, stages = self.settings, dict[Stage, int]()
        if isinstance(self.answerer, QuestionAnswerer) and settings.answer_steps:
            stages["answer"] = settings.answer_steps
        if self.classifier:
            stages["classify"] = settings.classifier_steps
        stages["explain"] = settings.explain_steps
        return stages

    @property
    def is_joint(self) -> bool:
        return self.answerer is not None and (self.settings.finetune or "answer" not in self.stages())

    def unfreeze(self, stage: Stage) -> list[nn.Parameter]:
        """Freeze all that `stage` does not train, and return the rest."""
        explainer = [self.context, self.decoder, self.answerer if self.is_joint else None]
        self.requires_grad_(False)
        for part in explainer if stage == "explain" else [self.answerer if stage == "answer" else self.classifier]:
            if isinstance(part, nn.Module):
                part.requires_grad_(True)
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def read(self, batch: Batch) -> Reading:
        cells = batch.cells if self.settings.unit_variance else batch.cells * batch.cells[0].numel() ** -0.5
        return self.answerer.read(cells, batch.questions) if self.answerer else Reading(cells, cells, None)

    def forward(self, batch: Batch, stage: Stage) -> Tensor:
        """The loss, as a mean over examples. Words are summed, so that batches of any length weigh fairly."""
        if stage == "classify":
            assert self.classifier
            return nn.functional.cross_entropy(self.classifier(batch.sentences), batch.answers)
        reading, loss = self.read(batch), torch.zeros((), device=batch.cells.device)
        if self.answerer and (stage == "answer" or self.is_joint):  # a frozen answerer's own pointer is skipped
            logits = self.answerer(reading)[0].float()
            total = nn.functional.cross_entropy(
                logits, batch.drawn_answers, ignore_index=logits.shape[1], reduction="sum"
            )
            loss = loss + total / len(logits) * (self.settings.answer_weight if stage == "explain" else 1)
        if stage == "explain":
            context, _ = self.context(reading, batch.answers)
            loss = loss - self.decoder.log_likelihood(batch.sentences, context).mean()
            if self.classifier and self.training:
                length = self.settings.explanation_length
                reward_loss = policy_gradient_loss(self.decoder, self.classifier, context, batch.answers, length)
                loss = loss + self.settings.reward_weight * (
                    reward_loss - reward_loss.detach()
                )  # no value, only gradient
        return loss
