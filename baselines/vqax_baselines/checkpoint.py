"""A checkpoint of any explainer: one safetensors file, whose header says how it was made and holds all but tensors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import safetensors
import safetensors.torch
from torch import Tensor

from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import decode_stored, refuse_lfs_pointer
from vqax_tools.io.files import PathLike
from vqax_tools.schema import Split

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"

_METADATA_KEY = "vqax"  # a single entry, since safetensors writes several in no fixed order
_LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header


class Recipe(msgspec.Struct, frozen=True):
    """What a run was trained on, and how."""

    release_digest: str
    dataset: str
    split: Split
    settings: dict[str, Any]
    """The explainer's own, which always include `model`, `has_questions` and `seed`."""
    backbone_digest: str | None

    @property
    def model(self) -> str:
        """The explainer's name in the registry."""
        return str(self.settings.get("model"))


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    recipe: Recipe
    state: Mapping[str, Any]
    tensors: dict[str, Tensor]

    @classmethod
    def from_header(cls, path: Path, header: object, tensors: dict[str, Tensor]) -> "Checkpoint":
        """The reverse of `make_header`."""
        try:
            fields = msgspec.convert(header, dict[str, Any])
            recipe = msgspec.convert(fields, Recipe)
        except msgspec.ValidationError as error:
            raise not_a_checkpoint(path, error) from None
        state = {name: value for name, value in fields.items() if name not in Recipe.__struct_fields__}
        return cls(path, recipe, state, tensors)


class _Envelope(msgspec.Struct):
    format_version: int
    content: dict[str, Any]


def make_header(recipe: Recipe, state: Mapping[str, Any]) -> dict[str, Any]:
    """The recipe's fields and the explainer's state, side by side."""
    return dict(**msgspec.structs.asdict(recipe), **state)  # this form raises if a name is in both


def load_checkpoint(run: PathLike) -> Checkpoint:
    """The trained model in a run folder, or in that file."""
    path = Path(run) if Path(run).is_file() else Path(run, MODEL_FILE)
    if not path.is_file():
        raise VqaxError(f"{run} has no {MODEL_FILE}. Make it, or finish it, with `vqax-tools train`.")
    tensors, header = load_tensors(path)
    return Checkpoint.from_header(path, header, tensors)


def save_tensors(path: Path, tensors: Mapping[str, Tensor], header: dict[str, Any]) -> None:
    envelope = msgspec.json.encode(_Envelope(FORMAT_VERSION, header)).decode()
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    # Not `save_file`: a crash in that leaves a scratch file whose name does not show it to be ours.
    write_file(path, safetensors.torch.save(on_host, metadata={_METADATA_KEY: envelope}))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the header that `save_tensors` was given."""
    content = path.read_bytes()
    refuse_lfs_pointer(content, path)
    try:
        tensors = safetensors.torch.load(content)
        envelope = _metadata(content)[_METADATA_KEY].encode()
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise not_a_checkpoint(path, error) from None
    return tensors, decode_stored(envelope, _Envelope, FORMAT_VERSION, path).content


def not_a_checkpoint(path: Path, cause: Exception) -> VqaxError:
    return VqaxError(f"{path} is cut off or is not a vqax-tools checkpoint ({cause}). Copy it again.")


def _metadata(content: bytes) -> dict[str, str]:
    """safetensors hands this out only for a file that it has opened itself, and it opens only UTF-8 paths."""
    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    header = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])
    return header["__metadata__"]
