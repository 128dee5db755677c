"""The authors' masks: `<id>.npy` with one plane per annotator."""

from typing import NamedTuple

from vqax_tools.arrays import read_array
from vqax_tools.errors import VqaxError
from vqax_tools.images import MAX_PIXELS
from vqax_tools.masks import encode_mask, has_proportions, resize_mask, to_grey

MAX_PLANES = 32


class Masks(NamedTuple):
    pngs: list[bytes]
    size: tuple[int, int]
    scaled: bool


def read_masks(data: bytes, image_size: tuple[int, int] | None) -> Masks:
    """PNGs at the image's size, or at their own where no source gives that."""
    planes = read_array(data)
    if planes.ndim != 3 or not 1 <= len(planes) <= MAX_PLANES:
        hint = " (the planes are annotators, not RGB, and come first)" if planes.shape[-1:] == (3,) else ""
        raise VqaxError(f"has shape {planes.shape}, not (annotators, rows, columns){hint}")
    own_size = (planes.shape[2], planes.shape[1])
    size = image_size or own_size
    if size[0] * size[1] > MAX_PIXELS:
        raise VqaxError(f"would have more than the limit of {MAX_PIXELS:,} pixels")
    if not has_proportions(own_size, size):
        raise VqaxError(f"has shape {planes.shape}, but its image has {size[1]} rows and {size[0]} columns")
    scaled = own_size != size
    return Masks(
        [encode_mask(resize_mask(plane, size) if scaled else plane) for plane in to_grey(planes)], size, scaled
    )
