"""The parts put together, and what each stage of training minimises."""

from typing import Literal

from torch import Tensor, nn

from vqax_baselines.models.answerer import Encoding, LabelAnswerer, QuestionAnswerer
from vqax_baselines.models.contexts import DecisionContext, ImageContext
from vqax_baselines.models.decoder import Decoder
from vqax_baselines.models.design import Design
from vqax_baselines.models.examples import Batch
from vqax_baselines.models.reward import SentenceClassifier, policy_gradient_loss
from vqax_baselines.models.vocabulary import Vocabularies
from vqax_baselines.settings import Settings

Stage = Literal["answer", "classify", "explain"]
"""Pre-training the answerer; training the classifier that gives rewards; training the explainer."""


class System(nn.Module):
    """An answerer, then a context made of the image and the answer, then a decoder that writes the explanation.

    The attributes' names are the keys of checkpoints, and their order decides which random weights a seed gives.
    """

    def __init__(self, channels: int, vocabularies: Vocabularies, settings: Settings, design: Design) -> None:
        super().__init__()
        self.vocabularies = vocabularies
        self.settings = settings
        answers = len(vocabularies.answers)
        words = len(vocabularies.words)

        self.answerer: QuestionAnswerer | LabelAnswerer | None
        if not design.answers:
            self.answerer = None
        elif settings.has_questions:
            self.answerer = QuestionAnswerer(channels, len(vocabularies.question_words), answers, settings)
        else:
            self.answerer = LabelAnswerer(channels, answers, settings)

        self.context: DecisionContext | ImageContext
        if design.answers:
            self.context = DecisionContext(channels, answers, settings, design)
        else:
            self.context = ImageContext(channels, settings)

        self.decoder = Decoder(words, settings)
        self.classifier = SentenceClassifier(words, answers, settings) if design.class_reward else None
        self._pretrains_answerer = pretrains_answerer(settings, design)

    def stages(self) -> dict[Stage, int]:
        """The stages of its training in order, each with its number of steps."""
        stages: dict[Stage, int] = {}
        if self._pretrains_answerer:
            stages["answer"] = self.settings.answer_steps
        if self.classifier is not None:
            stages["classify"] = self.settings.classifier_steps
        stages["explain"] = self.settings.explain_steps
        return stages

    @property
    def is_joint(self) -> bool:
        """Whether the answerer is trained along with the explainer."""
        if self.answerer is None:
            return False
        return self.settings.finetune or not self._pretrains_answerer

    def unfreeze(self, stage: Stage) -> list[nn.Parameter]:
        """Freeze all that `stage` does not train, and return the rest."""
        self.requires_grad_(False)
        if self.answerer is not None and self._trains_answerer(stage):
            self.answerer.requires_grad_(True)
        if self.classifier is not None and stage == "classify":
            self.classifier.requires_grad_(True)
        if stage == "explain":
            self.context.requires_grad_(True)
            self.decoder.requires_grad_(True)
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def encode(self, batch: Batch) -> Encoding:
        cells = batch.cells  # (batch, cells, channels), and each image has a mean square of 1
        if not self.settings.unit_variance:
            cells = cells * cells[0].numel() ** -0.5  # a sum of squares of 1, as in the paper
        if self.answerer is None:
            return Encoding(cells, joint=cells, question=None)
        return self.answerer.encode(cells, batch.questions)

    def forward(self, batch: Batch, stage: Stage) -> Tensor:
        """The loss, as a mean over examples. Words are summed, so that batches of any length weigh fairly."""
        if stage == "classify":
            assert self.classifier is not None
            return nn.functional.cross_entropy(self.classifier(batch.sentences), batch.answers)
        encoding = self.encode(batch)
        if stage == "answer":
            return self._answer_loss(encoding, batch)
        if self.is_joint:
            answer_loss = self._answer_loss(encoding, batch) * self.settings.answer_weight
            return answer_loss + self._explanation_loss(encoding, batch)
        return self._explanation_loss(encoding, batch)

    def _trains_answerer(self, stage: Stage) -> bool:
        return stage == "answer" or (stage == "explain" and self.is_joint)

    def _answer_loss(self, encoding: Encoding, batch: Batch) -> Tensor:
        assert self.answerer is not None
        logits, _ = self.answerer(encoding)  # (batch, answers)
        rare_answer = logits.shape[1]  # it has no logit, and adds nothing to the loss
        total = nn.functional.cross_entropy(
            logits.float(), batch.drawn_answers, ignore_index=rare_answer, reduction="sum"
        )
        return total / len(logits)

    def _explanation_loss(self, encoding: Encoding, batch: Batch) -> Tensor:
        context, _ = self.context(encoding, batch.answers)
        loss = -self.decoder.log_likelihood(batch.sentences, context).mean()
        if self.classifier is None or not self.training:
            return loss
        length = self.settings.explanation_length
        reward_loss = policy_gradient_loss(self.decoder, self.classifier, context, batch.answers, length)
        gradient_only = reward_loss - reward_loss.detach()  # its value is 0, so the logged loss stays comparable
        return loss + self.settings.reward_weight * gradient_only


def pretrains_answerer(settings: Settings, design: Design) -> bool:
    """Whether the answerer has a stage of its own. Only one that reads questions can."""
    return design.answers and settings.has_questions and settings.answer_steps > 0
