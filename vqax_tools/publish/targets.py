"""From an address, as users type it, to its store."""

import re
from contextlib import AbstractContextManager

from vqax_tools.errors import VqaxError
from vqax_tools.publish.store import Store

_TAG = re.compile(r"[A-Za-z0-9](?:[\w.-]{0,98}[A-Za-z0-9])?", re.ASCII)
_HUB_ADDRESS = re.compile(r"hf://(?:datasets/)?([\w.-]+/[\w.-]+)/?", re.ASCII)
_S3_ADDRESS = re.compile(r"s3://[\w.-]+(/[\w./=-]*)?")


def require_valid_tag(tag: str) -> None:
    """A tag must do as a name in Git and as a folder."""
    if not _TAG.fullmatch(tag) or ".." in tag or tag == "main":
        raise VqaxError(f"{tag!r} cannot be a tag. Use letters, digits, dots and dashes, as in v1.0.")


def hub_repository(address: str) -> str | None:
    """The name of the repository, or None for S3. Any other address is refused.

    >>> hub_repository("hf://datasets/lab/vqa-x"), hub_repository("s3://lab/vqa-x")
    ('lab/vqa-x', None)
    """
    match = _HUB_ADDRESS.fullmatch(address)
    if match:
        return match[1]
    if not _S3_ADDRESS.fullmatch(address):
        raise VqaxError(f"{address} is neither hf://ORG/NAME nor s3://BUCKET/PREFIX, in letters, digits and ._-=")
    return None


def open_store(address: str, *, only_reading: bool = False) -> AbstractContextManager[Store]:
    """Failures inside the block come out as `VqaxError`. Both clients are slow to import, so only one is."""
    repository = hub_repository(address)
    if repository:
        from vqax_tools.publish.hub import hub_store

        return hub_store(repository)
    from vqax_tools.publish.s3 import s3_store

    return s3_store(address, only_reading=only_reading)
