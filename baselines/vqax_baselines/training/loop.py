"""The training loop of a `System`: stages, choosing the best weights on val, and resuming."""

import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vqax_baselines.hardware import Hardware
from vqax_baselines.models.examples import Examples
from vqax_baselines.models.system import Stage, System
from vqax_baselines.settings import Settings
from vqax_baselines.training.batches import TrainingBatches
from vqax_baselines.training.log import LogEntry, Snapshot
from vqax_baselines.training.stepping import Stepper
from vqax_tools.errors import VqaxError
from vqax_tools.io.progress import track

_UNTIMED_STEPS = 2
_VAL_BATCH_SIZE = 64

_Tensors = dict[str, Tensor]


class StageData(NamedTuple):
    train: Examples
    val: Examples | None


def run_stages(
    system: System,
    data: Mapping[Stage, StageData],
    hardware: Hardware,
    start: Snapshot | None = None,
    save: Callable[[Snapshot], None] | None = None,
) -> list[LogEntry]:
    """Train every stage, from `start` if given, and return the log. `save` is called after each evaluation.

    Each stage ends with the weights that did best on its val.
    """
    log = start.log if start else []
    stages = list(system.stages())
    first = stages.index(log[-1].stage) if log else 0  # type: ignore[arg-type]
    for stage in stages[first:]:
        run = _StageRun(system, stage, data[stage], hardware, log)
        if start and stage == stages[first]:
            run.restore(start)
        run.finish(save)
        log = run.log
    system.eval()
    return log


def learning_rate(settings: Settings, step: int, steps: int) -> float:
    """With `decay`, the rate holds for the first half of a stage, and then falls in a straight line.

    >>> [learning_rate(Settings(learning_rate=1.0, decay=True), step, 4) for step in range(4)]
    [1.0, 1.0, 1.0, 0.5]
    """
    if not settings.decay:
        return settings.learning_rate
    share_left = 1 - step / steps
    return settings.learning_rate * min(1, 2 * share_left)


class _StageRun:
    """One stage in progress. Its snapshots name their tensors `model/...`, `best/...` and `adam/INDEX/...`."""

    def __init__(self, system: System, stage: Stage, data: StageData, hardware: Hardware, log: list[LogEntry]) -> None:
        self.log = list(log)
        self._system = system
        self._stage = stage
        self._data = data
        self._hardware = hardware
        self._stepper = Stepper(system, stage, hardware)
        self._best_weights: _Tensors = {}
        self._first_step = 0

    def restore(self, snapshot: Snapshot) -> None:
        self._system.load_state_dict(_below("model/", snapshot.tensors))
        adam = self._stepper.optimizer.state_dict()
        (group,) = adam["param_groups"]
        adam["state"] = {index: _below(f"adam/{index}/", snapshot.tensors) for index in group["params"]}
        self._stepper.optimizer.load_state_dict(adam)
        self._best_weights = _below("best/", snapshot.tensors)
        self._first_step = snapshot.log[-1].step

    def finish(self, save: Callable[[Snapshot], None] | None) -> None:
        settings = self._system.settings
        hardware = self._hardware
        steps = self._system.stages()[self._stage]
        batches = TrainingBatches(self._data.train, settings)
        first_timed_step = min(self._first_step + _UNTIMED_STEPS, steps - 1)
        stopwatch = None
        losses = []  # they stay on the device until an evaluation, so that no step waits for it

        self._system.train()
        for step in track(range(self._first_step, steps), f"Training: {self._stage}", steps - self._first_step):
            if step == first_timed_step:
                hardware.synchronize()
                stopwatch = _Stopwatch(step, time.perf_counter())
            _seed_dropout(settings.seed, step, hardware)
            batch = batches.at(step, hardware.rank, hardware.processes)
            losses.append(self._stepper(batch, learning_rate(settings, step, steps)))

            done = step + 1
            if done % settings.evaluate_every == 0 or done == steps:
                train_loss = float(torch.stack(losses).mean())
                losses = []
                speed = stopwatch.steps_per_second(done) * settings.batch_size if stopwatch else None
                self._evaluate(done, train_loss, speed)
                if save:
                    save(self._snapshot())
                if stopwatch:  # evaluating and saving do not count
                    stopwatch = _Stopwatch(done, time.perf_counter())

        if self._best_weights:
            self._system.load_state_dict(self._best_weights)

    def _evaluate(self, step: int, train_loss: float, speed: float | None) -> None:
        """Add an entry to the log, and remember the weights if they are the best so far."""
        if not math.isfinite(train_loss):
            raise VqaxError(f"The loss became {train_loss} by step {step}. Lower the rate with --set learning_rate=...")
        val_loss = None
        if self._data.val is not None:
            val_loss = self._mean_loss(self._data.val)
            earlier_losses = [entry.val_loss or 0.0 for entry in self.log if entry.stage == self._stage]
            if val_loss < min(earlier_losses, default=math.inf):
                self._best_weights = {name: value.clone() for name, value in self._system.state_dict().items()}
        self.log.append(LogEntry(self._stage, step, train_loss, val_loss, speed))

    @torch.no_grad()
    def _mean_loss(self, examples: Examples) -> float:
        self._system.eval()
        totals = []
        with self._hardware.autocast():
            for chosen in examples.in_order(_VAL_BATCH_SIZE):
                loss = self._system(examples.batch(chosen), self._stage)
                totals.append(float(loss) * len(chosen))
        self._system.train()
        return self._hardware.from_first(sum(totals) / len(examples))  # so that all keep the same weights

    def _snapshot(self) -> Snapshot:
        tensors = _prefixed("model/", self._system.state_dict())
        tensors |= _prefixed("best/", self._best_weights)
        for index, moments in self._stepper.optimizer.state_dict()["state"].items():
            tensors |= _prefixed(f"adam/{index}/", moments)
        return Snapshot(self.log, tensors)


class _Stopwatch(NamedTuple):
    first_step: int
    started_at: float

    def steps_per_second(self, step: int) -> float:
        return (step - self.first_step) / (time.perf_counter() - self.started_at)


def _seed_dropout(seed: int, step: int, hardware: Hardware) -> None:
    """Dropout depends on the step alone, like the batch, so there is no generator state to save."""
    (step_seed,) = np.random.SeedSequence([seed, step, hardware.rank]).generate_state(1).tolist()
    if hardware.device.type == "cpu":
        torch.default_generator.manual_seed(step_seed)  # torch.manual_seed also visits every absent accelerator
    else:
        torch.manual_seed(step_seed)


def _prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> _Tensors:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def _below(prefix: str, tensors: Mapping[str, Tensor]) -> _Tensors:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
