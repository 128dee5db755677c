"""Listing the files below folders and inside zip and tar archives, without unpacking them."""

import lzma
import os
import tarfile
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from vqax_tools.errors import Conflict, VqaxError
from vqax_tools.io.decoding import LFS_POINTER_START, refuse_lfs_pointer
from vqax_tools.io.files import cache_folder, is_inside

MAX_FILE_BYTES = 2 << 30
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_MEMBERS = 2_000_000
MAX_EXPANSION = 200
"""Real JSON shrinks 10 to 30 times. An empty mask shrinks a thousandfold, so smaller files are exempt."""
_EXEMPT_BYTES = 256 << 20
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ARCHIVE_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


@dataclass(slots=True)
class SourceFile:
    """A file that can be read, whether it lies on the disk, in an archive or in a release."""

    label: str
    """Where the file is, for messages. It continues through archives: `a.zip/b/c.json`."""
    load: Callable[[int], bytes]
    """Returns the content, or refuses if that has the given number of bytes or more."""
    size: Callable[[], int]
    """In bytes. It may be an estimate."""
    spool: Callable[[], object] | None = None
    """Set for files of a compressed tar. See `prefetch`."""
    position: int = 0

    @property
    def name(self) -> str:
        return self.label.rpartition("/")[2]

    def read(self, limit: int = MAX_FILE_BYTES) -> bytes:
        with _blaming(self.label):
            return self.load(limit)


def on_disk(path: Path) -> SourceFile:
    return SourceFile(path.as_posix(), partial(_read_path, path), partial(_size_of, path))


def read_agreed(files: Sequence[SourceFile], limit: int = MAX_FILE_BYTES) -> bytes:
    """The content of several files that all stand for the same one, such as a photo that two folders hold."""
    data = files[0].read(limit)
    for other in files[1:]:
        if other.read(limit) != data:
            raise Conflict(f"{files[0].label} and {other.label} differ but stand for one file. Supply only one.")
    return data


def prefetch(files: Iterable[SourceFile]) -> None:
    """Copy files of compressed tars to the disk in one forward pass. Each step back would decompress from the start."""
    in_compressed_tars = [file for file in files if file.spool]
    for file in sorted(in_compressed_tars, key=lambda file: file.position):
        assert file.spool
        with _blaming(file.label):
            file.spool()


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_TAR_SUFFIXES))


def is_clutter(name: str) -> bool:
    """Hidden files, and the folder that macOS adds to archives."""
    return name == "__MACOSX" or (name.startswith(".") and name != ".")


def walk(path: Path, stack: ExitStack, enter: Callable[[Path], bool]) -> Iterator[SourceFile]:
    """Every file at or below `path`, in the folders that `enter` allows. Archives stay open until `stack` closes."""
    visited = set()  # links may lead in a circle

    def visit(entry: Path, is_folder: bool) -> Iterator[SourceFile]:
        if is_folder:
            real_path = entry.resolve()
            if real_path in visited or not enter(entry):
                return
            visited.add(real_path)
            for child in sorted(os.scandir(entry), key=lambda child: child.name):
                if not is_clutter(child.name):
                    yield from visit(entry / child.name, child.is_dir())
        elif is_archive(entry.name):
            stream = stack.enter_context(entry.open("rb"))
            yield from _members(entry.as_posix(), stream, stack, depth=1)
        else:
            yield on_disk(entry)

    return visit(path, path.is_dir())


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    try:
        yield
    except _ARCHIVE_ERRORS as error:
        raise VqaxError(f"{label} cannot be read: {error}. If it is cut off or damaged, copy it again.") from None


def _size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # reading it will say why
        return 0


def _read_path(path: Path, limit: int) -> bytes:
    _require_size(path.as_posix(), path.stat().st_size, limit)
    return path.read_bytes()


def _require_size(label: str, size: int, limit: int) -> None:
    if size >= limit:
        in_words = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        raise VqaxError(f"{label} is not below the limit of {in_words} for one such file.")


def _require_modest_expansion(label: str, size: int, packed_size: int) -> None:
    if size > max(_EXEMPT_BYTES, MAX_EXPANSION * packed_size):
        raise VqaxError(f"{label} expands more than {MAX_EXPANSION} times. If it is genuine, unpack it first.")


def _members(label: str, stream: IO[bytes], stack: ExitStack, depth: int) -> Iterator[SourceFile]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise VqaxError(f"{label}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep. Unpack the outer one.")
    stream.seek(0)
    refuse_lfs_pointer(stream.read(len(LFS_POINTER_START)), label)
    with _blaming(label):
        is_zip = label.lower().endswith(".zip")
        files = _zip_members(label, stream, stack) if is_zip else _Tar(label, stream, stack).members()
        for count, file in enumerate(files):
            inner_path = file.label.removeprefix(label + "/")
            if count >= MAX_ARCHIVE_MEMBERS:
                raise VqaxError(f"{label} has more than the limit of {MAX_ARCHIVE_MEMBERS:,} files.")
            if not is_inside(inner_path):
                raise VqaxError(f"{label} holds {inner_path!r}, a path that leaves the archive. Repack it.")
            if any(map(is_clutter, inner_path.split("/"))):
                continue
            if is_archive(inner_path):
                copy = _scratch_file(stack)
                copy.write(file.read())
                yield from _members(file.label, copy, stack, depth + 1)
            else:
                yield file


def _scratch_file(stack: ExitStack) -> IO[bytes]:
    # The cache is on a disk, while /tmp is often in memory.
    return stack.enter_context(tempfile.TemporaryFile(dir=cache_folder("scratch")))


def _zip_members(label: str, stream: IO[bytes], stack: ExitStack) -> Iterator[SourceFile]:
    archive = stack.enter_context(zipfile.ZipFile(stream))

    def load(member: zipfile.ZipInfo, limit: int) -> bytes:
        _require_size(f"{label}/{member.filename}", member.file_size, limit)
        _require_modest_expansion(f"{label}/{member.filename}", member.file_size, member.compress_size)
        with archive.open(member) as content:
            return content.read(member.file_size + 1)  # one more, so that the end and its checksum are reached

    for member in archive.infolist():
        if not member.is_dir():
            inner_path = member.filename.replace("\\", "/")
            size = partial(getattr, member, "file_size")
            yield SourceFile(f"{label}/{inner_path}", partial(load, member), size)


class _Tar:
    """An open tar archive. If it is compressed, members can be spooled to a scratch file, and are then read there."""

    def __init__(self, label: str, stream: IO[bytes], stack: ExitStack) -> None:
        self._label = label
        self._packed_size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        self._archive = stack.enter_context(tarfile.open(fileobj=stream))  # noqa: SIM115
        self._is_compressed = self._archive.fileobj is not stream
        self._spool = _scratch_file(stack) if self._is_compressed else stream
        self._spooled_at: dict[int, int] = {}
        self._lock = threading.RLock()  # all threads share one position in each stream

    def members(self) -> Iterator[SourceFile]:
        for member in self._archive:
            # Listing a tar decompresses all of it. A whole one may expand ten times further than a single file.
            _require_modest_expansion(self._label, member.offset_data + member.size, 10 * self._packed_size)
            if member.isfile():
                spool = partial(self._add_to_spool, member) if self._is_compressed else None
                size = partial(getattr, member, "size")
                label = f"{self._label}/{member.name}"
                yield SourceFile(label, partial(self._load, member), size, spool, member.offset)

    def _add_to_spool(self, member: tarfile.TarInfo) -> None:
        if member.offset not in self._spooled_at:
            content = self._load(member, MAX_FILE_BYTES)
            self._spooled_at[member.offset] = self._spool.seek(0, os.SEEK_END)
            self._spool.write(content)

    def _load(self, member: tarfile.TarInfo, limit: int) -> bytes:
        _require_size(f"{self._label}/{member.name}", member.size, limit)
        _require_modest_expansion(f"{self._label}/{member.name}", member.size, self._packed_size)
        with self._lock:
            if member.offset in self._spooled_at:
                self._spool.seek(self._spooled_at[member.offset])
                return self._spool.read(member.size)
            content = self._archive.extractfile(member)
            return content.read() if content else b""
