"""The options of scoring, with their choices and defaults. `--help` shows them, so this imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal, get_args

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.schema import GRID

Subset = Literal["all", "majority", "any"]
Correct = Literal["majority", "any"]
Captions = Literal["auto", "full", "explanation"]
Explains = Literal["predicted", "true"]

MAX_GRID = 64


@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    """What a user can say about predictions whose content leaves a doubt. See `vqax_tools.evaluate.evaluate`."""

    captions: Captions = "auto"
    id_column: str | None = None
    answer_column: str | None = None
    explanation_column: str | None = None
    text_column: str | None = None

    def __post_init__(self) -> None:
        require_choice("captions", self.captions, get_args(Captions))


@dataclass(frozen=True, kw_only=True)
class Options:
    """`vqax_tools.evaluate.evaluate` says what each one means."""

    subset: Subset = "all"
    correct: Correct | None = None
    metrics: tuple[str, ...] = ()
    partial: bool = False
    explains: Explains | None = None
    reading: ReadingOptions = ReadingOptions()
    grid: int = GRID
    resamples: int = 1000
    seed: int = 0
    per_item: bool = False

    def __post_init__(self) -> None:
        require_choice("subset", self.subset, get_args(Subset))
        if self.correct is not None:
            require_choice("correct", self.correct, get_args(Correct))
            if self.subset != "all":
                raise VqaxError("--correct adds a row beside that of all items. Leave out --subset.")
        if self.explains is not None:
            require_choice("explains", self.explains, get_args(Explains))
        if not 2 <= self.grid <= MAX_GRID:
            raise VqaxError(f"The grid must have from 2 to {MAX_GRID} cells a side.")
        if self.resamples < 0 or self.seed < 0:
            raise VqaxError("The number of resamples and the seed cannot be negative.")


DEFAULTS = Options()
