"""The training loop: stages, choosing the best weights on val, and resuming."""

import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from vqax_baselines.examples import Examples
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.system import Stage, System
from vqax_baselines.stepping import Stepper
from vqax_tools.errors import VqaxError
from vqax_tools.io.progress import track

_WARM_UP_STEPS = 2


class LogEntry(msgspec.Struct):
    stage: Stage
    step: int
    train_loss: float
    val_loss: float | None
    examples_per_second: float | None


class StageData(NamedTuple):
    train: Examples
    val: Examples | None


class Snapshot(NamedTuple):
    """Training as it stood at the last entry of `log`. Tensors are named `model/`, `best/` and `adam/<index>/`."""

    log: list[LogEntry]
    tensors: dict[str, Tensor]

    def part(self, prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): value for name, value in self.tensors.items() if name.startswith(prefix)}


def fit(
    system: System,
    data: Mapping[Stage, StageData],
    hardware: Hardware,
    start: Snapshot | None = None,
    save: Callable[[Snapshot], None] | None = None,
) -> list[LogEntry]:
    """Train every stage, from `start` if given. Each stage ends with the weights that did best on its val."""
    log = list(start.log) if start else []
    stages = list(system.stages())
    for stage in stages[stages.index(log[-1].stage) if log else 0 :]:
        _fit_stage(system, stage, data[stage], hardware, log, start, save)
        start = None
    system.eval()
    return log


def _fit_stage(
    system: System,
    stage: Stage,
    data: StageData,
    hardware: Hardware,
    log: list[LogEntry],
    start: Snapshot | None,
    save: Callable[[Snapshot], None] | None,
) -> None:
    settings, steps = system.settings, system.stages()[stage]
    stepper, best, done = Stepper(system, stage, hardware), {}, 0
    if start:
        system.load_state_dict(start.part("model/"))
        state = stepper.optimizer.state_dict()
        state["state"] = {index: start.part(f"adam/{index}/") for index in state["param_groups"][0]["params"]}
        stepper.optimizer.load_state_dict(state)
        best, done = start.part("best/"), start.log[-1].step

    losses: list[Tensor] = []
    warm = done + min(_WARM_UP_STEPS, steps - done - 1)
    timed_from, clock = done, time.perf_counter()
    system.train()
    for step in track(range(done, steps), f"Training: {stage}", steps - done):
        if step == warm:
            hardware.synchronize()
            timed_from, clock = step, time.perf_counter()
        # Dropout depends on the step alone, like the batch, so there is no generator state to save.
        _seed(hardware, int(np.random.SeedSequence([settings.seed, step, hardware.rank]).generate_state(1)[0]))
        rate = settings.learning_rate * (min(1, 2 * (1 - step / steps)) if settings.decay else 1)
        losses.append(stepper(data.train.training_batch(step, hardware.rank, hardware.processes), rate))
        if (step + 1) % settings.evaluate_every and step + 1 < steps:
            continue

        train_loss, losses = float(torch.stack(losses).mean()), []
        timed = (step + 1 - timed_from) * settings.batch_size
        speed = timed / (time.perf_counter() - clock) if step >= warm else None
        if not math.isfinite(train_loss):
            raise VqaxError(f"The loss became {train_loss} by step {step + 1}. Lower it with --set learning_rate=...")
        val_loss = _mean_loss(system, stage, data.val, hardware) if data.val else None
        if val_loss is not None and all(val_loss < (e.val_loss or 0) for e in log if e.stage == stage):
            best = {name: value.clone() for name, value in system.state_dict().items()}
        log.append(LogEntry(stage, step + 1, train_loss, val_loss, speed))
        if save:
            parts = {"model": system.state_dict(), "best": best}
            parts |= {f"adam/{index}": values for index, values in stepper.optimizer.state_dict()["state"].items()}
            save(Snapshot(log, {f"{part}/{k}": v for part, values in parts.items() for k, v in values.items()}))
        timed_from, clock = step + 1, time.perf_counter()
    if best:
        system.load_state_dict(best)


def _seed(hardware: Hardware, seed: int) -> None:
    if hardware.device.type == "cpu":
        torch.default_generator.manual_seed(seed)  # torch.manual_seed also visits every absent accelerator
    else:
        torch.manual_seed(seed)


@torch.no_grad()
def _mean_loss(system: System, stage: Stage, examples: Examples, hardware: Hardware) -> float:
    system.eval()
    with hardware.autocast():
        total = sum(float(system(examples.batch(chosen), stage)) * len(chosen) for chosen in examples.in_order(64))
    system.train()
    return float(hardware.from_first(total / len(examples)))
