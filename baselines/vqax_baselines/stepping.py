"""One optimiser step, with no wait for the device."""

from typing import Any

import torch
from torch import Tensor, nn

from vqax_baselines.examples import Batch
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.system import Stage, System

_EAGER_STEPS_PER_SHAPE = 2


class Stepper:
    def __init__(self, system: System, stage: Stage, hardware: Hardware) -> None:
        self._stage, self._hardware = stage, hardware
        on_cuda = hardware.device.type == "cuda"
        # Sampling for GVE's reward asks the host when to stop, which a graph cannot do.
        self._graphed = system.settings.cuda_graphs and on_cuda and hardware.processes == 1 and not system.classifier
        rate = system.settings.learning_rate
        self.optimizer = torch.optim.Adam(
            system.unfreeze(stage),
            torch.tensor(rate, device=hardware.device) if self._graphed else rate,
            fused=True,
            capturable=self._graphed,
        )
        self._model: nn.Module = system
        if hardware.processes > 1:
            self._model = nn.parallel.DistributedDataParallel(system, gradient_as_bucket_view=True)
        self._seen: dict[Any, int] = {}
        self._graphs: dict[Any, tuple[torch.cuda.CUDAGraph, Batch, Tensor]] = {}

    def __call__(self, batch: Batch, rate: float) -> Tensor:
        group = self.optimizer.param_groups[0]
        if not self._graphed:
            group["lr"] = rate
            return self._step(batch)
        group["lr"].fill_(rate)
        shape = (batch.questions.shape, batch.sentences.shape)
        self._seen[shape] = self._seen.get(shape, 0) + 1
        if self._seen[shape] <= _EAGER_STEPS_PER_SHAPE:
            return self._step(batch)
        if shape not in self._graphs:
            pool = next((graph.pool() for graph, _, _ in self._graphs.values()), None)
            graph, inputs = torch.cuda.CUDAGraph(), Batch(*(tensor.clone() for tensor in batch))
            with torch.cuda.graph(graph, pool):
                self._graphs[shape] = graph, inputs, self._step(inputs)
        graph, inputs, loss = self._graphs[shape]
        for target, tensor in zip(inputs, batch, strict=True):
            target.copy_(tensor)
        graph.replay()
        return loss.clone()

    def _step(self, batch: Batch) -> Tensor:
        with self._hardware.autocast():
            loss = self._model(batch, self._stage)
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss.detach()
