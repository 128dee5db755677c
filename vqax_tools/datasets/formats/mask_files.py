"""Mask files: NumPy arrays with one plane per annotator, as Park et al. have them, and images."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vqax_tools.datasets.definition import Masks, MaskSource
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile, read_agreed
from vqax_tools.io.arrays import read_array
from vqax_tools.io.images import MAX_PIXELS, open_image
from vqax_tools.io.masks import encode_mask, has_proportions, resize_mask, to_grey
from vqax_tools.schema import MAX_MASKS_PER_ROW

ARRAY_SUFFIXES = (".npy", ".npz")
_MAX_LABEL_COLOURS = 256


def mask_source(files: Sequence[SourceFile]) -> MaskSource:
    """The masks in a file. Several files that stand for it must be the same."""
    return MaskSource(files[0].label, partial(_read_file, files), files)


def fitted_masks(planes: NDArray[Any], image_size: tuple[int, int] | None, source_sha256: str) -> Masks:
    """PNGs at the image's size, or at their own where no source gives that. An error continues "the mask ..."."""
    _require_planes(planes.shape)
    _, rows, columns = planes.shape
    own_size = (columns, rows)
    width, height = image_size or own_size
    if width * height > MAX_PIXELS:
        raise VqaxError(f"would have more than the limit of {MAX_PIXELS:,} pixels")
    if not has_proportions(own_size, (width, height)):
        raise VqaxError(f"has {rows} rows and {columns} columns, but its image has {height} rows and {width} columns")
    masks = list(to_grey(planes))
    needs_scaling = own_size != (width, height)
    if needs_scaling:
        masks = [resize_mask(mask, (width, height)) for mask in masks]
    return Masks([encode_mask(mask) for mask in masks], (width, height), needs_scaling, source_sha256)


def _read_file(files: Sequence[SourceFile], image_size: tuple[int, int] | None) -> Masks:
    data = read_agreed(files)
    values = read_array(data) if files[0].name.lower().endswith(ARRAY_SUFFIXES) else _image_values(data)
    planes = values[None] if values.ndim == 2 else values
    return fitted_masks(planes, image_size, hashlib.sha256(data).hexdigest())


def _require_planes(shape: tuple[int, ...]) -> None:
    if len(shape) == 3 and 1 <= shape[0] <= MAX_MASKS_PER_ROW:
        return
    wrong_shape = f"has shape {shape}, not (annotators, rows, columns)"
    if shape[-1:] == (3,):
        raise VqaxError(f"{wrong_shape} (the planes are annotators, not RGB, and come first)")
    if len(shape) == 3 and shape[0] > MAX_MASKS_PER_ROW:
        raise VqaxError(f"{wrong_shape} within the limit of {MAX_MASKS_PER_ROW} annotators")
    raise VqaxError(wrong_shape)


def _image_values(data: bytes) -> NDArray[Any]:
    """What an image marks: what is opaque if some of it is transparent, or else what is bright, or not black."""
    with open_image(data) as image:
        if image.mode in ("1", "L", "I", "I;16") and "transparency" not in image.info:
            return np.asarray(image)
        coloured = image.convert("RGBA")
    pixels = np.asarray(coloured)
    alpha = pixels[..., 3]
    colours = pixels[..., :3]
    if alpha.min() < alpha.max():
        return alpha
    is_grey = (colours == colours[..., :1]).all()
    if is_grey:
        return colours[..., 0]
    is_marked = colours.max(axis=2) > 0
    if is_marked.all() or not _has_few_colours(coloured):
        raise VqaxError("is a colour picture. Save it in white on black, or as paint on a transparent layer")
    return is_marked


def _has_few_colours(image: Image.Image) -> bool:
    return image.getcolors(_MAX_LABEL_COLOURS) is not None
