"""The device, the precision, and this process's place among several."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed

from vqax_tools.errors import VqaxError

T = TypeVar("T")

# One process may wait long for another's share of the feature extraction.
_LONGEST_WAIT = timedelta(hours=6)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    """This process's number, from 0."""
    processes: int = 1

    @classmethod
    def choose(cls, device: str | None = None) -> "Hardware":
        """The device of that name, or else the best there is."""
        name = device or _best_device()
        try:
            chosen = torch.empty(0, device=name).device  # fails unless the device is really there
        except (RuntimeError, AssertionError) as error:
            raise VqaxError(f"Cannot use the device {name}: {error}. Leave out --device.") from None
        if chosen.type == "cuda":
            torch.cuda.set_device(chosen)
        return cls(chosen)

    @property
    def is_first(self) -> bool:
        """Only the first process writes files."""
        return self.rank == 0

    @property
    def dtype(self) -> torch.dtype:
        """bfloat16 where the hardware has instructions for it. Emulated, it is far slower than float32."""
        if os.environ.get("VQAX_FLOAT32"):
            return torch.float32
        if self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        if self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
            return torch.bfloat16
        return torch.float32

    def autocast(self) -> AbstractContextManager[Any]:
        enabled = self.dtype == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)

    def synchronize(self) -> None:
        """Wait until the device has done all that it was given."""
        if self.device.type != "cpu":
            torch.accelerator.synchronize()

    def barrier(self) -> None:
        """Wait until all processes are here."""
        if self.processes > 1:
            distributed.barrier()

    def from_first(self, value: T) -> T:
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
    backend = "nccl" if hardware.device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=_LONGEST_WAIT)
    try:
        yield Hardware(hardware.device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _best_device() -> str:
    if torch.cuda.is_available():
        return f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"
