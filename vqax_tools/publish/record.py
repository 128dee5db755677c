"""publication.json: what later publications need to know about this one, and its manifest does not say.

It goes out only where it would not be empty. Publications in format version 1 never have it.
"""

import hashlib

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed
from vqax_tools.release.opening import own_file
from vqax_tools.release.read import Release

RECORD = "publication.json"


class Record(msgspec.Struct, kw_only=True, omit_defaults=True):
    edited_card: str | None = None
    """The card with the text of the release's README.md, if a person had edited that. Text written on the Hub is
    not in it, and so the two can be told apart next time."""
    original_photos: dict[str, str] = {}
    """For each photo that lost its metadata, the SHA-256 that it has now, by the one that it had."""


def decode_record(content: bytes | None, where: str) -> Record:
    return decode_typed(content, Record, where) if content else Record()


def pulled_record(release: Release) -> Record:
    """The record of a release that is itself a pulled publication. For any other it is empty."""
    entry = release.manifest.files.get(RECORD)
    if not entry:
        return Record()
    path = own_file(release.path, RECORD)
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != entry.sha256:
        raise VqaxError(f"{path} is missing or does not match its SHA-256. Pull the release again.")
    return decode_record(content, str(path))
