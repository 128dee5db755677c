"""One optimiser step, with no wait for the device.

On a GPU, starting the many small kernels of a step can take longer than running them. A CUDA graph records them once
and replays them with one call. It is tied to its tensors' shapes and addresses, so there is one for each shape of
batch, and each new batch is copied into the recorded one.
"""

from collections import Counter
from typing import NamedTuple

import torch
from torch import Tensor, nn

from vqax_baselines.hardware import Hardware
from vqax_baselines.models.examples import Batch
from vqax_baselines.models.system import Stage, System

_EAGER_STEPS_PER_SHAPE = 2  # libraries set themselves up in these, which cannot be recorded

_Shape = tuple[torch.Size, torch.Size]


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    batch: Batch
    loss: Tensor


class Stepper:
    """Trains the parts of `system` that `stage` is for, and freezes the rest."""

    def __init__(self, system: System, stage: Stage, hardware: Hardware) -> None:
        self._stage = stage
        self._hardware = hardware
        self._uses_graphs = (
            system.settings.cuda_graphs
            and hardware.device.type == "cuda"
            and hardware.processes == 1
            and system.classifier is None  # drawing sentences to reward asks the host when to stop
        )
        rate: float | Tensor = system.settings.learning_rate
        if self._uses_graphs:
            rate = torch.tensor(rate, device=hardware.device)  # a plain number would be fixed in the recording
        self.optimizer = torch.optim.Adam(system.unfreeze(stage), rate, fused=True, capturable=self._uses_graphs)

        self._model: nn.Module = system
        if hardware.processes > 1:
            self._model = nn.parallel.DistributedDataParallel(system, gradient_as_bucket_view=True)
        self._steps_by_shape: Counter[_Shape] = Counter()
        self._recordings: dict[_Shape, _Recording] = {}

    def __call__(self, batch: Batch, rate: float) -> Tensor:
        """Take a step at this learning rate, and return the loss before it."""
        (group,) = self.optimizer.param_groups
        if not self._uses_graphs:
            group["lr"] = rate
            return self._step(batch)

        group["lr"].fill_(rate)
        shape = (batch.questions.shape, batch.sentences.shape)
        self._steps_by_shape[shape] += 1
        if self._steps_by_shape[shape] <= _EAGER_STEPS_PER_SHAPE:
            return self._step(batch)
        if shape not in self._recordings:
            self._recordings[shape] = self._record(batch)

        recording = self._recordings[shape]
        for recorded, tensor in zip(recording.batch, batch, strict=True):
            recorded.copy_(tensor)
        recording.graph.replay()
        return recording.loss.clone()

    def _step(self, batch: Batch) -> Tensor:
        with self._hardware.autocast():
            loss = self._model(batch, self._stage)
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()

    def _record(self, batch: Batch) -> _Recording:
        """Record a step without running it. All graphs share one pool of memory, since only one runs at a time."""
        earlier = next(iter(self._recordings.values()), None)
        memory_pool = earlier.graph.pool() if earlier else None
        graph = torch.cuda.CUDAGraph()
        own_batch = Batch(*(tensor.clone() for tensor in batch))
        with torch.cuda.graph(graph, memory_pool):
            loss = self._step(own_batch)
        return _Recording(graph, own_batch, loss)
