"""The authors' masks: `<id>.npy` with one plane per annotator."""

from typing import NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.io.arrays import read_array
from vqax_tools.io.images import MAX_PIXELS
from vqax_tools.io.masks import encode_mask, has_proportions, resize_mask, to_grey

MAX_PLANES = 32


class Masks(NamedTuple):
    pngs: list[bytes]
    size: tuple[int, int]
    """Width and height."""
    were_scaled: bool


def read_masks(data: bytes, image_size: tuple[int, int] | None) -> Masks:
    """PNGs at the image's size, or at their own where no source gives that. An error continues "the mask ..."."""
    planes = read_array(data)
    _require_planes(planes.shape)
    _, rows, columns = planes.shape
    own_size = (columns, rows)
    width, height = image_size or own_size
    if width * height > MAX_PIXELS:
        raise VqaxError(f"would have more than the limit of {MAX_PIXELS:,} pixels")
    if not has_proportions(own_size, (width, height)):
        raise VqaxError(f"has shape {planes.shape}, but its image has {height} rows and {width} columns")
    masks = list(to_grey(planes))
    needs_scaling = own_size != (width, height)
    if needs_scaling:
        masks = [resize_mask(mask, (width, height)) for mask in masks]
    return Masks([encode_mask(mask) for mask in masks], (width, height), needs_scaling)


def _require_planes(shape: tuple[int, ...]) -> None:
    if len(shape) == 3 and 1 <= shape[0] <= MAX_PLANES:
        return
    wrong_shape = f"has shape {shape}, not (annotators, rows, columns)"
    if shape[-1:] == (3,):
        raise VqaxError(f"{wrong_shape} (the planes are annotators, not RGB, and come first)")
    if len(shape) == 3 and shape[0] > MAX_PLANES:
        raise VqaxError(f"{wrong_shape} within the limit of {MAX_PLANES} annotators")
    raise VqaxError(wrong_shape)
