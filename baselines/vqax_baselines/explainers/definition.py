"""What `train` and `predict` need to be told about a model. docs/extending.md has an example."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import msgspec

from vqax_baselines.options import Explain, TrainingOptions
from vqax_baselines.settings import convert_settings
from vqax_tools.errors import VqaxError
from vqax_tools.schema import DatasetInfo, Row

if TYPE_CHECKING:  # the command line imports this file for --help
    import numpy as np
    from numpy.typing import NDArray
    from torch import Tensor

    from vqax_baselines.checkpoint import Checkpoint, Recipe
    from vqax_baselines.features.photos import Photos
    from vqax_baselines.hardware import Hardware
    from vqax_baselines.training.log import LogEntry
    from vqax_baselines.training.rows import TrainingRows
    from vqax_baselines.training.run_folder import RunFolder
    from vqax_tools.release.read import Release

AttentionMap: TypeAlias = "NDArray[np.float32]"
"""(rows, columns) of weights that are not negative, on a grid of any size over the whole image."""


class Output(NamedTuple):
    """What an explainer makes of one row. What it does not give is None."""

    answer: str | None
    explanation: str
    answer_map: AttentionMap | None = None
    explanation_map: AttentionMap | None = None


@dataclass(frozen=True, kw_only=True)
class PredictionJob:
    """All that `Explainer.predict` is given."""

    checkpoint: Checkpoint
    """What `fit` returned, as it was saved."""
    rows: Sequence[Row]
    """They have no explanations, and no answers unless `explain` is "true"."""
    photos: Photos
    explain: Explain
    beam: int
    backbone: str | None
    """Where the pretrained model is now, if it has moved since training."""
    hardware: Hardware


class Configuration(NamedTuple):
    """All that decides what `fit` computes, besides the rows. A run is resumed only with the same."""

    settings: msgspec.Struct
    """It must have the fields of `BasicSettings`."""
    backbone_digest: str | None = None
    """Of the pretrained weights that the model builds on, if any."""


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    """All that `Explainer.fit` is given."""

    recipe: Recipe
    """The dataset, the split and the settings."""
    train: TrainingRows
    val: TrainingRows
    """For choosing the best weights. It may be empty."""
    photos: Photos
    release: Release
    """For an explainer that also learns from other rows, such as a pool's."""
    run: RunFolder
    """Where a long training saves its progress, and finds it again."""
    hardware: Hardware


@dataclass(frozen=True, kw_only=True)
class Fitted:
    """What `fit` has learnt. `train` saves it."""

    state: Mapping[str, Any] = field(default_factory=dict)
    """Whatever JSON can hold, such as vocabularies, under names other than the fields of `Recipe`."""
    tensors: Mapping[str, Tensor] = field(default_factory=dict)
    log: Sequence[LogEntry] = ()
    notes: Sequence[str] = ()


class BasicSettings(msgspec.Struct, forbid_unknown_fields=True):
    """The settings that every explainer has."""

    model: str
    has_questions: bool
    seed: int


def _basic_configuration(options: TrainingOptions, info: DatasetInfo, row_count: int) -> Configuration:
    if options.backbone or options.max_steps or options.preset != TrainingOptions.preset:
        raise VqaxError(f"{options.model} has no use for --backbone, --max-steps or --preset. Leave them out.")
    values = {"model": options.model, "has_questions": info.has_questions, "seed": options.seed, **options.changes}
    return Configuration(convert_settings(values, BasicSettings))


def _learn_nothing(job: TrainingJob) -> Fitted:
    return Fitted()


@dataclass(frozen=True, kw_only=True)
class Explainer:
    """Rows and photos in; answers, explanations and perhaps maps out. Its functions import what is heavy."""

    summary: str
    """A few words for --help."""
    predict: Callable[[PredictionJob], Iterable[Output]]
    """One output for each row, in order."""
    fit: Callable[[TrainingJob], Fitted] = _learn_nothing
    configure: Callable[[TrainingOptions, DatasetInfo, int], Configuration] = _basic_configuration
    """Turns the user's options into settings, for a dataset with so many rows to learn from."""

    gives_answers: bool = True
    """One that gives none needs no question either."""
    learns_descriptions: bool = False
    """Whether `fit` is given each row's descriptions in place of its explanations."""
    in_paper: bool = False
    """Whether `baselines` trains it for the paper's tables."""
    question_variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Its further lines in those tables, for datasets with questions: each one's name and changes of settings."""
