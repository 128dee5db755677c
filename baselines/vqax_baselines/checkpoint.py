"""A checkpoint: one safetensors file whose header holds the vocabularies, the settings and the release's digest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import safetensors
import safetensors.torch
import torch

from vqax_baselines.examples import Vocabularies
from vqax_baselines.models.system import System
from vqax_baselines.settings import Settings
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.decoding import decode_stored
from vqax_tools.io.files import PathLike
from vqax_tools.schema import Dataset, Split

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"
T = TypeVar("T")


class Recipe(msgspec.Struct, frozen=True):
    """All that the weights mean nothing without."""

    release_digest: str
    dataset: Dataset
    split: Split
    settings: Settings
    backbone_digest: str
    channels: int
    vocabularies: Vocabularies


class _Envelope(msgspec.Struct, Generic[T]):
    format_version: int
    content: T


def save_tensors(path: Path, tensors: Mapping[str, torch.Tensor], header: object) -> None:
    # One metadata entry, since safetensors writes several in no fixed order.
    metadata = {"vqax": msgspec.json.encode(_Envelope(FORMAT_VERSION, header)).decode()}
    with replacing_file(path) as scratch:
        try:
            safetensors.torch.save_file(
                {k: v.detach().cpu().contiguous() for k, v in tensors.items()}, scratch, metadata
            )
        except safetensors.SafetensorError as error:
            raise VqaxError(f"Cannot write {path}: {error}. Check the free space, and run again to resume.") from None


def load_tensors(path: Path, shape: type[T]) -> tuple[dict[str, torch.Tensor], T]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = file.metadata()["vqax"].encode()
            envelope = decode_stored(header, _Envelope[shape], FORMAT_VERSION, path)  # type: ignore[valid-type]
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise VqaxError(f"{path} is cut off or is not a vqax-tools checkpoint ({error}). Copy it again.") from None
    return tensors, envelope.content


def load_system(run: PathLike, device: torch.device) -> tuple[System, Recipe]:
    """The trained model of a run folder, ready to predict."""
    path = Path(run) if Path(run).is_file() else Path(run, MODEL_FILE)
    if not path.is_file():
        raise VqaxError(f"{run} has no {MODEL_FILE}. Make it, or finish it, with `vqax-tools train`.")
    weights, recipe = load_tensors(path, Recipe)
    system = System(recipe.channels, recipe.vocabularies, recipe.settings)
    system.load_state_dict(weights)
    return system.to(device).eval(), recipe
