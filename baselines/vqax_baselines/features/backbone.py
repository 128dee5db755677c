"""Any Hugging Face vision model as a source of a grid of feature cells."""

import inspect
import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from vqax_baselines.features.model_files import PREPROCESSOR_CONFIG, locate_model, model_digest
from vqax_baselines.hardware import Hardware
from vqax_tools.errors import VqaxError
from vqax_tools.io.images import decode_image

Pixels = NDArray[np.uint8]
"""(size, size, 3)"""

_IMAGENET_MEAN = [0.485, 0.456, 0.406]
_IMAGENET_STD = [0.229, 0.224, 0.225]


class Backbone:
    """A frozen vision model for images of `size` x `size`. It is loaded only when `cells` is first called."""

    def __init__(self, name: str, size: int, hardware: Hardware) -> None:
        self.name = name
        self.size = size
        self.hardware = hardware
        self._folder = locate_model(name)
        self.digest = model_digest(self._folder)

    def pixels(self, photo: bytes) -> Pixels:
        """The whole photo, stretched to a square. Threads may call this side by side."""
        image = decode_image(photo, at_least=self.size)
        return np.asarray(image.resize((self.size, self.size), Image.Resampling.BILINEAR))

    @torch.inference_mode()
    def cells(self, pixels: Sequence[Pixels]) -> Tensor:
        """(images, cells, channels) in float16. Each image has a mean square of 1, which float16 holds well."""
        mean, std = self._colour_statistics
        images = torch.from_numpy(np.stack(pixels)).to(self.hardware.device)  # (images, size, size, 3)
        normalised = (images / 255 - mean) / std
        states = self._last_hidden_state(normalised.permute(0, 3, 1, 2))

        if states.ndim == 4:  # a convolutional network's (images, channels, rows, columns)
            cells = states.flatten(2).transpose(1, 2)
        else:  # a transformer's (images, tokens, channels), with class and register tokens before the patches
            patches = math.isqrt(states.shape[1]) ** 2
            cells = states[:, -patches:]

        mean_square = cells.square().mean((1, 2), keepdim=True)  # (images, 1, 1)
        scaled = cells * mean_square.clamp(min=1e-30).rsqrt()
        return scaled.half().contiguous().cpu()

    def _last_hidden_state(self, images: Tensor) -> Tensor:
        options = {}
        if "interpolate_pos_encoding" in inspect.signature(self._model.forward).parameters:
            options["interpolate_pos_encoding"] = True  # or it would take only the size that it was trained at
        try:
            with self.hardware.autocast():
                return self._model(pixel_values=images, **options).last_hidden_state.float()
        except (ValueError, TypeError, AttributeError) as error:
            raise VqaxError(f"{self.name} gives no features for images of side {self.size}: {error}") from None

    @cached_property
    def _colour_statistics(self) -> tuple[Tensor, Tensor]:
        """The mean and standard deviation of each colour, by which the model expects its input to be normalised."""
        path = self._folder / PREPROCESSOR_CONFIG
        stated = json.loads(path.read_text()) if path.is_file() else {}
        mean = torch.tensor(stated.get("image_mean", _IMAGENET_MEAN), device=self.hardware.device)
        std = torch.tensor(stated.get("image_std", _IMAGENET_STD), device=self.hardware.device)
        return mean, std

    @cached_property
    def _model(self) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()  # the unused classification head is expected
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.AutoModel.from_pretrained(self._folder, use_safetensors=True, trust_remote_code=False)
        except (OSError, ValueError, ImportError) as error:
            raise VqaxError(f"Cannot load the backbone {self.name}: {error}") from None
        vision_model = getattr(model, "vision_model", model)  # CLIP and its like also have a text model
        return vision_model.float().eval().to(self.hardware.device, memory_format=torch.channels_last)
