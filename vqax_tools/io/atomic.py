"""Writing files and folders so that a crash never leaves half of one.

New content is made under a hidden name beside its place, and then takes that place in one rename.
"""

import ctypes
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import link_or_copy
from vqax_tools.io.permissions import copy_permissions, copy_permissions_below, require_replaceable, require_writable

# From Linux's <fcntl.h> and <stdio.h>.
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def sync(path: Path) -> None:
    """Wait until the file's content is on the disk."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replacing_file(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place, and the permissions, of `path` once the block succeeds."""
    require_writable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield scratch
        if durable:
            sync(scratch)
        if path.is_file():
            copy_permissions(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: Path, content: bytes | str) -> None:
    """Write a whole file, or nothing. Text is written as UTF-8."""
    if isinstance(content, str):
        content = content.encode()
    with replacing_file(path) as scratch:
        scratch.write_bytes(content)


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
    """Yield an empty folder that takes the place, and the permissions, of `folder` once the block succeeds."""
    folder = folder.resolve()
    if folder in Path.cwd().parents:
        raise VqaxError(f"{folder} would be replaced, and the current folder is inside it. Run this from outside.")
    staging = _beside(folder, "new")
    with exclusive(folder):
        _recover_from_crash(folder)
        if folder.is_dir():
            require_replaceable(folder)
        staging.mkdir(parents=True)
        try:
            if folder.is_dir():
                copy_permissions(folder, staging)  # now, so that new files are never more open than the old
            yield staging
            _put_in_place(staging, folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """`replacing_folder` for output that must not displace anything."""
    with replacing_folder(folder) as staging:
        _require_vacant(folder)
        yield staging
        _require_vacant(folder)  # someone may have saved a file there meanwhile


def is_vacant(folder: Path) -> bool:
    """Whether there is nothing at this path, or only an empty folder."""
    if not folder.exists():
        return True
    return folder.is_dir() and not any(folder.iterdir())


def _require_vacant(folder: Path) -> None:
    if not is_vacant(folder):
        raise VqaxError(f"{folder} exists and is not an empty folder. Choose another --out, or remove it.")


def _beside(folder: Path, suffix: str) -> Path:
    return folder.with_name(f".{folder.name}.vqax.{suffix}")


def _recover_from_crash(folder: Path) -> None:
    retired = _beside(folder, "old")
    if retired.exists() and not folder.exists():
        retired.rename(folder)  # a run died between the renames of `_swap`
    for leftover in (_beside(folder, "new"), retired):
        shutil.rmtree(leftover, ignore_errors=True)
        if leftover.exists():
            raise VqaxError(f"{leftover} is left from an earlier run, and cannot be removed. Look into it, and do so.")


def _put_in_place(staging: Path, folder: Path) -> None:
    if not folder.exists():
        staging.rename(folder)
        return
    copy_permissions_below(folder, staging)
    is_current_folder = Path.cwd() == folder
    _swap(staging, folder)
    if is_current_folder:
        # The user's shell stands in the old folder itself, whatever its name. So refill that one and swap it back.
        _refill(staging, source=folder)
        _swap(staging, folder)


def _refill(folder: Path, source: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    shutil.copytree(source, folder, symlinks=True, copy_function=link_or_copy, dirs_exist_ok=True)
    copy_permissions_below(source, folder)


def _swap(staging: Path, folder: Path) -> None:
    if _exchange(staging, folder):
        return
    retired = _beside(folder, "old")
    folder.rename(retired)
    staging.rename(folder)
    retired.rename(staging)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step. Returns False where the platform or the file system cannot."""
    if sys.platform != "linux":
        return False
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None)
    if renameat2 is None:
        return False
    return renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0
