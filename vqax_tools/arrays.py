"""Reading `.npy` and `.npz` files without unpickling or trusting their declared size."""

import io
import math
import zipfile
import zlib
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from vqax_tools.errors import VqaxError

MAX_ARRAY_BYTES = 1 << 30


def read_array(data: bytes) -> NDArray[Any]:
    try:
        if not data.startswith(b"PK"):
            return _read_npy(io.BytesIO(data), data)
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if len(names := archive.namelist()) != 1:
                raise VqaxError(f"holds {len(names)} arrays, not one")
            with archive.open(names[0]) as stream:
                return _read_npy(stream)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise VqaxError(f"is cut off or is not a NumPy array: {error}") from None


def _read_npy(stream: IO[bytes], whole: bytes | None = None) -> NDArray[Any]:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(stream)
    if dtype.kind not in "biuf":
        raise VqaxError(f"holds {'pickled objects, which are never loaded' if dtype.hasobject else dtype}, not numbers")
    if not 0 <= (size := math.prod(shape) * dtype.itemsize) <= MAX_ARRAY_BYTES:
        raise VqaxError(f"has shape {shape}, beyond the limit of {MAX_ARRAY_BYTES >> 30} GiB for an array")
    content = stream.read(size) if whole is None else memoryview(whole)[stream.tell() :][:size]  # saves a copy
    return np.frombuffer(content, dtype).reshape(shape, order="F" if fortran_order else "C")
