"""Putting a release together, and putting it in place whole."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import is_vacant, replacing_folder, sync, write_file
from vqax_tools.io.files import link_or_copy
from vqax_tools.io.parallel import thread_map
from vqax_tools.release.card import render_card
from vqax_tools.release.card_edits import CardEdits, with_edits
from vqax_tools.release.croissant import render_croissant
from vqax_tools.release.lint import lint
from vqax_tools.release.manifest import (
    CARD,
    CROISSANT,
    MANIFEST,
    Correction,
    FileEntry,
    Manifest,
    Part,
    combined_digest,
)
from vqax_tools.release.read import Release
from vqax_tools.release.shard_file import open_file, text_sha256, whole_sha256
from vqax_tools.schema import SPLITS, DatasetInfo


@contextmanager
def replacing_release(out: Path) -> Iterator[tuple[Path, Release | None]]:
    """Yield a staging folder and the release now at `out`, if any. The user's own files in `out` are kept."""
    with replacing_folder(out) as staging:
        if is_vacant(out):
            yield staging, None
            _carry_over_other_files(out, staging, ours=set())  # someone may have saved one there meanwhile
            return
        if not (out / MANIFEST).is_file():
            raise VqaxError(f"{out} exists and is not a release, so it is left alone. Choose another --out.")
        with Release(out) as old:
            yield staging, old
        _carry_over_other_files(out, staging, ours={MANIFEST, CARD, *old.manifest.files})


def finish_release(
    root: Path,
    datasets: Sequence[DatasetInfo],
    parts: Sequence[Part],
    *,
    generated: bool,
    linked_from: str | None = None,
    edits: CardEdits | None = None,
    corrections: Sequence[Correction] = (),
) -> Release:
    """Turn the shards below `root` into a release: digests, findings, card and manifest.

    The release lists the datasets in the given order, and `load_dataset` takes the first by default.
    """
    names = [info.name for info in datasets]
    parts = sorted(parts, key=lambda part: (names.index(part.dataset), SPLITS.index(part.split)))
    files = _seal_shards(root, parts)
    manifest = Manifest(
        digest=combined_digest((path, entry.sha256) for path, entry in files.items()),
        generated=generated,
        linked_from=linked_from,
        datasets=[info for info in datasets if any(part.dataset == info.name for part in parts)],
        parts=parts,
        findings=[finding for part in parts for finding in part.findings],
        files=files,
        corrections=list(corrections),
    )
    write_file(root / MANIFEST, manifest.encode())
    with Release(root) as unfinished:
        manifest.findings += lint(unfinished)
    write_documents(root, manifest, edits=edits)
    return Release(root)


def write_documents(
    root: Path, manifest: Manifest, *, publication: Mapping[str, Any] | None = None, edits: CardEdits | None = None
) -> Manifest:
    """Write the card and croissant.json, then a manifest that lists them, which is returned."""
    generated_card = render_card(manifest, publication)
    card = with_edits(generated_card, edits) if edits else generated_card
    files = {path: manifest.files[path] for path in manifest.shard_paths}
    croissant = render_croissant(manifest, publication.get("files_url") if publication else None)
    for name, content in ((CARD, card.encode()), (CROISSANT, croissant)):
        write_file(root / name, content)
        files[name] = FileEntry(hashlib.sha256(content).hexdigest(), len(content))
    finished = msgspec.structs.replace(manifest, files=files, generated_card=generated_card)
    write_file(root / MANIFEST, finished.encode())
    return finished


def _seal_shards(root: Path, parts: Sequence[Part]) -> dict[str, FileEntry]:
    """Make sure that each shard is on the disk, and take its digests."""
    is_embedded = {shard.path: part.embedded for part in parts for shard in part.shards}

    def seal(path: str) -> FileEntry:
        if os.access(root / path, os.W_OK):  # one that was kept from an earlier release may be read-only
            sync(root / path)
        with open_file(root / path) as file:
            return FileEntry(whole_sha256(file), file.size(), text_sha256(file) if is_embedded[path] else None)

    return dict(zip(is_embedded, thread_map(seal, is_embedded, workers=8), strict=True))


def _carry_over_other_files(out: Path, staging: Path, ours: set[str]) -> None:
    our_folders = {Path(path).parent for path in ours}
    for path in out.rglob("*"):
        relative = path.relative_to(out)
        target = staging / relative
        if relative.as_posix() in ours:
            continue
        if path.is_dir() and not path.is_symlink():
            if relative not in our_folders:
                target.mkdir(parents=True, exist_ok=True)
        elif target.exists():
            raise VqaxError(f"{path} is not a file of the release, and the build needs its name. Move it away.")
        elif path.is_symlink():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(path.readlink())
        else:
            link_or_copy(path, target)
