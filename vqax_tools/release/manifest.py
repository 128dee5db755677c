"""manifest.json: what a release holds and what it was made from."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

import msgspec

from vqax_tools.documents import decode_stored, readable_json
from vqax_tools.errors import VqaxError
from vqax_tools.files import is_inside
from vqax_tools.schema import Dataset, Split

FORMAT = "vqax-release"
FORMAT_VERSION = 1
MANIFEST, CARD, CROISSANT = "manifest.json", "README.md", "croissant.json"
VALIDATION, VALIDATION_REPORT = "validation.json", "validation.md"


class FileEntry(msgspec.Struct, frozen=True):
    sha256: str
    size: int


class Shard(msgspec.Struct):
    path: str
    rows: int
    pointing: bool


class SourceEntry(msgspec.Struct, frozen=True, order=True):
    """One source file, or all photos or all masks under one digest of their names and digests."""

    name: str
    sha256: str
    files: int = 1


class Finding(msgspec.Struct):
    """Something that users of the data should know. Only an error fails `check`."""

    code: str
    severity: Literal["error", "warning"]
    message: str
    ids: list[str] = []


class Rejection(msgspec.Struct):
    """A row that could not be built."""

    id: str
    source: str
    reason: str
    remedy: str


class Counts(msgspec.Struct):
    rows: int = 0
    images: int = 0
    explanations: int = 0
    rows_with_masks: int = 0
    masks: int = 0


class Part(msgspec.Struct):
    """One split of one dataset: the unit that a build replaces."""

    dataset: Dataset
    split: Split
    embedded: bool
    counts: Counts
    image_licenses: dict[str, int]
    shards: list[Shard]
    sources: list[SourceEntry] = []
    findings: list[Finding] = []
    rejected: list[Rejection] = []

    @property
    def name(self) -> str:
        return f"{self.dataset}/{self.split}"


class Manifest(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    digest: str
    generated: bool
    linked_from: str | None = None
    """Digest of the release with pixels that this one was stripped from."""
    parts: list[Part]
    findings: list[Finding]
    files: dict[str, FileEntry]

    def encode(self) -> bytes:
        return readable_json(self)

    @property
    def shard_paths(self) -> list[str]:
        return [shard.path for part in self.parts for shard in part.shards]


def is_manifest(data: bytes) -> bool:
    """Tell ours from other programs' manifest.json, even when ours is damaged."""
    return bool(re.search(rf'"format"\s*:\s*"{FORMAT}"'.encode(), data))


def decode_manifest(data: bytes, where: object) -> Manifest:
    if not is_manifest(data):
        raise VqaxError(f"{where} is not the manifest of a release. Make one with `vqax-tools build`.")
    manifest = decode_stored(data, Manifest, FORMAT_VERSION, where)
    for path in [*manifest.files, *manifest.shard_paths]:
        if not is_inside(path) or path not in manifest.files:
            raise VqaxError(f"{where} names {path!r}, which is not a file inside the release. Rebuild the release.")
    return manifest


def combined_digest(named_digests: Iterable[tuple[str, str]]) -> str:
    """SHA-256 of what `sha256sum` prints for these files, sorted by name."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(named_digests))
    return hashlib.sha256(listing.encode()).hexdigest()
