"""Everything that decides what a run of one of the paper's systems computes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from vqax_baselines.options import TrainingOptions
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import has_lone_surrogate

_Struct = TypeVar("_Struct", bound=msgspec.Struct)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defaults are the paper's. Checkpoints store these fields by name."""

    model: str = TrainingOptions.model
    has_questions: bool = True
    finetune: bool = False
    """Keep training the answerer along with the explainer. Without questions, training is always joint."""

    backbone: str = "microsoft/resnet-152"
    image_size: int = 448
    embedding: int = 300
    """The width of a word's or an answer's embedding."""
    hidden: int = 2048
    """The width at which the image, the question and the answer are multiplied."""
    pointer: int = 512
    """The width of a pointer's hidden layer."""
    decoder: int = 1024
    """The width of the decoder's second LSTM."""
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
    """Lower the learning rate to zero over the second half of each stage."""
    answer_steps: int = 50_000
    explain_steps: int = 50_000
    classifier_steps: int = 5_000
    answer_weight: float = 1.0
    """Of the answer's loss beside the sentence's, in joint training."""
    reward_weight: float = 20.0
    """Of the class reward beside the sentence's loss, in a system that has one."""
    evaluate_every: int = 1_000
    """The steps between two measurements of the val loss. Progress is saved at each."""
    seed: int = 0
    cuda_graphs: bool = False


_STEP_COUNTS = ("answer_steps", "explain_steps", "classifier_steps")
_MAY_BE_ZERO = ("seed", "answer_steps", "dropout", "reward_weight")

_PAPER_WITHOUT_QUESTIONS = {"learning_rate": 1e-2, "explain_steps": 40_000}

QUICK_BACKBONE = "facebook/dinov2-small"
_QUICK: dict[str, Any] = {
    "backbone": QUICK_BACKBONE,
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
_QUICK_EPOCHS = 12
_QUICK_STEPS = (400, 4_000)  # the fewest and the most


def make_settings(options: TrainingOptions, *, has_questions: bool, row_count: int) -> Settings:
    """The preset for a training set of `row_count` rows, with the user's options applied.

    >>> options = TrainingOptions(max_steps=500, changes={"hidden": "64"})
    >>> settings = make_settings(options, has_questions=True, row_count=2_000)
    >>> settings.hidden, settings.explain_steps, settings.classifier_steps
    (64, 500, 375)
    """
    values: dict[str, Any] = {"model": options.model, "has_questions": has_questions, "seed": options.seed}
    if options.preset == "quick":
        values |= _quick_preset(row_count)
    elif not has_questions:
        values |= _PAPER_WITHOUT_QUESTIONS
    if options.backbone:
        folder = Path(options.backbone)  # it is stored in full, so that `predict` finds it from anywhere
        values["backbone"] = str(folder.resolve()) if folder.is_dir() else options.backbone
    values |= options.changes

    settings = convert_settings(values, Settings)
    _check_ranges(settings)
    if options.max_steps:
        capped = {name: min(getattr(settings, name), options.max_steps) for name in _STEP_COUNTS}
        settings = msgspec.structs.replace(settings, **capped)
    return settings


def convert_settings(values: Mapping[str, Any], shape: type[_Struct]) -> _Struct:
    """Settings of any explainer from their `values`, which may be text as typed after --set."""
    for name, value in values.items():
        if has_lone_surrogate(f"{name}{value}"):
            raise VqaxError(f"Bad setting: {name}={value} is not UTF-8, so a checkpoint cannot hold it. Rename it.")
    try:
        return msgspec.convert(values, shape, strict=False)
    except msgspec.ValidationError as error:
        raise VqaxError(f"Bad setting: {error}. The settings are {', '.join(shape.__struct_fields__)}.") from None


def _quick_preset(row_count: int) -> dict[str, Any]:
    fewest, most = _QUICK_STEPS
    steps = _QUICK_EPOCHS * row_count // _QUICK["batch_size"]
    steps = min(max(steps, fewest), most)
    return {
        **_QUICK,
        "answer_steps": steps,
        "explain_steps": steps,
        "classifier_steps": steps // 2,
        "evaluate_every": steps // 4,
    }


def _check_ranges(settings: Settings) -> None:
    for name, value in msgspec.structs.asdict(settings).items():
        if isinstance(value, bool | str):
            continue
        if name in _MAY_BE_ZERO:
            if not value >= 0:  # written so that NaN fails too
                raise VqaxError(f"Bad setting: {name} must be zero or more.")
        elif not value > 0:
            raise VqaxError(f"Bad setting: {name} must be above zero.")
    if settings.dropout >= 1:
        raise VqaxError("Bad setting: dropout must be below 1.")
    if settings.hidden % 2:
        raise VqaxError("Bad setting: hidden must be even, because two LSTMs share it.")
