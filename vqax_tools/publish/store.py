"""What the Hub and S3 have in common."""

from pathlib import Path
from typing import NamedTuple, Protocol

from vqax_tools.errors import VqaxError
from vqax_tools.publish.package import Package
from vqax_tools.publish.record import RECORD, Record, decode_record
from vqax_tools.release.manifest import MANIFEST, Manifest, decode_manifest, is_manifest


class RemoteFiles(Protocol):
    """The files of one tag or commit."""

    label: str
    """For messages."""

    def read(self, path: str) -> bytes | None:
        """A small file, or None if there is no such file."""

    def read_range(self, path: str, start: int, end: int) -> bytes:
        """The bytes from `start` up to, but not including, `end`."""

    def download(self, path: str, target: Path) -> bool:
        """Returns False if there is no such file."""


class Published(NamedTuple):
    """A release at a store."""

    manifest: Manifest
    files: RemoteFiles

    def record(self) -> Record:
        content = self.files.read(RECORD) if RECORD in self.manifest.files else None
        return decode_record(content, f"{self.files.label}: {RECORD}")


class Delivery(NamedTuple):
    """How things stand after a store has taken a package."""

    is_public: bool
    notes: list[str]
    was_mended: bool = False
    """Whether files that an earlier publication under the tag had lost were sent again."""


class Store(Protocol):
    """One address, with all its tags."""

    address: str
    """As it is called now. A repository may have been renamed."""
    how_to_erase: str
    """A sentence on getting rid of the content of earlier tags for good."""

    def tags(self) -> list[str]:
        """All tags, whether or not they are releases."""

    def published(self, tag: str) -> Published | None:
        """The release under `tag`, if there is one."""

    def files_url(self, tag: str) -> str:
        """The web address below which the files of `tag` are served, ending in a slash."""

    def send(self, package: Package, tag: str, *, public: bool) -> Delivery:
        """Publish under a new tag, sending only what is lacking. A place more open than asked for is refused."""

    def confirm(self, package: Package, tag: str, earlier: Published, *, public: bool) -> Delivery:
        """`send` for a tag that has the package's rows already: see that it is whole, and as open as asked for."""


def release_among(files: RemoteFiles) -> Published | None:
    """The release that these files are, unless they have no manifest of ours."""
    content = files.read(MANIFEST)
    if content is None or not is_manifest(content):
        return None
    return Published(decode_manifest(content, f"{files.label}: {MANIFEST}"), files)


def shards_with_photos(manifest: Manifest) -> list[str]:
    """Their paths."""
    return [shard.path for part in manifest.parts if part.embedded for shard in part.shards]


def tag_taken(address: str, tag: str) -> VqaxError:
    return VqaxError(f"{address} already has the tag {tag} for other content. A tag is never moved: choose a new one.")


def needs_public(place: str) -> VqaxError:
    return VqaxError(f"{place} can be read by anyone. Add --public to publish there, or choose a private place.")
