"""Finding copies of a picture that were re-encoded or resized.

Two pictures count as the same if their 16x16 thumbnails differ nowhere by more than a few levels. Comparing all
pairs would be too slow, so a k-d tree over the means of each thumbnail's four quarters first picks the candidates.
Means are never further apart than the pixels that they average, so the tree misses no pair.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from vqax_tools.io.images import decode_image

Thumbnail = NDArray[np.uint8]
"""Of shape (16, 16, 3)."""

_SIDE = 16
_SAME_PICTURE_LEVELS = 10
"""Re-encoding a JPEG moves a thumbnail's pixels by up to 7 levels. Distinct MPII frames differ by 22 or more."""


def thumbnail_of(photo: bytes) -> Thumbnail:
    # A reduced JPEG decode still reads every coefficient, so it fails wherever a full one would.
    pixels = decode_image(photo, at_least=8 * _SIDE)
    return np.asarray(pixels.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))


def look_alikes(first: Sequence[Thumbnail], second: Sequence[Thumbnail]) -> Iterator[tuple[int, int]]:
    """Each pair of an index into `first` and one into `second` whose thumbnails show the same picture.

    >>> dark, light = np.full((16, 16, 3), 20, np.uint8), np.full((16, 16, 3), 200, np.uint8)
    >>> list(look_alikes([dark, light], [light + 3]))
    [(1, 0)]
    """
    if not first or not second:
        return
    from scipy.spatial import KDTree

    tree = KDTree(_quarter_means(first))
    first_pixels = np.stack(first).reshape(len(first), -1)  # (pictures, 768)
    for second_index, means in enumerate(_quarter_means(second)):
        candidates = np.array(tree.query_ball_point(means, _SAME_PICTURE_LEVELS, p=np.inf), dtype=int)
        pixels = second[second_index].ravel().astype(np.int16)  # signed, so that differences do not wrap around
        distances = np.abs(first_pixels[candidates] - pixels).max(axis=1, initial=0)
        for first_index in candidates[distances <= _SAME_PICTURE_LEVELS]:
            yield int(first_index), second_index


def _quarter_means(thumbnails: Sequence[Thumbnail]) -> NDArray[np.float32]:
    """Of shape (pictures, 12): four quarters of three colours each."""
    half = _SIDE // 2
    quarters = np.stack(thumbnails).reshape(len(thumbnails), 2, half, 2, half, 3)
    means = quarters.mean(axis=(2, 4), dtype=np.float32)
    return np.asarray(means).reshape(len(thumbnails), -1)
