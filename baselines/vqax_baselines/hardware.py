"""The device, the precision, and this process's place among several."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as distributed

from vqax_tools.errors import VqaxError


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @classmethod
    def choose(cls, device: str | None = None) -> "Hardware":
        if device is None and torch.cuda.is_available():
            device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
        try:
            chosen = torch.empty(0, device=device or ("mps" if torch.backends.mps.is_available() else "cpu")).device
        except (RuntimeError, AssertionError) as error:
            raise VqaxError(f"Cannot use the device {device}: {error}. Leave out --device.") from None
        if chosen.type == "cuda":
            torch.cuda.set_device(chosen)
        return cls(chosen)

    @property
    def dtype(self) -> torch.dtype:
        """bfloat16 where the hardware has instructions for it. Emulated, it is far slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if native and not os.environ.get("VQAX_FLOAT32") else torch.float32

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16, cache_enabled=False)

    def synchronize(self) -> None:
        if self.device.type != "cpu":
            torch.accelerator.synchronize()

    def barrier(self) -> None:
        if self.processes > 1:
            distributed.barrier()

    def from_first(self, value: Any) -> Any:
        """The first process's `value`, in every process."""
        box = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(box)
        return box[0]


@contextmanager
def joined(device: str | None) -> Iterator[Hardware]:
    """Join the other processes, if `torchrun` started this one."""
    hardware = Hardware.choose(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield hardware
        return
    # One process may wait long for another's share of the feature extraction.
    distributed.init_process_group("nccl" if hardware.device.type == "cuda" else "gloo", timeout=timedelta(hours=6))
    try:
        yield Hardware(hardware.device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
