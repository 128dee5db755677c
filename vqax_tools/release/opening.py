"""Opening all files of a release as one version, even while a build replaces its folder."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.release.columns import arrow_schema, columns
from vqax_tools.release.manifest import CARD, MANIFEST, Manifest, decode_manifest
from vqax_tools.release.shard_file import ShardFile

_ATTEMPTS = 20


class OpenFiles(NamedTuple):
    manifest: Manifest
    manifest_bytes: bytes
    shards: dict[str, ShardFile]
    card: bytes | None


def open_files(folder: Path) -> OpenFiles:
    """If the manifest is still the same file once the others are open, then no build came between them."""
    manifest_path = folder / MANIFEST
    if not manifest_path.is_file():
        raise VqaxError(f"{folder} is not a release: it has no {MANIFEST}. Make one with `vqax-tools build`.")
    for _ in range(_ATTEMPTS):
        with manifest_path.open("rb") as stream:
            try:
                files = _open_listed(folder, stream.read())
            except FileNotFoundError:  # it was there a moment ago
                continue
            if os.path.samestat(os.fstat(stream.fileno()), manifest_path.stat()):
                return files
    raise VqaxError(f"{folder} keeps being replaced while it is opened. Wait for its builds to finish.")


def read_card(folder: Path) -> bytes | None:
    path = own_file(folder, CARD)
    return path.read_bytes() if path.is_file() else None


def own_file(folder: Path, relative: str) -> Path:
    """The path of one of a release's files. A link must not lead to other files of the machine."""
    path = folder / relative
    if not path.resolve().is_relative_to(folder.resolve()) and not _is_link_into_hub_cache(folder, path):
        raise VqaxError(f"{path} is a link that leaves the release. Replace it with the file itself.")
    return path


def _is_link_into_hub_cache(folder: Path, path: Path) -> bool:
    """`snapshot_download` leaves REPOSITORY/snapshots/COMMIT, a folder of links into REPOSITORY/blobs."""
    snapshots = folder.resolve().parent
    if snapshots.name != "snapshots" or not path.is_symlink():
        return False
    target = path.parent / path.readlink()
    return target.parent.resolve() == snapshots.parent / "blobs"


def _open_listed(folder: Path, manifest_bytes: bytes) -> OpenFiles:
    manifest = decode_manifest(manifest_bytes, folder / MANIFEST)
    _allow_open_files(len(manifest.files))
    shards = {}
    for part in manifest.parts:
        schema = arrow_schema(columns(manifest.info(part.dataset), part.embedded))
        for shard in part.shards:
            shards[shard.path] = ShardFile(own_file(folder, shard.path), manifest.files[shard.path], shard.rows, schema)
    return OpenFiles(manifest, manifest_bytes, shards, read_card(folder))


def _allow_open_files(count: int) -> None:
    """The usual limit is 256 or 1,024 open files. A process may raise it, and a command may hold several releases."""
    if sys.platform == "win32":
        return
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 8 * count + 200
    if hard_limit != resource.RLIM_INFINITY:
        wanted = min(wanted, hard_limit)
    if soft_limit != resource.RLIM_INFINITY and soft_limit < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard_limit))
