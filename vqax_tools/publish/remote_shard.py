"""Reading a little of a published shard without downloading it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from vqax_tools.errors import VqaxError
from vqax_tools.publish.store import Published, RemoteFiles


@contextmanager
def open_remote_shard(published: Published, path: str) -> Iterator[pq.ParquetFile]:
    """Only the footer is fetched, and then the columns that the block reads."""
    file = _RangedFile(published.files, path, published.manifest.files[path].size)
    try:
        yield pq.ParquetFile(file, pre_buffer=False)
    except pa.ArrowException as error:
        raise VqaxError(f"{published.files.label}: {path} cannot be read: {error}.") from None


class _RangedFile(io.RawIOBase):
    """A file of which each read is one request."""

    def __init__(self, files: RemoteFiles, path: str, size: int) -> None:
        self._files = files
        self._path = path
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = self._size if size < 0 else min(start + size, self._size)
        if self._position <= start:
            return b""
        return self._files.read_range(self._path, start, self._position)
