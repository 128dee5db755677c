"""One shard of an open release: held open, and verified before it is read.

An open file keeps its content when a build gives its name to another. That is how a `Release` stays one version.
"""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.decoding import LFS_POINTER_PROBLEM, LFS_POINTER_START
from vqax_tools.release.manifest import FileEntry

REMEDY = "Rebuild the release, or pull it again."
_CHUNK_BYTES = 1 << 20
_PHOTO_COLUMN = "image.bytes"


def open_file(path: Path) -> pa.NativeFile:
    """A file that threads, and forked processes, can read at once."""
    return pa.OSFile(os.fsencode(path))  # as bytes, because pyarrow refuses a name that is not UTF-8


def whole_sha256(file: pa.NativeFile) -> str:
    return _sha256_of(file, [(0, file.size())])


def text_sha256(file: pa.NativeFile) -> str:
    """The digest of all bytes of a shard but its photos. The footer, which says where those are, is included."""
    metadata = pq.read_metadata(file)
    photo_column = [column.path for column in metadata.schema].index(_PHOTO_COLUMN)
    ranges = []
    start = 0
    for group in range(metadata.num_row_groups):
        photos = metadata.row_group(group).column(photo_column)
        ranges.append((start, photos.data_page_offset))
        start = photos.data_page_offset + photos.total_compressed_size
    ranges.append((start, file.size()))
    return _sha256_of(file, ranges)


def _sha256_of(file: pa.NativeFile, ranges: Sequence[tuple[int, int]]) -> str:
    digest = hashlib.sha256()
    for start, end in ranges:
        for chunk in _chunks(file, start, min(end, file.size())):
            digest.update(chunk)
    return digest.hexdigest()


def _chunks(file: pa.NativeFile, start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _CHUNK_BYTES):
        yield file.read_at(min(_CHUNK_BYTES, end - offset), offset)


class ShardFile:
    """A shard, with all that the manifest says about it. One that is missing or damaged raises only when it is read."""

    def __init__(self, path: Path, entry: FileEntry, rows: int, schema: pa.Schema) -> None:
        self.path = path
        self._entry = entry
        self._rows = rows
        self._schema = schema
        self._file = open_file(path) if path.is_file() else None
        self._lock = threading.Lock()
        # The file's time of change when all of it (True), or all but the photos (False), was found intact.
        self._verified_at: dict[bool, int] = {}

    def close(self) -> None:
        if self._file:
            self._file.close()

    def size_problem(self) -> str | None:
        """The quickest test. Like `problem`, it returns the end of a sentence that begins with the file's name."""
        if not self._file:
            return "is missing"
        if self._status().st_size == self._entry.size:
            return None
        if self._file.read_at(len(LFS_POINTER_START), 0) == LFS_POINTER_START:
            return LFS_POINTER_PROBLEM
        return "does not match its SHA-256"

    def problem(self, *, photos: bool) -> str | None:
        """How the shard differs from what the manifest says. Without `photos`, they are neither read nor verified."""
        with self._lock:
            problem = self.size_problem()
            if problem:
                return problem
            changed_at = self._status().st_mtime_ns
            whole = photos or not self._entry.text_sha256
            if changed_at in (self._verified_at.get(True), self._verified_at.get(whole)):
                return None
            problem = self._digest_problem(whole) or self._layout_problem()
            if not problem:
                self._verified_at[whole] = changed_at
            return problem

    def verify(self, *, photos: bool) -> None:
        problem = self.problem(photos=photos)
        if problem:
            raise VqaxError(f"{self.path} {problem}. {REMEDY}")

    @contextmanager
    def parquet(self, *, photos: bool) -> Iterator[pq.ParquetFile]:
        """The shard for reading. It is verified before the block, and again after it if it was written to meanwhile."""
        self.verify(photos=photos)
        try:
            yield pq.ParquetFile(self._file, page_checksum_verification=True, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise VqaxError(f"{self.path} cannot be read: {error}. {REMEDY}") from None
        self.verify(photos=photos)

    def save_as(self, target: Path) -> None:
        """Put this very version at `target`, verified: as a second name for the file if possible, else as a copy."""
        self.verify(photos=True)
        if self._link(target):
            return
        with target.open("wb") as copy:
            copy.writelines(_chunks(self._file, 0, self._entry.size))

    def lend_as(self, target: Path) -> None:
        """`save_as` for a scratch file that is needed only while the release is open. On Linux it never copies."""
        self.verify(photos=True)
        if self._link(target):
            return
        assert self._file
        open_file_name = Path(f"/proc/{os.getpid()}/fd/{self._file.fileno()}")
        if open_file_name.exists():
            target.symlink_to(open_file_name)
        else:
            self.save_as(target)

    def _link(self, target: Path) -> bool:
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            os.link(self.path.resolve(), target)
            if os.path.samestat(target.stat(), self._status()):
                return True
            target.unlink()  # the name is a newer version's by now
        return False

    def _status(self) -> os.stat_result:
        assert self._file
        if self._file.closed:
            raise VqaxError(f"{self.path} belongs to a release that was closed. Open it again.")
        return os.fstat(self._file.fileno())

    def _digest_problem(self, whole: bool) -> str | None:
        if whole:
            is_intact = whole_sha256(self._file) == self._entry.sha256
        else:
            try:
                is_intact = text_sha256(self._file) == self._entry.text_sha256
            except (pa.ArrowException, OSError, ValueError):  # not even the footer is as it was
                is_intact = False
        return None if is_intact else "does not match its SHA-256"

    def _layout_problem(self) -> str | None:
        try:
            metadata = pq.read_metadata(self._file)
            schema = metadata.schema.to_arrow_schema()
        except (pa.ArrowException, OSError):
            return "is not Parquet"
        missing = [name for name in self._schema.names if name not in schema.names]
        if missing:
            return f"lacks the column {first_few(missing)}"
        surplus = [name for name in schema.names if name not in self._schema.names]
        if surplus:
            return f"has the column {first_few(surplus)}, which the manifest does not declare"
        if not schema.equals(self._schema):
            return "has columns of another type or order than a release's"
        if metadata.num_rows != self._rows or not self._rows:
            return f"has {counted(metadata.num_rows, 'row')}, where the manifest says {self._rows:,}"
        return None
