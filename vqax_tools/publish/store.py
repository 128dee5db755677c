"""What the Hub and S3 have in common."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from vqax_tools.errors import VqaxError
from vqax_tools.publish.package import Package
from vqax_tools.release.manifest import Manifest


class Store(Protocol):
    """One tag at one address."""

    def manifest(self) -> Manifest | None:
        """Of what is published under the tag, if anything is."""

    def admit(self, *, public: bool) -> bool:
        """Make the place ready, and refuse it if it is more open than asked for. Returns whether it will be public."""

    def reveal(self) -> None:
        """Open the place, if `admit` was asked to."""

    def upload(self, package: Package) -> None:
        """Publish and tag, sending only what is not there yet."""

    def download(self, path: str, target: Path) -> bool:
        """False if the tag has no such file."""


def parse_target(target: str, tag: str) -> str | None:
    """Check both, and return the name of the Hub repository, or None for S3."""
    if not re.fullmatch(r"[A-Za-z0-9](?:[\w.-]{0,98}[A-Za-z0-9])?", tag, re.ASCII) or ".." in tag or tag == "main":
        raise VqaxError(f"{tag!r} cannot be a tag. Use letters, digits, dots and dashes, as in v1.0.")
    if match := re.fullmatch(r"hf://(?:datasets/)?([\w.-]+/[\w.-]+)/?", target, re.ASCII):
        return match[1]
    if not re.fullmatch(r"s3://[\w.-]+(/[\w./=-]*)?", target):
        raise VqaxError(f"{target} is neither hf://ORG/NAME nor s3://BUCKET/PREFIX, in letters, digits and ._-=")
    return None


def open_store(target: str, tag: str) -> AbstractContextManager[Store]:
    """Failures inside the block come out as `VqaxError`."""
    if repo := parse_target(target, tag):
        from vqax_tools.publish.hub import hub_store

        return hub_store(repo, tag)
    from vqax_tools.publish.s3 import s3_store

    return s3_store(target, tag)


def tag_taken(target: str, tag: str) -> VqaxError:
    return VqaxError(f"{target} already has the tag {tag} for other content. A tag is never moved: choose a new one.")


def needs_public(target: str) -> VqaxError:
    return VqaxError(f"{target} can be read by anyone. Add --public to publish there, or choose a private place.")
