"""Who can read a publication in S3.

That is up to the bucket's policy, which may single out any keys, and which we neither read nor change. So we try, as
a stranger, to read the very keys that will hold the data. Those that are not there yet get an empty object first,
because AWS denies a stranger an absent key even where it would serve a present one.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.s3 import http_status
from vqax_tools.publish.s3_folder import S3Folder

_PRIVATE_STATUSES = (401, 403)


def open_paths(stranger: Any, folder: S3Folder, paths: Sequence[str]) -> list[str]:
    """Those of `paths` that anyone can read. Empty objects stay behind, for the upload to replace.

    Raises:
        VqaxError: For some path, the server says neither yes nor no.
    """
    present = folder.sizes()

    def probe(path: str) -> bool:
        if path not in present:
            folder.create(path, b"")
        return _stranger_can_read(stranger, folder, path)

    answers = list(thread_map(probe, paths, workers=8))
    vanished = set(paths) - set(folder.sizes())
    if vanished:  # then being denied has shown nothing
        raise VqaxError(f"Someone deleted {folder.label}{min(vanished)} just now, so no data was sent. Run again.")
    return [path for path, is_open in zip(paths, answers, strict=True) if is_open]


def any_is_open(stranger: Any, folder: S3Folder, paths: Sequence[str]) -> bool:
    """Whether anyone can read one of these files of an earlier publication. Nothing is written there."""
    present = folder.sizes() if paths else {}
    return any(_stranger_can_read(stranger, folder, path) for path in paths if path in present)


def remove_probes(folder: S3Folder, paths: Sequence[str]) -> None:
    """Tidy up after a publication that does not take place. Probes that cannot be removed are in nobody's way."""
    with suppress(ClientError, BotoCoreError):
        sizes = folder.sizes()
        for path in paths:
            if sizes.get(path) == 0:
                folder.discard(path)


def _stranger_can_read(stranger: Any, folder: S3Folder, path: str) -> bool:
    """Whether the anonymous client `stranger` is served an object that exists."""
    try:
        stranger.head_object(Bucket=folder.bucket, Key=folder.prefix + path)
    except ClientError as error:
        status = http_status(error)
        if status in _PRIVATE_STATUSES:
            return False
        remedy = "Wait, and run again."
        if status in (301, 302, 307, 400):
            remedy = "Set AWS_DEFAULT_REGION, and any AWS_ENDPOINT_URL, to the bucket's own, and run again."
        raise VqaxError(
            f"Cannot tell who can read {folder.label}: asked for {path} without credentials, the server answered "
            f"{status}. No data was sent. {remedy}"
        ) from None
    return True


def opening_notes(folder: S3Folder, closed_paths: Sequence[str], tags_with_photos: Sequence[str]) -> list[str]:
    """How to open a publication that is meant to be public, and nothing else."""
    if not closed_paths:
        return []
    note = (
        f"Strangers cannot read {counted(len(closed_paths), 'file')} of {folder.label} until the bucket's policy "
        f"allows them s3:GetObject on arn:aws:s3:::{folder.bucket}/{folder.prefix}*. Open only that folder."
    )
    if tags_with_photos:
        note += f" Anything wider may expose the photos of {first_few(tags_with_photos, 20)}."
    return [note]
