"""Masks that were painted before. Decoding a brush takes about 10 ms, too long to repeat at every `status`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from vqax_annotation.labelstudio.painting import paint
from vqax_annotation.labelstudio.regions import Region
from vqax_tools.io.atomic import write_file
from vqax_tools.io.masks import Floats, encode_mask, to_coco_rle, to_grid
from vqax_tools.schema import GRID


class PaintedMask(msgspec.Struct, array_like=True):
    """One mask, in each of the forms that are needed of it."""

    png: bytes
    """For the release."""
    coverage: float
    """The share of the image that it covers."""
    counts: str
    """COCO's run lengths, for intersection over union."""
    cells: bytes
    """Its mass in each cell of a coarse grid, as 64-bit floats, for rank correlation."""


def stack_grids(masks: Sequence[PaintedMask]) -> Floats:
    """The masks' grids, with shape (masks, GRID, GRID)."""
    cells = b"".join(mask.cells for mask in masks)
    return np.frombuffer(cells).reshape(-1, GRID, GRID)


class MaskCache:
    """One file of masks, by the digest of what each was painted from. A missing or damaged file is an empty cache."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._used: dict[bytes, PaintedMask] = {}
        try:
            self._saved = msgspec.msgpack.decode(path.read_bytes(), type=dict[bytes, PaintedMask])
        except (OSError, msgspec.DecodeError):
            self._saved = {}

    def painted(self, result: msgspec.Raw, width: int, height: int) -> PaintedMask:
        """The mask of an annotation's result, on an image of this size.

        Raises:
            WrongSize: It was drawn on an image of another size.
            msgspec.DecodeError: The result is not a list of regions.
        """
        key = hashlib.sha256(f"{width} {height} ".encode() + bytes(result)).digest()
        mask = self._saved.get(key) or _paint_result(result, width, height)
        self._used[key] = mask
        return mask

    def save(self) -> None:
        """Keep the masks that were asked for, and drop the rest."""
        if self._used.keys() != self._saved.keys():
            write_file(self._path, msgspec.msgpack.encode(self._used))


def _paint_result(result: msgspec.Raw, width: int, height: int) -> PaintedMask:
    regions = msgspec.json.decode(result, type=list[Region])
    mask = paint(regions, width, height)
    return PaintedMask(
        png=encode_mask(mask),
        coverage=float(np.count_nonzero(mask) / mask.size),
        counts=to_coco_rle(mask)["counts"],
        cells=to_grid(mask, GRID).tobytes(),
    )
