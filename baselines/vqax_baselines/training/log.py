"""The record of a training, and its state at one moment."""

from typing import NamedTuple

import msgspec
from torch import Tensor


class LogEntry(msgspec.Struct):
    """One line of log.jsonl, written at each evaluation."""

    stage: str
    step: int
    """The steps of this stage so far."""
    train_loss: float
    """The mean since the last entry."""
    val_loss: float | None
    examples_per_second: float | None
    """None during the first steps, which are slower."""


class Snapshot(NamedTuple):
    """Training as it stood at the last entry of `log`."""

    log: list[LogEntry]
    tensors: dict[str, Tensor]
