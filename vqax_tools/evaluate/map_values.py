"""The weights in one map's file. A layout that could mean several things is refused, since any grid gets a score.

Errors continue the words "the map ...".
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vqax_tools.errors import VqaxError
from vqax_tools.io.arrays import read_array
from vqax_tools.io.images import open_image
from vqax_tools.io.masks import Floats

MAX_MAP_VALUES = 25_000_000
TOO_LARGE = f"has more than the limit of {MAX_MAP_VALUES:,} values"

_FEWEST_PATCHES = 49  # 7x7
_MOST_HEADS = 40
_MAX_ASPECT_RATIO = 8


class DecodedMap(NamedTuple):
    values: Floats
    """Of shape (rows, columns)."""
    conversion: str
    """How it was read, if that is worth a note."""


def decode_map(data: bytes) -> DecodedMap:
    """From a PNG or an `.npy`."""
    values, conversion = _from_png(data) if data.startswith(b"\x89PNG") else _from_array(read_array(data))
    is_mass = values.min() >= 0 and 0 < values.max() < np.inf  # NaN fails this too
    if not is_mass:
        raise VqaxError("is empty or has negative or infinite values; apply the softmax before saving")
    return DecodedMap(values.astype(np.float64), conversion)


def _from_png(data: bytes) -> tuple[NDArray[Any], str]:
    with open_image(data) as image:
        if image.width * image.height > MAX_MAP_VALUES:
            raise VqaxError(TOO_LARGE)
        # Converting 16 bits to 8 would clip all levels above 255.
        is_grey = image.mode in ("1", "L") or image.mode.startswith("I")
        pixels = np.asarray(image if is_grey else image.convert("RGBA"))
    if is_grey:
        return _from_array(pixels)

    colours = pixels[..., :3]
    alpha = pixels[..., 3]
    if alpha.min() < alpha.max():
        visible = colours[alpha > 0]
        if (visible != visible[0]).any():
            raise VqaxError("varies in both colour and transparency, so either could be the weights; use grey levels")
        return alpha, "from the alpha channel"
    if (colours != colours[..., :1]).any():
        raise VqaxError("is in colour, as from a colour map, whose brightness is not the weight; use grey levels")
    return _from_array(colours[..., 0])


def _from_array(array: NDArray[Any]) -> tuple[NDArray[Any], str]:
    if array.size > MAX_MAP_VALUES:
        raise VqaxError(TOO_LARGE)
    values = array.squeeze()  # such as a batch of one
    if values.size == 1:
        return values.reshape(1, 1), ""
    if values.ndim == 1 and values.size and _is_square(values.size):
        side = math.isqrt(values.size)
        return values.reshape(side, side), f"from a flat vector, row by row, as {side}x{side}"
    if values.ndim != 2 or not values.size:
        raise VqaxError(
            f"has shape {array.shape}, not (rows, columns); average any heads, drop any class token, and reshape it"
        )
    if _may_be_stack_of_flat_maps(values):
        raise VqaxError(
            f"has shape {array.shape}, like a flat map for each head or token; average or pick one, and reshape it"
        )
    return values, ""


def _may_be_stack_of_flat_maps(values: NDArray[Any]) -> bool:
    """Whether one axis may count patches, perhaps with a class token, and the other heads or tokens.

    >>> [_may_be_stack_of_flat_maps(np.ones(shape)) for shape in [(12, 196), (14, 14), (300, 400)]]
    [True, False, False]
    """
    short_side, long_side = sorted(values.shape)
    if long_side > _MAX_ASPECT_RATIO * short_side:
        return True
    counts_patches = long_side >= _FEWEST_PATCHES and (_is_square(long_side) or _is_square(long_side - 1))
    if not counts_patches:
        return False
    is_narrow = short_side <= _MOST_HEADS and long_side > 2 * short_side
    each_row_is_a_softmax = np.allclose(values.sum(axis=1, dtype=np.float64), 1, atol=0.01)
    return bool(is_narrow or each_row_is_a_softmax)


def _is_square(number: int) -> bool:
    return math.isqrt(number) ** 2 == number
