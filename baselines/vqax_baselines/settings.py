"""Everything that decides what a run computes."""

from typing import Any, Literal, get_args

import msgspec

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.schema import Dataset

Model = Literal["pjx", "pjx-descriptions", "pjx-no-attention", "captioner", "gve"]
Preset = Literal["quick", "paper"]
MODELS: tuple[Model, ...] = get_args(Model)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are the paper's."""

    model: Model = "pjx"
    has_questions: bool = True
    finetune: bool = False
    """Keep training the VQA answerer along with the explainer. For activities, training is always joint."""

    backbone: str = "microsoft/resnet-152"
    image_size: int = 448
    embedding: int = 300
    hidden: int = 2048
    pointer: int = 512
    decoder: int = 1024
    dropout: float = 0.3
    unit_variance: bool = False
    """Normalise to a mean square of 1, not a sum of squares of 1. It is the same model, and learns in fewer steps."""

    max_answers: int = 3000
    max_words: int = 10_000
    question_length: int = 15
    explanation_length: int = 36

    batch_size: int = 64
    length_pool: int = 32
    """Sentences are sorted by length within this many batches, so that batches need little padding."""
    learning_rate: float = 7e-4
    decay: bool = False
    answer_steps: int = 50_000
    explain_steps: int = 50_000
    classifier_steps: int = 5_000
    answer_weight: float = 1.0
    """Of the answer's loss beside the sentence's, in joint training."""
    reward_weight: float = 20.0
    evaluate_every: int = 1_000
    seed: int = 0
    cuda_graphs: bool = False

    @property
    def learns_descriptions(self) -> bool:
        return self.model in ("pjx-descriptions", "gve")

    @property
    def answers(self) -> bool:
        return self.model != "captioner"


_QUICK = {
    "backbone": "facebook/dinov2-small",
    "image_size": 126,
    "embedding": 64,
    "hidden": 128,
    "pointer": 64,
    "decoder": 128,
    "dropout": 0.1,
    "unit_variance": True,
    "batch_size": 32,
    "length_pool": 1,
    "learning_rate": 3e-3,
    "decay": True,
    "answer_weight": 6.0,
    "reward_weight": 2.0,
}
_QUICK_EPOCHS, _QUICK_STEPS = 12, (400, 4_000)


def make_settings(preset: Preset, dataset: Dataset, rows: int, **changes: Any) -> Settings:
    """A preset for a training set of `rows`, with `changes` applied. Values may be text, as typed."""
    require_choice("preset", preset, get_args(Preset))
    values: dict[str, Any] = {"has_questions": dataset == "vqa-x"}
    if preset == "quick":
        steps = min(max(_QUICK_EPOCHS * rows // 32, _QUICK_STEPS[0]), _QUICK_STEPS[1])
        values |= _QUICK | {"answer_steps": steps, "explain_steps": steps, "classifier_steps": steps // 2}
        values["evaluate_every"] = steps // 4
    elif dataset == "act-x":
        values |= {"learning_rate": 1e-2, "explain_steps": 40_000}
    try:
        settings = msgspec.convert(values | changes, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise VqaxError(f"Bad setting: {error}. The settings are {', '.join(Settings.__struct_fields__)}.") from None
    for name, value in msgspec.structs.asdict(settings).items():
        may_be_zero = name in ("seed", "answer_steps", "dropout", "reward_weight")
        if type(value) in (int, float) and not (value >= 0 if may_be_zero else value > 0):
            raise VqaxError(f"Bad setting: {name} must be {'zero or more' if may_be_zero else 'above zero'}.")
    if settings.dropout >= 1 or settings.hidden % 2:
        raise VqaxError("Bad setting: dropout must be below 1, and hidden must be even.")
    return settings
