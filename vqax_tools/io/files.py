"""Small helpers for paths and files."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vqax_tools.errors import VqaxError

PathLike = str | os.PathLike[str]


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    """One path or several, as a list. A lone string would otherwise be taken for many one-letter paths."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    return [Path(path) for path in given]


def cache_folder(*parts: str) -> Path:
    """A folder in the user's cache, which the variable VQAX_CACHE moves. It is made if need be."""
    import platformdirs

    root = os.environ.get("VQAX_CACHE") or platformdirs.user_cache_dir("vqax-tools")
    folder = Path(root, *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_inside(relative: str) -> bool:
    r"""Whether a path from a manifest or an archive stays below its root on every platform.

    >>> is_inside("a/b.json"), is_inside("a/../../b"), is_inside(r"C:\b")
    (True, False, False)
    """
    path = PurePosixPath(relative.replace("\\", "/"))
    if not path.parts or path.is_absolute():
        return False
    starts_with_drive = path.parts[0].endswith(":")
    return not starts_with_drive and ".." not in path.parts


def write_inside(root: Path, relative: str, content: bytes) -> None:
    """Write a file whose name comes from data, and so must not be trusted to stay below `root`."""
    if not is_inside(relative):
        raise VqaxError(f"The file name {relative!r} would leave the output folder. Run `vqax-tools check`.")
    path = root / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def link_or_copy(source: PathLike, target: PathLike) -> None:
    """Give a file a second name or, where the file system cannot, copy it."""
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
