"""What lies at a path that the user named: a release, or loose files."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile, walk
from vqax_tools.io.files import cache_folder, write_inside
from vqax_tools.release.manifest import CARD, MANIFEST, decode_manifest, is_manifest
from vqax_tools.release.read import Release


class Located(NamedTuple):
    release: Release | None
    """Set if the path itself is a release, or an archive of one."""
    files: list[SourceFile]
    other_releases: list[str]
    """Those that merely lie below the path. They are passed over, or rows that were deleted would come back."""


def is_release(folder: Path) -> bool:
    manifest = folder / MANIFEST
    return manifest.is_file() and is_manifest(manifest.read_bytes())


def locate(path: Path, stack: ExitStack) -> Located:
    """Look at a folder, file or archive. What is found can be read until `stack` closes."""
    if not path.exists():
        raise VqaxError(f"{path} does not exist. Check the path.")
    if is_release(path):
        return Located(stack.enter_context(Release(path)), [], [])
    other_releases = []

    def enter(folder: Path) -> bool:
        if is_release(folder):
            other_releases.append(folder.as_posix())
            return False
        return True

    files = list(walk(path, stack, enter))
    for manifest in [file for file in files if file.name == MANIFEST and is_manifest(file.read())]:
        if manifest.label == path.as_posix():
            raise VqaxError(f"{path} is only the manifest of a release. Name its folder.")
        folder = manifest.label.removesuffix(MANIFEST)
        outside = [file for file in files if not file.label.startswith(folder)]
        if path.is_file() and not outside:
            return Located(_unpack_release(folder, files, stack), [], [])
        other_releases.append(folder.rstrip("/"))
        files = outside
    return Located(None, files, other_releases)


def _unpack_release(folder_label: str, files: Sequence[SourceFile], stack: ExitStack) -> Release:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache_folder("scratch"))))
    by_path = {file.label.removeprefix(folder_label): file for file in files}
    manifest = decode_manifest(by_path[MANIFEST].read(), folder_label + MANIFEST)
    for relative_path, file in by_path.items():
        if relative_path in (MANIFEST, CARD) or relative_path in manifest.files:
            write_inside(scratch, relative_path, file.read())
    return stack.enter_context(Release(scratch))
