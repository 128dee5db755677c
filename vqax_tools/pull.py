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
from vqax_tools.publish.package import with_document
from vqax_tools.publish.store import Published
from vqax_tools.publish.targets import open_store, require_valid_tag
from vqax_tools.release.card_edits import card_edits
from vqax_tools.release.croissant import render_croissant
from vqax_tools.release.manifest import CARD, CROISSANT, MANIFEST, VALIDATION, Manifest
from vqax_tools.release.read import Release
from vqax_tools.release.write import write_documents
from vqax_tools.schema import TEXT_COLUMNS


class PullReport(msgspec.Struct):
    out: str
    digest: str
    """Of the release in `out`. With its photos joined back, that is not the publication's."""
    rows: int
    photos_included: bool
    notes: list[str] = []
    """What was ignored, or left as it is."""


def pull(
    source: str, tag: str, out: PathLike, *, photos: Sequence[PathLike] = (), download: bool = False
) -> PullReport:
    """Fetch a release into a new folder, which appears once every file is verified. An interrupted call resumes.

    Args:
        source: `hf://ORG/NAME` or `s3://BUCKET/PREFIX`. A public one needs no credentials.
        tag: The version's name, such as "v1.0".
        out: A new or empty folder. If it holds this very release already, it is left as it is.
        photos: Folders or archives with the original photos of a linked release, to join them back.
        download: Fetch the linked photos from their collection, where it serves them.

    Returns:
        What `out` holds.

    Raises:
        VqaxError: There is no such release, a file is damaged, a photo is lacking, `out` holds something else, or
            a transfer failed. Nothing in `out` is ever replaced.
    """
    require_valid_tag(tag)
    out = Path(out)
    notes = []
    with open_store(source, only_reading=True) as store:
        published = store.published(tag)
        if not published:
            raise VqaxError(f"{source} has no release tagged {tag}, or none that your credentials may see.")
        wants_photos = bool(photos or download)
        joins_photos = wants_photos and _lacks_photos(published.manifest)
        if wants_photos and not joins_photos:
            notes.append("The release has its photos, so --photos and --download were ignored.")
        if _holds_already(out, published.manifest, joins_photos=joins_photos):
            notes += _notes_on_existing(out, published.manifest, joins_photos=joins_photos)
        else:
            # Files wait in the cache until all are there, so that an interrupted pull resumes.
            waiting = cache_folder("pulls") / hashlib.sha256(published.manifest.encode()).hexdigest()[:24]
            with exclusive(waiting), new_folder(out) as staging:
                _fetch(published, waiting)
                ready = _join_photos(waiting, photos, download=download) if joins_photos else waiting
                _copy_release(ready, staging)
                shutil.rmtree(waiting)
    with Release(out) as pulled:
        rows = sum(part.counts.rows for part in pulled.parts())
        return PullReport(str(out), pulled.digest, rows, any(part.embedded for part in pulled.parts()), notes)


def _lacks_photos(manifest: Manifest) -> bool:
    """A pool never holds its photos."""
    return any(not part.embedded and not manifest.info(part.dataset).is_pool for part in manifest.parts)


def _origin(manifest: Manifest) -> str:
    """The digest of the release that was validated and published."""
    return manifest.linked_from or manifest.digest


def _holds_already(out: Path, published: Manifest, *, joins_photos: bool) -> bool:
    if not (out / MANIFEST).is_file():
        return False
    with Release(out) as present:
        if joins_photos:
            is_same = _origin(present.manifest) == _origin(published) and not _lacks_photos(present.manifest)
        else:
            is_same = present.digest == published.digest
        damage = present.damage() if is_same else []
    if damage:
        raise VqaxError(
            f"{out} holds this release, but is damaged: {first_few(damage, 3)}. It may also hold work of yours, so it "
            "is left alone. Pull into another --out."
        )
    return is_same


def _notes_on_existing(out: Path, published: Manifest, *, joins_photos: bool) -> list[str]:
    notes = [f"{out} held these rows already, and was left as it is."]
    with Release(out) as present:
        card = present.card() or b""
        expected = (present.manifest if joins_photos else published).files.get(CARD)
    if expected and hashlib.sha256(card).hexdigest() != expected.sha256:
        notes.append(f"Its {CARD} is not the published one. To see that, pull into another --out.")
    return notes


def _fetch(published: Published, folder: Path) -> None:
    manifest = published.manifest

    def is_intact(path: str) -> bool:
        return (folder / path).is_file() and file_sha256(folder / path) == manifest.files[path].sha256

    def fetch(path: str) -> None:
        if is_intact(path):
            return
        if not published.files.download(path, folder / path) or not is_intact(path):
            raise VqaxError(
                f"{published.files.label}: {path} is missing or does not match its SHA-256. Tell the publisher."
            )

    for _ in track(thread_map(fetch, manifest.files, workers=8), "Pulling", len(manifest.files)):
        pass
    report = published.files.read(VALIDATION)
    if report:
        write_file(folder / VALIDATION, report)
    # The published croissant.json points at the store, and this one at the shards beside it.
    with_document(folder, manifest, CROISSANT, render_croissant(manifest))
    with Release(folder) as fetched:
        fetched.verify(photos=False)  # the digests are known to be right, but not yet the columns


def _copy_release(folder: Path, target: Path) -> None:
    """Only its own files, since a download that was killed leaves scraps among them."""
    with Release(folder) as release:
        paths = [*release.manifest.files, MANIFEST]
    if (folder / VALIDATION).exists():
        paths.append(VALIDATION)
    for path in paths:
        link_or_copy(folder / path, target / path)


def _join_photos(linked_folder: Path, photos: Sequence[PathLike], *, download: bool) -> Path:
    """Build the release with its photos, and return its folder."""
    from vqax_tools.build import InvalidRows, build

    folder = linked_folder / ".joined"
    try:
        build(folder, sources=[linked_folder], photos=photos, download=download)
    except InvalidRows as error:
        reasons = first_few((f"id {entry.id}: {entry.reason}" for entry in error.rejected), 3)
        raise VqaxError(
            f"Photos cannot be joined to {counted(len(error.rejected), 'row')} ({reasons}). "
            "Add the right ones with --photos or, for COCO's, --download. Without both, the release stays linked."
        ) from None
    with Release(linked_folder) as linked, Release(folder) as joined:
        # With renamed photos the validated digest cannot come back, so the manifest has to bind the report.
        origin = _origin(linked.manifest)
        if joined.digest != origin and _has_same_rows(linked, joined):
            bound = msgspec.structs.replace(joined.manifest, linked_from=origin)
            write_documents(folder, bound, edits=card_edits(joined))
    if (linked_folder / VALIDATION).exists():
        shutil.copyfile(linked_folder / VALIDATION, folder / VALIDATION)
    return folder


def _has_same_rows(linked: Release, joined: Release) -> bool:
    """Whether joining added photos and nothing else. It also adds digests where rows had none to check photos by."""
    if [part.name for part in linked.parts()] != [part.name for part in joined.parts()]:
        return False
    columns = (*TEXT_COLUMNS, "masks")
    for part in linked.parts():
        before = {row.id: row for row in linked.rows(part.dataset, part.split, columns)}
        after = {row.id: row for row in joined.rows(part.dataset, part.split, columns)}
        if before != after:
            return False
    return True
