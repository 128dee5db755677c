"""`pull`: fetch a published release and verify it."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.atomic import exclusive, new_folder, write_file
from vqax_tools.io.files import PathLike, cache_folder, file_sha256, link_or_copy
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import track
from vqax_tools.publish.store import Store, open_store
from vqax_tools.release.manifest import MANIFEST, VALIDATION, Manifest
from vqax_tools.release.read import Release


class PullReport(msgspec.Struct):
    out: str
    digest: str
    rows: int
    photos_included: bool


def pull(
    source: str, tag: str, out: PathLike, *, photos: Sequence[PathLike] = (), download: bool = False
) -> PullReport:
    """Fetch `tag` into the new folder `out`. With `photos` or `download`, join a linked release's photos back."""
    out = Path(out)
    with open_store(source, tag) as store:
        if not (manifest := store.manifest()):
            raise VqaxError(f"{source} has no release tagged {tag}, or none that your credentials may see.")
        joining = bool(photos or download)
        wanted = manifest.linked_from or manifest.digest if joining else manifest.digest
        if not (out / MANIFEST).is_file() or Release(out).digest != wanted or Release(out).damage():
            # Files wait in the cache until all are there, so that an interrupted pull resumes.
            waiting = cache_folder("pulls") / hashlib.sha256(manifest.encode()).hexdigest()[:24]
            with exclusive(waiting), new_folder(out) as staging:
                _fetch(store, manifest, waiting, f"{source} at {tag}")
                ready = _joined(waiting, photos, download) if joining else waiting
                _copy_release(ready, staging)
            shutil.rmtree(waiting)
    parts = (pulled := Release(out)).parts()
    return PullReport(str(out), pulled.digest, sum(p.counts.rows for p in parts), any(p.embedded for p in parts))


def _fetch(store: Store, manifest: Manifest, folder: Path, name: str) -> None:
    def fetch(path: str) -> None:
        def is_intact() -> bool:
            return (folder / path).is_file() and file_sha256(folder / path) == manifest.files[path].sha256

        if not is_intact() and not (store.download(path, folder / path) and is_intact()):
            raise VqaxError(f"{name}: {path} is missing or does not match its SHA-256. Tell the publisher.")

    list(track(thread_map(fetch, manifest.files, workers=8), "Pulling", len(manifest.files)))
    store.download(VALIDATION, folder / VALIDATION)
    write_file(folder / MANIFEST, manifest.encode())
    Release(folder).verify(())


def _copy_release(folder: Path, target: Path) -> None:
    """Only its own files, since a download that was killed leaves scraps among them."""
    report = [VALIDATION] if (folder / VALIDATION).exists() else []
    for path in (*Release(folder).manifest.files, *report, MANIFEST):
        link_or_copy(folder / path, target / path)


def _joined(linked: Path, photos: Sequence[PathLike], download: bool) -> Path:
    from vqax_tools.build import InvalidRows, build

    try:
        joined = Path(build(linked / ".joined", sources=[linked], photos=photos, download=download).out)
    except InvalidRows as error:
        reasons = first_few((f"id {entry.id}: {entry.reason}" for entry in error.rejected), 3)
        raise VqaxError(
            f"Photos cannot be joined to {counted(len(error.rejected), 'row')} ({reasons}). "
            "Add the right ones with --photos or, for COCO's, --download. Without both, the release stays linked."
        ) from None
    if (linked / VALIDATION).exists():
        shutil.copyfile(linked / VALIDATION, joined / VALIDATION)
    return joined
