"""From Label Studio's brush strokes, polygons and rectangles to a mask."""

import hashlib
import math
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from vqax_tools.io.atomic import write_file
from vqax_tools.io.masks import GRID, Grey, encode_mask, to_coco_rle, to_grid

_OPAQUE_ENOUGH = 127
"""Strokes are anti-aliased. Counting every touched pixel would fatten thin ones by a tenth."""


class Value(msgspec.Struct):
    text: list[str] | str | None = None
    choices: list[str] | None = None
    rle: list[int] | None = None
    points: list[tuple[float, float]] | None = None
    x: float | None = None
    y: float = 0
    width: float = 0
    height: float = 0
    rotation: float = 0


class Region(msgspec.Struct):
    type: str
    value: Value = msgspec.field(default_factory=Value)
    original_width: int | None = None
    original_height: int | None = None


class Misfit(Exception):
    """The region was not drawn on an image of this size."""


def paint(regions: list[Region], width: int, height: int) -> Grey:
    """The union of all regions, on the upright image: browsers apply EXIF rotation, as `load_dataset` does."""
    mask = np.zeros((height, width), bool)
    for region in regions:
        if region.value.rle is None and not (outline := _outline(region.value, width, height)):
            continue
        if (region.original_width, region.original_height) != (width, height):
            raise Misfit
        if region.value.rle is not None:
            mask |= _brush(region.value.rle, width, height)
        else:
            mask |= coco_mask.decode(coco_mask.frPyObjects([outline], height, width))[..., 0] > 0
    return mask.astype(np.uint8) * np.uint8(255)


def _brush(rle: list[int], width: int, height: int) -> Any:
    from label_studio_sdk.converter.brush import decode_rle

    try:
        if int.from_bytes(bytes(rle[:4])) != 4 * width * height:  # checked before that much memory is claimed
            raise Misfit
        return decode_rle(rle).reshape(height, width, 4)[..., 3] > _OPAQUE_ENOUGH
    except (ValueError, IndexError):
        raise Misfit from None


def _outline(value: Value, width: int, height: int) -> list[float]:
    if value.points is not None:
        corners = [(x * width / 100, y * height / 100) for x, y in value.points]
    elif value.x is not None:  # turned clockwise about its first corner, in pixels and not in percent
        cos, sin = math.cos(turn := math.radians(value.rotation)), math.sin(turn)
        across, down, left, top = (
            n / 100 for n in (value.width * width, value.height * height, value.x * width, value.y * height)
        )
        sides = ((0, 0), (across, 0), (across, down), (0, down))
        corners = [(left + x * cos - y * sin, top + x * sin + y * cos) for x, y in sides]
    else:
        return []
    if any(max(abs(x), abs(y)) > 4 * (width + height) for x, y in corners):
        raise Misfit
    return [number for corner in corners for number in corner] if len(corners) > 2 else []


class Painted(msgspec.Struct, array_like=True):
    """A mask in the forms that releases, IoU and rank correlation need."""

    png: bytes
    coverage: float
    counts: str
    cells: bytes


class MaskCache:
    """Decoding a brush takes about 10 ms, too long to repeat for every annotation at every `status`."""

    def __init__(self, path: Path) -> None:
        self._path, self._used = path, dict[bytes, Painted]()
        try:
            self._saved = msgspec.msgpack.decode(path.read_bytes(), type=dict[bytes, Painted])
        except (OSError, msgspec.DecodeError):
            self._saved = {}

    def painted(self, result: msgspec.Raw, width: int, height: int) -> Painted:
        key = hashlib.sha256(f"{width} {height} ".encode() + bytes(result)).digest()
        if not (found := self._saved.get(key)):
            mask = paint(msgspec.json.decode(result, type=list[Region]), width, height)
            coverage = np.count_nonzero(mask) / mask.size
            found = Painted(
                encode_mask(mask), float(coverage), to_coco_rle(mask)["counts"], to_grid(mask, GRID).tobytes()
            )
        self._used[key] = found
        return found

    def save(self) -> None:
        if self._used.keys() != self._saved.keys():
            write_file(self._path, msgspec.msgpack.encode(self._used))
