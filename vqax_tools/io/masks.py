"""Masks as arrays of grey levels, as PNG, and as mass on a grid."""

import struct
import zlib
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vqax_tools.errors import VqaxError
from vqax_tools.io.images import open_image

Grey = NDArray[np.uint8]
Floats = NDArray[np.float64]


_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def to_grey(values: NDArray[Any]) -> Grey:
    """Levels 0 to 255 from booleans, fractions of 1, levels, or a wider range, which is scaled to fit.

    >>> to_grey(np.array([0, 0.5, 1])).tolist(), to_grey(np.array([0, 200, 1000])).tolist()
    ([0, 128, 255], [0, 51, 255])
    """
    peak = values.max() if values.size else np.nan
    if values.dtype == np.uint8 and peak > 1:
        return values
    if not np.isfinite(peak) or values.min() < 0:
        raise VqaxError("holds negative, infinite or no values")
    scale = 255.0 if peak <= 1 else 255.0 / max(float(peak), 255.0)
    if values.dtype.kind != "f" and peak <= 255:
        return values.astype(np.uint8, copy=False) * np.uint8(scale)  # exact, and much faster than floats
    return np.rint(values.astype(np.float32) * scale).astype(np.uint8)


def _is_binary(mask: Grey) -> bool:
    """Whether all levels are 0 or 255. As signed bytes these are 0 and -1, so two quick passes tell."""
    signed = mask.view(np.int8)
    return bool(signed.max() <= 0 and signed.min() >= -1)


def encode_mask(mask: Grey) -> bytes:
    """A 1-bit PNG where that loses nothing, otherwise a grey one.

    Pillow takes five times as long over a binary mask, which would be most of a build. A PNG is only a header,
    the compressed lines of pixels and an end mark.

    >>> decode_mask(encode_mask(np.array([[0, 255]], np.uint8))).tolist()
    [[0, 255]]
    """
    if _is_binary(mask):
        bit_depth = 1
        lines = np.packbits(mask, axis=1)
        compression_level = 1
    else:
        bit_depth = 8
        lines = mask
        compression_level = 6
    height, width = mask.shape
    header = struct.pack(">IIBBBBB", width, height, bit_depth, 0, 0, 0, 0)  # the zeros mean plain grey
    no_filter = np.zeros((height, 1), np.uint8)  # each line starts with the number of its filter
    pixels = zlib.compress(np.hstack([no_filter, lines]).tobytes(), compression_level)
    return _PNG_SIGNATURE + _png_chunk(b"IHDR", header) + _png_chunk(b"IDAT", pixels) + _png_chunk(b"IEND", b"")


def _png_chunk(kind: bytes, content: bytes) -> bytes:
    checksum = zlib.crc32(kind + content)
    return len(content).to_bytes(4) + kind + content + checksum.to_bytes(4)


def decode_mask(png: bytes) -> Grey:
    """Grey levels of shape (rows, columns)."""
    with open_image(png) as image:
        return np.asarray(image.convert("L"))


def has_proportions(mask_size: tuple[int, int], image_size: tuple[int, int]) -> bool:
    """Whether one (width, height) is the other scaled, give or take a pixel of rounding in the smaller.

    >>> has_proportions((213, 160), (640, 480)), has_proportions((480, 640), (640, 480))
    (True, False)
    """
    smaller, larger = sorted([mask_size, image_size], key=sum)
    small_width, small_height = smaller
    large_width, large_height = larger
    # The two ratios of width to height, multiplied out so that everything stays a whole number.
    return abs(small_width * large_height - small_height * large_width) <= max(larger)


def resize_mask(mask: Grey, size: tuple[int, int]) -> Grey:
    """Scale to (width, height). A binary mask stays binary."""
    method = Image.Resampling.NEAREST if _is_binary(mask) else Image.Resampling.BILINEAR
    return np.asarray(Image.fromarray(mask).resize(size, method))


@lru_cache(maxsize=512)
def _overlaps(cells: int, pixels: int) -> Floats:
    """How much of each pixel lies in each cell along one axis, with shape (cells, pixels)."""
    edges = np.linspace(0, pixels, cells + 1)
    share_before_edge: Floats = np.clip(edges[:, None] - np.arange(pixels), 0, 1)
    return np.diff(share_before_edge, axis=0)


def to_grid(values: NDArray[Any], grid: int) -> Floats:
    """Area-resample a map of any resolution to `grid` x `grid` cells of total mass 1, or 0 if it is empty.

    >>> to_grid(np.array([[1, 1, 0, 0], [1, 0, 0, 1]]), 2).tolist()
    [[0.5, 0.0], [0.25, 0.25]]
    """
    rows, columns = values.shape
    cells: Floats = _overlaps(grid, rows) @ values @ _overlaps(grid, columns).T
    total = cells.sum()
    return cells / total if total > 0 else cells


def to_coco_rle(mask: Grey) -> dict[str, Any]:
    """COCO's run lengths of the pixels that are at least half as bright as the brightest."""
    from pycocotools import mask as coco_mask

    bright = mask > mask.max() // 2
    encoded = coco_mask.encode(np.asfortranarray(bright, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}
