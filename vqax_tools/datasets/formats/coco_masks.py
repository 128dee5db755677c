"""Masks in COCO's instance format: polygons and run lengths.

An annotation belongs to the row that its `row_id` or `question_id` names, or else to every row of its image.
A row's annotations are united into one mask for each value of their `annotator`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from vqax_tools.datasets.definition import Masks, MaskSource
from vqax_tools.datasets.formats.mask_files import fitted_masks
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.images import MAX_PIXELS
from vqax_tools.io.photo_names import image_key
from vqax_tools.schema import MAX_MASKS_PER_ROW

_MAX_OVERHANG = 2  # a polygon may leave its image, but by no more than this many times the image's size


class _RunLengths(msgspec.Struct):
    size: tuple[int, int]
    """Height and width."""
    counts: str | list[int]


class _Annotation(msgspec.Struct):
    image_id: int | str
    segmentation: _RunLengths | list[list[float]] | None = None
    row_id: int | str | None = None
    question_id: int | str | None = None
    annotator: int | str | None = None


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Instances(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]


class _Shape(NamedTuple):
    annotation: _Annotation
    image: _Image


class CocoMasks:
    """The annotations of one file."""

    def __init__(self, file: SourceFile) -> None:
        self.label = file.label
        document = decode_typed(file.read(), _Instances, file.label)
        images = {image.id: image for image in document.images}
        self.annotation_count = len(document.annotations)
        self._by_row: dict[str, list[_Shape]] = defaultdict(list)
        self._by_photo: dict[str, list[_Shape]] = defaultdict(list)
        self._used: set[int] = set()
        for annotation in document.annotations:
            image = images.get(annotation.image_id)
            if not image:
                raise VqaxError(f"{file.label}: an annotation is of image {annotation.image_id}, which is not listed.")
            row_id = annotation.question_id if annotation.row_id is None else annotation.row_id
            if row_id is None:
                self._by_photo[image_key(image.file_name)].append(_Shape(annotation, image))
            else:
                self._by_row[str(row_id)].append(_Shape(annotation, image))

    def for_row(self, row_id: str, photo_path: str) -> MaskSource | None:
        """The masks of a row, whose table names its photo by `photo_path`."""
        shapes = self._by_row.get(row_id, []) + _of_photo(self._by_photo.get(image_key(photo_path), []), photo_path)
        self._used.update(id(shape.annotation) for shape in shapes)
        return MaskSource(self.label, partial(_draw, shapes)) if shapes else None

    @property
    def unused_count(self) -> int:
        """How many annotations no row has asked for."""
        return self.annotation_count - len(self._used)


def _of_photo(shapes: list[_Shape], photo_path: str) -> list[_Shape]:
    """Where photos of several folders share a name, the folder tells them apart."""
    if len({shape.image.id for shape in shapes}) < 2:
        return shapes
    return [shape for shape in shapes if _ends_alike(shape.image.file_name, photo_path)]


def _ends_alike(first: str, second: str) -> bool:
    first_parts = reversed(first.replace("\\", "/").lower().split("/"))
    second_parts = reversed(second.replace("\\", "/").lower().split("/"))
    return all(one == other for one, other in zip(first_parts, second_parts, strict=False))


def _draw(shapes: Sequence[_Shape], image_size: tuple[int, int] | None) -> Masks:
    by_annotator: dict[object, NDArray[np.bool_]] = {}
    for annotation, image in shapes:
        stated_size = (image.width, image.height) if image.width and image.height else image_size
        pixels = _pixels(annotation, stated_size)
        if any(plane.shape != pixels.shape for plane in by_annotator.values()):
            raise VqaxError("has annotations of different sizes")
        by_annotator[annotation.annotator] = by_annotator.get(annotation.annotator, pixels) | pixels
        if len(by_annotator) > MAX_MASKS_PER_ROW:
            raise VqaxError(f"has more than the limit of {MAX_MASKS_PER_ROW} annotators")
    digest = hashlib.sha256(msgspec.json.encode(shapes)).hexdigest()
    return fitted_masks(np.stack(list(by_annotator.values())), image_size, digest)


def _pixels(annotation: _Annotation, size: tuple[int, int] | None) -> NDArray[np.bool_]:
    if not annotation.segmentation:
        raise VqaxError("has an annotation with no segmentation, such as a mere box")
    if isinstance(annotation.segmentation, _RunLengths):
        return _from_run_lengths(annotation.segmentation)
    if not size:
        raise VqaxError("has polygons, and neither it nor a photo gives their image's size")
    return _from_polygons(annotation.segmentation, *size)


def _require_size(width: int, height: int) -> None:
    if min(width, height) < 1 or width * height > MAX_PIXELS:
        raise VqaxError(f"is {width}x{height}, which is empty or beyond the limit of {MAX_PIXELS:,} pixels")


def _from_polygons(polygons: list[list[float]], width: int, height: int) -> NDArray[np.bool_]:
    """pycocotools draws them, so that they are the very pixels that other tools see."""
    from pycocotools import mask as coco_mask

    _require_size(width, height)
    for polygon in polygons:
        if len(polygon) < 6 or len(polygon) % 2:
            raise VqaxError("has a polygon that is not at least three pairs of x and y")
        if not np.abs(polygon).max() <= _MAX_OVERHANG * max(width, height):
            raise VqaxError("has a polygon far outside its image")
    if max(max(polygon) for polygon in polygons) <= 1 < min(width, height):
        raise VqaxError("has a polygon in fractions of the image. COCO's are in pixels")
    united = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))
    return _from_run_lengths(_RunLengths((height, width), united["counts"].decode()))


def _from_run_lengths(runs: _RunLengths) -> NDArray[np.bool_]:
    """Runs alternate between background and mask, and go down each column in turn.

    pycocotools' decoder trusts the runs, and would read or write outside the mask.

    >>> _from_run_lengths(_RunLengths((2, 2), [1, 2, 1])).astype(int).tolist()
    [[0, 1], [1, 0]]
    """
    height, width = runs.size
    _require_size(width, height)
    lengths = _decompressed(runs.counts) if isinstance(runs.counts, str) else runs.counts
    if sum(lengths) != width * height or min(lengths) < 0:
        raise VqaxError("has run lengths that do not add up to its size")
    is_mask_run = np.arange(len(lengths)) % 2 == 1
    return np.repeat(is_mask_run, lengths).reshape((height, width), order="F")


def _decompressed(text: str) -> list[int]:
    """COCO's compressed runs. Each character, less 48, holds five bits of a number and a flag that more follow.

    The numbers are signed. From the fourth on, each is the difference to the run before the last.

    >>> _decompressed("121")
    [1, 2, 1]
    """
    lengths: list[int] = []
    number = 0
    bits = 0
    for character in text:
        code = ord(character) - 48
        if not 0 <= code < 64 or bits > 40:
            raise VqaxError("has run lengths that are not in COCO's encoding")
        number |= (code & 0b11111) << bits
        bits += 5
        if code & 0b100000:
            continue
        if code & 0b10000:  # the sign
            number -= 1 << bits
        lengths.append(number + lengths[-2] if len(lengths) > 2 else number)
        number = 0
        bits = 0
    return lengths
