"""Masks as arrays of grey levels, as PNG, and as mass on a grid."""

import struct
import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vqax_tools.errors import VqaxError
from vqax_tools.images import open_image

Grey = NDArray[np.uint8]
Floats = NDArray[np.float64]

GRID = 14
"""Cells a side on which maps are compared: those of the paper's attention."""


def to_grey(values: NDArray[Any]) -> Grey:
    """Levels 0 to 255 from booleans, fractions of 1, levels, or a wider range, which is scaled to fit."""
    if values.dtype == np.uint8 and values.size and values.max() > 1:
        return values
    if not values.size or not (values.min() >= 0 and np.isfinite(peak := values.max())):
        raise VqaxError("holds negative, infinite or no values")
    scale = 255.0 if peak <= 1 else 255.0 / max(float(peak), 255.0)
    if values.dtype.kind != "f" and peak <= 255:
        return values.astype(np.uint8, copy=False) * np.uint8(scale)
    grey: Grey = np.rint(values.astype(np.float32) * scale).astype(np.uint8)
    return grey


def _is_binary(mask: Grey) -> bool:
    return bool((levels := mask.view(np.int8)).max() <= 0 and levels.min() >= -1)  # 255 reads as -1


def encode_mask(mask: Grey) -> bytes:
    """A 1-bit PNG where that loses nothing, otherwise a grey one."""
    # Pillow takes five times as long over a binary mask, which was most of a build.
    depth, lines = (1, np.packbits(mask, axis=1)) if _is_binary(mask) else (8, mask)
    unfiltered = np.hstack([np.zeros((len(lines), 1), np.uint8), lines])
    header = struct.pack(">IIBBBBB", mask.shape[1], mask.shape[0], depth, 0, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(unfiltered.tobytes(), 1 if depth == 1 else 6), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


def decode_mask(png: bytes) -> Grey:
    with open_image(png) as image:
        return np.asarray(image.convert("L"))


def has_proportions(mask_size: tuple[int, int], image_size: tuple[int, int]) -> bool:
    """Whether one size is the other scaled, give or take a pixel of rounding in the smaller."""
    (small_w, small_h), (large_w, large_h) = sorted([mask_size, image_size], key=sum)
    return abs(small_w * large_h - small_h * large_w) <= max(large_w, large_h)


def resize_mask(mask: Grey, size: tuple[int, int]) -> Grey:
    method = Image.Resampling.NEAREST if _is_binary(mask) else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(mask).resize(size, method))


@lru_cache(maxsize=512)
def _overlaps(cells: int, pixels: int) -> Floats:
    """How much of each pixel lies in each cell, along one axis."""
    edges = np.linspace(0, pixels, cells + 1)
    covered: Floats = np.clip(edges[:, None] - np.arange(pixels), 0, 1)
    return np.diff(covered, axis=0)


def to_grid(values: NDArray[Any], grid: int) -> Floats:
    """Area-resample a map of any resolution to `grid` x `grid` cells of total mass 1, or 0 if it is empty."""
    cells: Floats = _overlaps(grid, values.shape[0]) @ values @ _overlaps(grid, values.shape[1]).T
    total = cells.sum()
    return cells / total if total > 0 else cells


def to_coco_rle(mask: Grey) -> dict[str, Any]:
    """COCO's run lengths of the pixels that are at least half as bright as the brightest."""
    from pycocotools import mask as coco_mask

    encoded = coco_mask.encode(np.asfortranarray(mask > mask.max() // 2, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}
