"""Features by image content, in one append-only memory-mapped file per backbone."""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path

import filelock
import numpy as np
from numpy.typing import NDArray

from vqax_tools.io.atomic import write_file

_KEY_BYTES = 32  # a SHA-256
_VALUE_BYTES = 2  # a float16


class FeatureCache:
    """A folder with the images' digests in `keys`, their features in `values`, and one image's `shape.json`.

    Keys are written after their features, so a crash leaves at most a tail that the next append overwrites.
    """

    def __init__(self, folder: Path) -> None:
        self._keys = folder / "keys"
        self._values = folder / "values"
        self._shape = folder / "shape.json"
        self._lock = filelock.FileLock(folder / "lock")

    def places(self) -> dict[str, int]:
        """Each image's place in `values`, by its SHA-256."""
        count = self._count()
        keys = self._keys.read_bytes() if count else b""
        places = {}
        for place in range(count):
            start = place * _KEY_BYTES
            places[keys[start : start + _KEY_BYTES].hex()] = place
        return places

    def values(self) -> NDArray[np.float16]:
        """(images, cells, channels), mapped from the disk."""
        return np.memmap(self._values, np.float16, "r", shape=(self._count(), *self._image_shape()))

    def append(self, digests: Sequence[str], features: NDArray[np.float16]) -> None:
        with self._lock:
            count = self._count()
            if count == 0:
                write_file(self._shape, json.dumps(features.shape[1:]))
            if self._keys.exists():
                os.truncate(self._keys, count * _KEY_BYTES)  # or a stale key would come to name the new features
            _write_at(self._values, count * features[0].nbytes, features.data)
            _write_at(self._keys, count * _KEY_BYTES, bytes.fromhex("".join(digests)))

    def _count(self) -> int:
        """The number of images whose key and features are both whole."""
        if not (self._keys.exists() and self._values.exists() and self._shape.exists()):
            return 0
        image_bytes = _VALUE_BYTES * math.prod(self._image_shape())
        whole_keys = self._keys.stat().st_size // _KEY_BYTES
        whole_values = self._values.stat().st_size // image_bytes
        return min(whole_keys, whole_values)

    def _image_shape(self) -> list[int]:
        return json.loads(self._shape.read_text())


def _write_at(path: Path, offset: int, data: bytes | memoryview) -> None:
    """Replace all from `offset` on with `data`, and wait until that is on the disk."""
    with path.open("ab") as file:
        file.truncate(offset)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
