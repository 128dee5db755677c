"""What goes out: a release's shards, less what stays at home, and documents that describe this publication."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from vqax_tools.errors import counted
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import readable_json
from vqax_tools.publish.outgoing_shards import Changes, changed_shards, write_outgoing_part
from vqax_tools.publish.private_text import refuse_private_document
from vqax_tools.publish.record import RECORD, Record, pulled_record
from vqax_tools.release.card_edits import card_edits
from vqax_tools.release.manifest import CARD, MANIFEST, VALIDATION, FileEntry, Manifest
from vqax_tools.release.read import Release
from vqax_tools.release.validation import Validation, encode_validation
from vqax_tools.release.write import finish_release, write_documents


class Destination(NamedTuple):
    """What the documents say about where they are published."""

    target: str
    repo: str | None
    tag: str
    files_url: str | None


@dataclass(frozen=True)
class Package:
    """A release folder in scratch space. Its shards may be lent by `source`, which must stay open."""

    folder: Path
    manifest: Manifest
    source: Release
    notes: list[str]
    """What was removed."""

    @property
    def files(self) -> dict[str, Path]:
        """By their path in the publication, with the manifest last."""
        report = [VALIDATION] if (self.folder / VALIDATION).exists() else []
        return {path: self.folder / path for path in [*self.manifest.files, *report, MANIFEST]}

    @property
    def has_photos(self) -> bool:
        return any(part.embedded for part in self.manifest.parts)

    @property
    def card(self) -> str:
        return (self.folder / CARD).read_bytes().decode()


def pack(
    release: Release, changes: Changes, validation: Validation | None, destination: Destination, folder: Path
) -> Package:
    """Fill the empty `folder`. `validation` is the report that the release passed, if any."""
    manifest = _pack_shards(release, changes, folder)
    if manifest.digest != release.digest:
        # This binds the report to the publication. The release may itself be one that was pulled.
        origin = validation.digest if validation else release.manifest.linked_from or release.digest
        manifest = replace(manifest, linked_from=origin)
    if validation:
        validation = changes.renaming.validation(validation)
        write_file(folder / VALIDATION, encode_validation(validation))

    notes = _removal_notes(changes)
    publication = {**destination._asdict(), "validation": validation, "notes": notes}
    edits = card_edits(release)
    manifest = write_documents(folder, manifest, publication=publication, edits=edits)
    record = Record()
    if edits:
        record.edited_card = (folder / CARD).read_bytes().decode()
    if changes.with_photos:
        record.original_photos = pulled_record(release).original_photos | changes.stripped
    if record != Record():
        manifest = with_document(folder, manifest, RECORD, readable_json(record))

    package = Package(folder, manifest, release, notes)
    for path, file in package.files.items():
        if path not in manifest.shard_paths:
            refuse_private_document(path, file.read_bytes())
    return package


def with_document(folder: Path, manifest: Manifest, name: str, content: bytes) -> Manifest:
    """Write a file into a release folder, and then a manifest that lists it, which is returned."""
    write_file(folder / name, content)
    entry = FileEntry(hashlib.sha256(content).hexdigest(), len(content))
    manifest = replace(manifest, files=manifest.files | {name: entry})
    write_file(folder / MANIFEST, manifest.encode())
    return manifest


def _pack_shards(release: Release, changes: Changes, folder: Path) -> Manifest:
    manifest = replace(release.manifest, corrections=changes.renaming.corrections(release.manifest.corrections))
    # The reasons for rejecting a row can quote a local file or a mirror.
    parts = [replace(changes.renaming.part(part), rejected=[]) for part in manifest.parts]
    changed = changed_shards(release, changes)
    if not changed:
        for path in manifest.shard_paths:
            release.shard(path).lend_as(folder / path)
        return replace(manifest, parts=parts, findings=list(map(changes.renaming.finding, manifest.findings)))

    parts = [write_outgoing_part(release, part, changes, changed, folder) for part in parts]
    with finish_release(folder, manifest.datasets, parts, generated=manifest.generated) as rewritten:
        new = rewritten.manifest
    return replace(manifest, digest=new.digest, parts=new.parts, findings=new.findings, files=new.files)


def _removal_notes(changes: Changes) -> list[str]:
    notes = []
    if changes.stripped:
        notes.append(
            f"Metadata such as EXIF and comments was removed from {counted(len(changes.stripped), 'photo')}. "
            "Pixels, orientation and colour profiles are unchanged."
        )
    renamed = {photo.sha256 for photo in changes.renaming.photos}
    if renamed:
        photos = counted(len(renamed), "photo was", "photos were")
        notes.append(f"{photos} renamed after the SHA-256 of the original file, since file names can be personal.")
    if changes.renaming.changed_row_ids:
        ids = counted(changes.renaming.changed_row_ids, "row id")
        notes.append(f"The new name also took the place of the old one in {ids}.")
    return notes
