"""Respecting the permissions of what is replaced, and passing them on to its replacement."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from vqax_tools.errors import VqaxError

_ANY_WRITE_BIT = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def is_read_only(path: Path) -> bool:
    """The mode bits count as well, because the system lets root write to anything."""
    return not os.access(path, os.W_OK) or not path.stat().st_mode & _ANY_WRITE_BIT


def require_writable(path: Path) -> None:
    """Refuse a file or folder that exists and is read-only."""
    if path.exists() and is_read_only(path):
        raise VqaxError(f"{path} is read-only, so nothing was written. Make it writable, or work on a copy.")


def require_replaceable(folder: Path) -> None:
    """Refuse a folder unless all that is in it can be carried over to its replacement, and then removed."""
    require_writable(folder)
    if not os.access(folder, os.R_OK | os.X_OK):
        raise VqaxError(f"{folder} cannot be read, so nothing was written. Move it away, or change its permissions.")
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            require_replaceable(Path(entry))


def copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and access control list of `old`."""
    if old.samefile(new):
        return
    wanted = old.stat()
    current = new.stat()
    if wanted.st_uid != current.st_uid:
        with suppress(PermissionError):  # only root may give a file away
            os.chown(new, wanted.st_uid, -1)
    if wanted.st_gid != current.st_gid:
        try:
            os.chown(new, -1, wanted.st_gid)
        except PermissionError:
            raise VqaxError(
                f"{old} belongs to a group that you are not in, and replacing it would change who may read it. "
                "Change its group, or choose another --out."
            ) from None
    # copystat also copies the access control list, and the times, which must stay those of the new content.
    shutil.copystat(old, new)
    os.utime(new, ns=(current.st_atime_ns, current.st_mtime_ns))


def copy_permissions_below(old: Path, new: Path) -> None:
    """For each file and folder below `new`, copy the permissions of its namesake below `old`, if there is one."""
    for path in new.rglob("*"):
        namesake = old / path.relative_to(new)
        if namesake.exists() and not namesake.is_symlink() and not path.is_symlink():
            copy_permissions(namesake, path)
