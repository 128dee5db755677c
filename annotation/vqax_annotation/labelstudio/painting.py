"""From Label Studio's brush strokes, polygons and rectangles to a mask."""

import math
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from vqax_annotation.labelstudio.regions import Region, Value, WrongSize
from vqax_tools.io.masks import Grey

_Point = tuple[float, float]

# Strokes are anti-aliased. Counting every touched pixel would fatten thin ones by a tenth.
_MIN_OPACITY = 128
_RGBA_CHANNELS = 4
# The time and memory that a polygon takes grow with its size, so one that reaches this far outside is refused.
_MAX_REACH_IN_IMAGE_SIZES = 4


def paint(regions: list[Region], width: int, height: int) -> Grey:
    """The union of all regions, on the upright image: browsers apply EXIF rotation, as `load_dataset` does.

    >>> left_half = Value(x=0, y=0, width=50, height=100)
    >>> paint([Region("rectanglelabels", left_half, 4, 2)], width=4, height=2).tolist()
    [[255, 255, 0, 0], [255, 255, 0, 0]]

    Raises:
        WrongSize: A region was drawn on an image of another size.
    """
    mask = np.zeros((height, width), bool)
    for region in regions:
        rle = region.value.rle
        corners = _corners(region.value, width, height) if rle is None else []
        if rle is None and len(corners) < 3:  # a text, a choice, or a polygon without an inside
            continue
        if (region.original_width, region.original_height) != (width, height):
            raise WrongSize
        if rle is None:
            mask |= _fill_polygon(corners, width, height)
        else:
            mask |= _decode_brush(rle, width, height)
    return mask.astype(np.uint8) * np.uint8(255)


def _decode_brush(rle: list[int], width: int, height: int) -> NDArray[np.bool_]:
    from label_studio_sdk.converter.brush import decode_rle

    try:
        # The first four bytes give the decoded length. It is checked before that much memory is claimed.
        decoded_length = int.from_bytes(bytes(rle[:4]))
        if decoded_length != height * width * _RGBA_CHANNELS:
            raise WrongSize
        pixels = decode_rle(rle).reshape(height, width, _RGBA_CHANNELS)
    except (ValueError, IndexError):
        raise WrongSize from None
    opacity = pixels[..., 3]
    return opacity >= _MIN_OPACITY


def _fill_polygon(corners: list[_Point], width: int, height: int) -> NDArray[np.bool_]:
    coordinates = list(chain.from_iterable(corners))  # x, y, x, y, ...
    run_lengths = coco_mask.frPyObjects([coordinates], height, width)
    return coco_mask.decode(run_lengths)[..., 0] > 0


def _corners(value: Value, width: int, height: int) -> list[_Point]:
    """Of a polygon or a rectangle, in pixels. Other regions have none."""
    if value.points is not None:
        corners = [(x * width / 100, y * height / 100) for x, y in value.points]
    elif value.x is not None:
        origin = (value.x * width / 100, value.y * height / 100)
        size = (value.width * width / 100, value.height * height / 100)
        corners = _turned_rectangle(origin, size, value.rotation)
    else:
        return []
    max_reach = _MAX_REACH_IN_IMAGE_SIZES * (width + height)
    if any(abs(x) > max_reach or abs(y) > max_reach for x, y in corners):
        raise WrongSize
    return corners


def _turned_rectangle(origin: _Point, size: _Point, degrees: float) -> list[_Point]:
    """The corners of a rectangle that is turned clockwise about its first one. The y axis points down.

    >>> [(round(x), round(y)) for x, y in _turned_rectangle((10, 10), (4, 2), 90)]
    [(10, 10), (10, 14), (8, 14), (8, 10)]
    """
    left, top = origin
    width, height = size
    cos = math.cos(math.radians(degrees))
    sin = math.sin(math.radians(degrees))
    offsets = [(0, 0), (width, 0), (width, height), (0, height)]
    return [(left + x * cos - y * sin, top + x * sin + y * cos) for x, y in offsets]
