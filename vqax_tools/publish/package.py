"""What goes out: a release's shards, with or without pixels, and documents that describe this publication."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pyarrow.compute as pc

from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import readable_json
from vqax_tools.release.card_edits import card_edits
from vqax_tools.release.manifest import CARD, CROISSANT, MANIFEST, VALIDATION, Manifest
from vqax_tools.release.read import Release
from vqax_tools.release.shards import write_part
from vqax_tools.release.write import finish_release, write_documents
from vqax_tools.schema import TEXT_COLUMNS

_PRIVATE = {
    "an e-mail address": r"[\w.+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}",
    "an access token": r"\bhf_[A-Za-z0-9]{30,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{10,}\.eyJ|://[^/\s:]+:[^/\s]+@",
    "a local path": r"(?:^|[\s\"'(=])(?:/(?:home|Users|root|tmp|mnt|var|data)/\S|(?:/[\w.-]+){3}|[A-Za-z]:\\\w|~/\w)|file://",
}
_FREE_TEXT = [name for name in TEXT_COLUMNS if name not in ("image_sha256", "width", "height", "extra")]


@dataclass(frozen=True)
class Package:
    manifest: Manifest
    files: dict[str, Path]
    """By their path in the publication."""

    @property
    def has_pixels(self) -> bool:
        return any(part.embedded for part in self.manifest.parts)


def pack(release: Release, scratch: Path, publication: Mapping[str, Any], *, strip_photos: bool) -> Package:
    _refuse_private_text(release)
    original = release
    if strip_photos and any(part.embedded for part in release.parts()):
        release = _linked(release, scratch)
    manifest = copy.deepcopy(release.manifest)
    for part in manifest.parts:
        part.rejected = []  # reasons can quote a local file or a mirror; the findings keep the ids
    manifest = write_documents(scratch, manifest, publication=publication, edits=card_edits(original))
    documents = [CARD, CROISSANT, MANIFEST]
    if publication["validation"]:
        write_file(scratch / VALIDATION, readable_json(publication["validation"]))
        documents.append(VALIDATION)
    for name in documents:
        for what, pattern in _PRIVATE.items():
            if found := re.search(pattern, (scratch / name).read_text(encoding="utf-8")):
                raise VqaxError(f"{name} would hold {what} ({found[0][:12]}...). Rename the source that it is from.")
    files = {path: scratch / path for path in manifest.shard_paths}
    for path, file in files.items():
        if not file.exists():
            release.shard(path).lend_as(file)
    return Package(manifest, files | {name: scratch / name for name in documents})


def _linked(release: Release, scratch: Path) -> Release:
    parts = []
    for part in release.parts():
        if part.embedded:
            rows = release.rows(part.dataset, part.split, (*TEXT_COLUMNS, "masks"))
            shards = write_part(
                scratch, release.info(part.dataset), part.split, rows, embedded=False, list_feature=part.list_feature
            ).shards
            part = msgspec.structs.replace(part, embedded=False, shards=shards)
        else:
            for shard in part.shards:
                release.shard(shard.path).save_as(scratch / shard.path)
        parts.append(part)
    return finish_release(
        scratch, release.manifest.datasets, parts, generated=release.manifest.generated, linked_from=release.digest
    )


def _refuse_private_text(release: Release) -> None:
    """People type and paste all sorts of things into an explanation."""
    anything = "|".join(_PRIVATE.values())
    for part in release.parts():
        for batch in release.batches(part, _FREE_TEXT):
            for name in _FREE_TEXT:
                is_list = batch[name].type.num_fields
                values = batch[name].flatten() if is_list else batch[name]
                texts = values.unique()  # answers and their like repeat, and the pattern is slow
                if hits := texts.filter(pc.match_substring_regex(texts, anything)).to_pylist():
                    place = values.index(hits[0]).as_py()
                    row = pc.list_parent_indices(batch[name])[place].as_py() if is_list else place
                    what = next(what for what, pattern in _PRIVATE.items() if re.search(pattern, hits[0]))
                    raise VqaxError(
                        f"{release.path}, {part.name}, id {batch['id'][row]}: {name} holds {what}, which is never "
                        "published. Remove it from the source and build again."
                    )
