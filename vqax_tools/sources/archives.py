"""Listing the files below folders and inside zip and tar archives, without unpacking them."""

import lzma
import os
import tarfile
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from vqax_tools.errors import VqaxError
from vqax_tools.files import cache_folder, is_inside

MAX_FILE_BYTES = 2 << 30
MAX_EXPANSION = 200
"""Real JSON shrinks 10 to 30 times. An empty mask shrinks a thousandfold, hence the floor below."""
_EXPANSION_FLOOR_BYTES = 256 << 20
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_MEMBERS = 2_000_000
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ARCHIVE_ERRORS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


@dataclass(slots=True)
class SourceFile:
    label: str
    """Where the file is, for messages. It continues through archives: `a.zip/b/c.json`."""
    load: Callable[[], bytes]
    prefetch: Callable[[], object] | None = None
    position: int = 0

    @property
    def name(self) -> str:
        return self.label.rpartition("/")[2]

    def read(self) -> bytes:
        with _blaming(self.label):
            return self.load()


def on_disk(path: Path) -> SourceFile:
    return SourceFile(path.as_posix(), partial(_read_path, path))


def prefetch(files: Iterable[SourceFile]) -> None:
    """Fetch files of compressed tars in one forward pass, since each step back decompresses from the start."""
    for file in sorted((file for file in files if file.prefetch), key=lambda file: file.position):
        with _blaming(file.label):
            assert file.prefetch
            file.prefetch()


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_TAR_SUFFIXES))


def is_clutter(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != ".")


def walk(path: Path, stack: ExitStack, enter: Callable[[Path], bool]) -> Iterator[SourceFile]:
    """Every file at or below `path`, in the folders that `enter` allows. Archives stay open until `stack` closes."""
    visited = set()

    def visit(entry: Path, is_folder: bool) -> Iterator[SourceFile]:
        if not is_folder:
            if is_archive(entry.name):
                yield from _members(entry.as_posix(), stack.enter_context(entry.open("rb")), stack, depth=1)
            else:
                yield on_disk(entry)
        elif (real := entry.resolve()) not in visited and enter(entry):
            visited.add(real)
            for child in sorted(os.scandir(entry), key=lambda child: child.name):
                if not is_clutter(child.name):
                    yield from visit(entry / child.name, child.is_dir())

    return visit(path, path.is_dir())


@contextmanager
def _blaming(label: str) -> Iterator[None]:
    try:
        yield
    except _ARCHIVE_ERRORS as error:
        raise VqaxError(f"{label} cannot be read: {error}. If it is cut off or damaged, copy it again.") from None


def _read_path(path: Path) -> bytes:
    _require_size(path.as_posix(), size := path.stat().st_size, size)
    return path.read_bytes()


def _require_size(label: str, size: int, packed: int, limit: float = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise VqaxError(f"{label} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB for one file.")
    if size > max(_EXPANSION_FLOOR_BYTES, MAX_EXPANSION * packed):
        raise VqaxError(f"{label} expands more than {MAX_EXPANSION} times. If it is genuine, unpack it first.")


def _members(label: str, stream: IO[bytes], stack: ExitStack, depth: int) -> Iterator[SourceFile]:
    if depth > MAX_ARCHIVE_DEPTH:
        raise VqaxError(f"{label}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep. Unpack the outer one.")
    list_members = _zip_members if label.lower().endswith(".zip") else _tar_members
    with _blaming(label):
        for count, file in enumerate(list_members(label, stream, stack)):
            inner = file.label[len(label) + 1 :]
            if count >= MAX_ARCHIVE_MEMBERS:
                raise VqaxError(f"{label} has more than the limit of {MAX_ARCHIVE_MEMBERS:,} files.")
            if not is_inside(inner):
                raise VqaxError(f"{label} holds {inner!r}, a path that leaves the archive. Repack it.")
            if any(map(is_clutter, inner.split("/"))):
                continue
            if is_archive(inner):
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

    def load(member: zipfile.ZipInfo) -> bytes:
        _require_size(f"{label}/{member.filename}", member.file_size, member.compress_size)
        with archive.open(member) as content:
            return content.read(member.file_size + 1)

    for member in archive.infolist():
        if not member.is_dir():
            yield SourceFile(label + "/" + member.filename.replace("\\", "/"), partial(load, member))


def _tar_members(label: str, stream: IO[bytes], stack: ExitStack) -> Iterator[SourceFile]:
    packed = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    archive = stack.enter_context(tarfile.open(fileobj=stream))  # noqa: SIM115
    compressed = archive.fileobj is not stream
    spool = _scratch_file(stack) if compressed else stream
    offsets: dict[int, int] = {}
    lock = threading.RLock()

    def extract(member: tarfile.TarInfo) -> bytes:
        _require_size(f"{label}/{member.name}", member.size, packed)
        with lock:
            content = archive.extractfile(member)
            return content.read() if content else b""

    def keep(member: tarfile.TarInfo) -> None:
        if member.offset not in offsets:
            offsets[member.offset] = spool.seek(0, os.SEEK_END)
            spool.write(extract(member))

    def load(member: tarfile.TarInfo) -> bytes:
        with lock:
            if member.offset not in offsets:
                return extract(member)
            spool.seek(offsets[member.offset])
            return spool.read(member.size)

    for member in archive:
        _require_size(label, member.offset_data + member.size, packed * 10, limit=float("inf"))
        if member.isfile():
            ahead = partial(keep, member) if compressed else None
            yield SourceFile(f"{label}/{member.name}", partial(load, member), ahead, member.offset)
