"""What a user chooses about training, as one object. The command line takes its defaults from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.io.files import PathLike

Preset = Literal["quick", "paper"]
Explain = Literal["predicted", "true"]
"""Which answer a model explains: its own, or the row's."""


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """`vqax_baselines.train.train` documents each field."""

    model: str = "pjx"
    preset: Preset = "quick"
    backbone: str | None = None
    max_steps: int | None = None
    seed: int = 0
    photos: Sequence[PathLike] = ()
    device: str | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_choice("preset", self.preset, get_args(Preset))
        if self.max_steps is not None and self.max_steps < 0:
            raise VqaxError(f"max_steps is {self.max_steps}. Give a number above zero, or leave it out.")
