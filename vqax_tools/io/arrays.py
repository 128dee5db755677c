"""Reading `.npy` and `.npz` files without unpickling them or trusting their declared size."""

import io
import math
import zipfile
import zlib
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import LFS_POINTER_PROBLEM, LFS_POINTER_START

MAX_ARRAY_BYTES = 1 << 30
_ZIP_START = b"PK"
_NUMBER_KINDS = "biuf"  # NumPy's letters for booleans, integers, unsigned integers and floats


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran_order: bool
    dtype: np.dtype[Any]

    @property
    def size_in_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def array_from(self, content: bytes | memoryview) -> NDArray[Any]:
        order = "F" if self.is_fortran_order else "C"
        return np.frombuffer(content, self.dtype).reshape(self.shape, order=order)  # type: ignore[call-overload]


def read_array(data: bytes) -> NDArray[Any]:
    """The array of an `.npy` file, or the only one of an `.npz`. An error continues "the mask ..."."""
    if data.startswith(LFS_POINTER_START):
        raise VqaxError(LFS_POINTER_PROBLEM)
    try:
        return _read_npz(data) if data.startswith(_ZIP_START) else _read_npy(data)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise VqaxError(f"is cut off or is not a NumPy array: {error}") from None


def _read_npy(data: bytes) -> NDArray[Any]:
    stream = io.BytesIO(data)
    header = _read_header(stream)
    start = stream.tell()
    return header.array_from(memoryview(data)[start : start + header.size_in_bytes])  # a view saves a copy


def _read_npz(data: bytes) -> NDArray[Any]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if len(names) != 1:
            raise VqaxError(f"holds {len(names)} arrays, not one")
        with archive.open(names[0]) as stream:
            header = _read_header(stream)
            return header.array_from(stream.read(header.size_in_bytes))


def _read_header(stream: IO[bytes]) -> _Header:
    if np.lib.format.read_magic(stream) == (1, 0):
        header = _Header(*np.lib.format.read_array_header_1_0(stream))
    else:
        header = _Header(*np.lib.format.read_array_header_2_0(stream))
    if header.dtype.hasobject:
        raise VqaxError("holds pickled objects, which are never loaded, not numbers")
    if header.dtype.kind not in _NUMBER_KINDS:
        raise VqaxError(f"holds {header.dtype}, not numbers")
    if not 0 <= header.size_in_bytes <= MAX_ARRAY_BYTES:
        raise VqaxError(f"has shape {header.shape}, beyond the limit of {MAX_ARRAY_BYTES >> 30} GiB for an array")
    return header
