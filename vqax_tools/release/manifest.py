"""manifest.json: what a release holds and what it was made from."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed, readable_json, refuse_lfs_pointer, stored_version
from vqax_tools.io.files import is_inside
from vqax_tools.release.migration import upgrade_version_1
from vqax_tools.schema import DatasetInfo, Split

FORMAT = "vqax-release"
FORMAT_VERSION = 2

MANIFEST = "manifest.json"
CARD = "README.md"
CROISSANT = "croissant.json"
VALIDATION = "validation.json"
VALIDATION_REPORT = "validation.md"

Severity = Literal["error", "warning"]
ListFeature = Literal["Sequence", "List"]


class FileEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    sha256: str
    size: int
    text_sha256: str | None = None
    """For a shard with photos, the digest of all its other bytes. Readers that skip the photos verify this one."""


class Shard(msgspec.Struct):
    path: str
    rows: int
    pointing: bool
    """Whether it holds the rows that have masks."""


class SourceEntry(msgspec.Struct, frozen=True, order=True):
    """One source file, or all photos or all masks under one digest of their names and digests."""

    name: str
    sha256: str
    files: int = 1


class Finding(msgspec.Struct):
    """Something that users of the data should know. Only an error fails `build` and `check`."""

    code: str
    severity: Severity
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

    dataset: str
    split: Split
    embedded: bool
    """Whether the shards hold the photos, or only name them."""
    counts: Counts
    image_licenses: dict[str, int]
    shards: list[Shard]
    sources: list[SourceEntry] = []
    findings: list[Finding] = []
    rejected: list[Rejection] = []
    list_feature: ListFeature = "Sequence"
    """What the shards' metadata calls a list. Only "Sequence" is known to every version of `datasets`."""

    @property
    def name(self) -> str:
        return f"{self.dataset}/{self.split}"


class Correction(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A maintainer's change to one row, which every later build makes again."""

    dataset: str
    split: Split
    id: str
    action: Literal["set", "drop", "drop-photo"]
    column: str | None = None
    """None if the action is on the whole row, or on its photo."""
    value: Any = None
    reason: str
    line: str
    """A fingerprint of the line that asked for it, by which that line is known when it is given again."""
    old: list[str] = []
    """Fingerprints of the values that it replaces. For a photo, of its `image_id`."""
    copies_kept: int = 0
    """If the row had the old sentence several times: how many of those stay."""
    adds_sentence: bool = False
    photo_sha256: str | None = None


class SplitChanges(msgspec.Struct):
    name: str
    added: int
    removed: int
    changed: dict[str, int]
    """How many rows differ in each column."""


class Changes(msgspec.Struct):
    """How a release differs from the one that it was built from."""

    since: str
    """That release's digest."""
    splits: list[SplitChanges]


class Manifest(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    digest: str
    generated: bool
    linked_from: str | None = None
    """For a publication that left something out, such as the photos: the digest of the release that it was made of."""
    datasets: list[DatasetInfo]
    parts: list[Part]
    findings: list[Finding]
    files: dict[str, FileEntry]
    corrections: list[Correction] = []
    changes: Changes | None = None
    generated_card: str | None = None
    """The card as we wrote it. Whatever README.md has besides is a person's text."""

    @property
    def has_masks(self) -> bool:
        return any(part.counts.masks for part in self.parts)

    def encode(self) -> bytes:
        return readable_json(self)

    @property
    def shard_paths(self) -> list[str]:
        return [shard.path for part in self.parts for shard in part.shards]

    def info(self, dataset: str) -> DatasetInfo:
        return next(info for info in self.datasets if info.name == dataset)


def is_manifest(data: bytes) -> bool:
    """Tell ours from other programs' manifest.json, even when ours is damaged."""
    return bool(re.search(rf'"format"\s*:\s*"{FORMAT}"'.encode(), data))


def decode_manifest(data: bytes, where: object) -> Manifest:
    """A manifest of any format version, in the newest form."""
    refuse_lfs_pointer(data, where)
    if not is_manifest(data):
        raise VqaxError(f"{where} is not the manifest of a release. Make one with `vqax-tools build`.")
    if stored_version(data, FORMAT_VERSION, where) == 1:
        data = upgrade_version_1(data, where)
    manifest = decode_typed(data, Manifest, where)
    problem = _structural_problem(manifest)
    if problem:
        raise VqaxError(f"{where} {problem}. Pull the release again, or build it into another folder.")
    return manifest


def _structural_problem(manifest: Manifest) -> str | None:
    if not manifest.parts:
        return "lists no split"
    for path in [*manifest.files, *manifest.shard_paths]:
        if not is_inside(path) or path not in manifest.files:
            return f"names {path!r}, which is not a file inside the release"
    described = [info.name for info in manifest.datasets]
    if sorted(described) != sorted({part.dataset for part in manifest.parts}):
        return "does not describe each of its datasets once"
    for part in manifest.parts:
        if not re.fullmatch(r"\w[\w.-]*", part.dataset):
            return f"has the dataset {part.dataset!r}, which cannot name a folder"
        if not part.shards:
            return f"lists no shard for {part.name}"
    return None


def combined_digest(named_digests: Iterable[tuple[str, str]]) -> str:
    """SHA-256 of what `sha256sum` prints for these files, sorted by name."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(named_digests))
    return hashlib.sha256(listing.encode()).hexdigest()
