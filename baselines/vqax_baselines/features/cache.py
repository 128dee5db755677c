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

_KEY_BYTES = 32


class FeatureCache:
    """Keys are written after their features, so a crash leaves at most a tail that the next append overwrites."""

    def __init__(self, folder: Path) -> None:
        self._keys, self._values, self._shape = folder / "keys", folder / "values", folder / "shape.json"
        self._lock = filelock.FileLock(folder / "lock")

    def places(self) -> dict[str, int]:
        """The row of each image's SHA-256."""
        keys = self._keys.read_bytes() if (count := self._count()) else b""
        return {keys[n * _KEY_BYTES : (n + 1) * _KEY_BYTES].hex(): n for n in range(count)}

    def values(self) -> NDArray[np.float16]:
        return np.memmap(self._values, np.float16, "r", shape=(self._count(), *json.loads(self._shape.read_text())))

    def append(self, digests: Sequence[str], features: NDArray[np.float16]) -> None:
        with self._lock:
            if not (count := self._count()):
                write_file(self._shape, json.dumps(features.shape[1:]))
            if self._keys.exists():
                os.truncate(self._keys, count * _KEY_BYTES)  # keys must never outnumber features
            keys = bytes.fromhex("".join(digests))
            for path, width, data in (
                (self._values, features[0].nbytes, features.data),
                (self._keys, _KEY_BYTES, keys),
            ):
                with path.open("ab") as file:
                    file.truncate(count * width)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())

    def _count(self) -> int:
        if not all(path.exists() for path in (self._keys, self._values, self._shape)):
            return 0
        width = 2 * math.prod(json.loads(self._shape.read_text()))
        return int(min(self._keys.stat().st_size // _KEY_BYTES, self._values.stat().st_size // width))
