"""The options of scoring, with their choices and defaults. `--help` shows them, so this imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal, get_args

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.schema import GRID

Subset = Literal["all", "majority", "any"]
Captions = Literal["auto", "full", "explanation"]
Explains = Literal["predicted", "true"]

MAX_GRID = 64


@dataclass(frozen=True, kw_only=True)
class Options:
    """`vqax_tools.evaluate.evaluate` says what each one means."""

    subset: Subset = "all"
    partial: bool = False
    explains: Explains | None = None
    captions: Captions = "auto"
    grid: int = GRID
    resamples: int = 1000
    seed: int = 0
    per_item: bool = False

    def __post_init__(self) -> None:
        require_choice("subset", self.subset, get_args(Subset))
        require_choice("captions", self.captions, get_args(Captions))
        if self.explains is not None:
            require_choice("explains", self.explains, get_args(Explains))
        if not 2 <= self.grid <= MAX_GRID:
            raise VqaxError(f"The grid must have from 2 to {MAX_GRID} cells a side.")
        if self.resamples < 0 or self.seed < 0:
            raise VqaxError("The number of resamples and the seed cannot be negative.")


DEFAULTS = Options()
