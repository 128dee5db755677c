"""Putting a release together, and putting it in place whole."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vqax_tools.errors import VqaxError
from vqax_tools.files import file_sha256, link_or_copy, replacing_folder, sync, write_file
from vqax_tools.parallel import thread_map
from vqax_tools.release.card import render_card
from vqax_tools.release.croissant import render_croissant
from vqax_tools.release.lint import lint
from vqax_tools.release.manifest import CARD, CROISSANT, MANIFEST, FileEntry, Manifest, Part, combined_digest
from vqax_tools.release.read import Release
from vqax_tools.schema import DATASETS, SPLITS


@contextmanager
def replacing_release(out: Path) -> Iterator[tuple[Path, Release | None]]:
    """Yield a staging folder and the release now at `out`, if any. The user's own files in `out` are kept."""
    with replacing_folder(out) as staging:
        occupied = out.exists() and (not out.is_dir() or any(out.iterdir()))
        if occupied and not (out / MANIFEST).is_file():
            raise VqaxError(f"{out} exists and is not a release, so it is left alone. Choose another --out.")
        old = Release(out) if occupied else None
        yield staging, old
        if old:
            _keep_foreign_files(old, staging)


def finish_release(root: Path, parts: list[Part], *, generated: bool, linked_from: str | None = None) -> Release:
    """Turn the shards below `root` into a release: digests, findings, card and manifest."""
    parts = sorted(parts, key=lambda part: (DATASETS.index(part.dataset), SPLITS.index(part.split)))
    paths = [shard.path for part in parts for shard in part.shards]
    files = dict(zip(paths, thread_map(lambda path: _seal(root / path), paths, workers=8), strict=True))
    digest = combined_digest((path, entry.sha256) for path, entry in files.items())
    manifest = Manifest(
        digest=digest, generated=generated, linked_from=linked_from, parts=parts, findings=[], files=files
    )
    write_file(root / MANIFEST, manifest.encode())
    manifest.findings = [finding for part in parts for finding in part.findings] + lint(Release(root))
    write_documents(root, manifest)
    return Release(root)


def write_documents(root: Path, manifest: Manifest, publication: Mapping[str, Any] | None = None) -> None:
    """Write the card and croissant.json, then the manifest that lists them."""
    for name, text in ((CARD, render_card(manifest, publication)), (CROISSANT, render_croissant(manifest))):
        write_file(root / name, text)
        manifest.files[name] = _seal(root / name)
    write_file(root / MANIFEST, manifest.encode())


def _seal(path: Path) -> FileEntry:
    if os.access(path, os.W_OK):
        sync(path)
    return FileEntry(file_sha256(path), path.stat().st_size)


def _keep_foreign_files(old: Release, staging: Path) -> None:
    ours = {MANIFEST, *old.manifest.files}
    for path in old.path.rglob("*"):
        relative = path.relative_to(old.path)
        target = staging / relative
        if relative.as_posix() in ours or target.exists():
            continue
        if path.is_symlink():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(path.readlink())
        elif path.is_file():
            link_or_copy(path, target)
        elif relative.name not in DATASETS:
            target.mkdir(parents=True)
