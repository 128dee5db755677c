"""Writing files and folders so that a crash never leaves half of one."""

import ctypes
import hashlib
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from vqax_tools.errors import VqaxError

PathLike = str | os.PathLike[str]


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """A lone string would otherwise be taken for a sequence of one-letter paths."""
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def cache_folder(*parts: str) -> Path:
    """A folder in the user's cache, which VQAX_CACHE moves."""
    import platformdirs

    folder = Path(os.environ.get("VQAX_CACHE") or platformdirs.user_cache_dir("vqax-tools"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_inside(relative: str) -> bool:
    """Whether a path from a manifest or an archive stays below its root on every platform."""
    path = PurePosixPath(relative.replace("\\", "/"))
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and not path.parts[0].endswith(":")


def sync(path: Path) -> None:
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replacing_file(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield scratch
        if durable:
            sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str) -> None:
    with replacing_file(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def link_or_copy(source: PathLike, target: PathLike) -> None:
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@contextmanager
def exclusive(folder: Path, remedy: str = "Wait for it to finish.") -> Iterator[None]:
    """Hold the right to write `folder`, or fail at once if another process has it."""
    import filelock

    folder = folder.resolve()
    lock = filelock.FileLock(_beside(folder, "lock"), timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise VqaxError(f"Another vqax-tools process is writing {folder}. {remedy}") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder` once the block succeeds."""
    folder = folder.resolve()
    staging, retired = _beside(folder, "new"), _beside(folder, "old")
    with exclusive(folder):
        if retired.exists() and not folder.exists():
            retired.rename(folder)  # an earlier run died between the two renames below
        for leftover in (staging, retired):
            shutil.rmtree(leftover, ignore_errors=True)
        staging.mkdir(parents=True)
        try:
            yield staging
            was_current = Path.cwd() == folder
            if not folder.exists():
                staging.rename(folder)
            elif not _exchange(staging, folder):
                folder.rename(retired)
                staging.rename(folder)
            if was_current:
                os.chdir(folder)
            shutil.rmtree(retired, ignore_errors=True)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """`replacing_folder` for output that must not displace anything."""
    with replacing_folder(folder) as staging:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise VqaxError(f"{folder} exists and is not an empty folder. Choose another --out, or remove it.")
        yield staging


def _beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(f".{folder.name}.vqax.{suffix}")


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the platform and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    at_cwd, rename_exchange = -100, 2
    return rename is not None and rename(at_cwd, bytes(first), at_cwd, bytes(second), rename_exchange) == 0
