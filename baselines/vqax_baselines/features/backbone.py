"""Any Hugging Face vision model as a source of a grid of feature cells."""

import inspect
import json
import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from vqax_baselines.hardware import Hardware
from vqax_tools.errors import VqaxError
from vqax_tools.io.files import file_sha256
from vqax_tools.io.images import decode_image
from vqax_tools.io.masks import Grey
from vqax_tools.release.manifest import combined_digest

_FILES = ("config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json")
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


class Backbone:
    """The model is loaded only when some image is not in the cache."""

    def __init__(self, name: str, size: int, hardware: Hardware) -> None:
        self.name, self.size, self.hardware = name, size, hardware
        self._folder = _locate(name)
        files = {path for pattern in _FILES for path in self._folder.glob(pattern)}
        self.digest = combined_digest((path.name, file_sha256(path)) for path in files)

    def pixels(self, photo: bytes) -> Grey:
        return np.asarray(decode_image(photo, self.size).resize((self.size, self.size), Image.Resampling.BILINEAR))

    @torch.inference_mode()
    def cells(self, pixels: Sequence[Grey]) -> torch.Tensor:
        """(images, cells, channels) in float16. Each image has a mean square of 1, which float16 holds well."""
        mean, std = self._statistics
        batch = ((torch.from_numpy(np.stack(pixels)).to(self.hardware.device) / 255 - mean) / std).permute(0, 3, 1, 2)
        resizable = "interpolate_pos_encoding" in inspect.signature(self._model.forward).parameters
        try:
            with self.hardware.autocast():
                options = {"interpolate_pos_encoding": True} if resizable else {}
                states = self._model(pixel_values=batch, **options).last_hidden_state.float()
        except (ValueError, TypeError, AttributeError) as error:
            raise VqaxError(f"{self.name} gives no features for images of side {self.size}: {error}") from None
        if states.ndim == 4:
            states = states.flatten(2).transpose(1, 2)
        else:  # class and register tokens come before the square of patches
            states = states[:, -(math.isqrt(states.shape[1]) ** 2) :]
        return (states * states.square().mean((1, 2), keepdim=True).clamp(min=1e-30).rsqrt()).half().contiguous().cpu()

    @cached_property
    def _statistics(self) -> list[torch.Tensor]:
        path = self._folder / "preprocessor_config.json"
        stated = json.loads(path.read_text()) if path.is_file() else {}
        return [torch.tensor(stated.get(key, usual), device=self.hardware.device) for key, usual in _IMAGENET.items()]

    @cached_property
    def _model(self) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()  # the unused classification head is expected
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.AutoModel.from_pretrained(self._folder, use_safetensors=True, trust_remote_code=False)
        except (OSError, ValueError, ImportError) as error:
            raise VqaxError(f"Cannot load the backbone {self.name}: {error}") from None
        vision = getattr(model, "vision_model", model)
        return vision.float().eval().to(self.hardware.device, memory_format=torch.channels_last)


def _locate(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        if isinstance(weights := try_to_load_from_cache(name, "model.safetensors"), str):
            folder = Path(weights).parent
            if all((folder / file).is_file() for file in _FILES[:2]):
                return folder
        return Path(snapshot_download(name, allow_patterns=list(_FILES)))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise VqaxError(f"Cannot get the backbone {name}: {cause} Give --backbone a model name or a folder.") from None
