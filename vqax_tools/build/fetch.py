"""The third stage: downloading what the sources lack into the user's cache."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from vqax_tools.build.discover import Sources
from vqax_tools.build.plan import PlannedSplit
from vqax_tools.datasets.definition import RemoteFile
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import MAX_FILE_BYTES, SourceFile, on_disk
from vqax_tools.io.files import cache_folder, file_sha256
from vqax_tools.io.images import decode_image, probe_image
from vqax_tools.release.locate import locate
from vqax_tools.schema import Row

_MAX_PHOTO_BYTES = 32 << 20
_WAYS_ROUND = (
    "Check the connection and run again to resume. Or use --sample for generated data that needs no network, "
    "--sources for files that you have, or --mirror for another host."
)


class DownloadedPhotos(NamedTuple):
    files: list[SourceFile]
    failures: dict[str, str]
    """Why each photo that could not be had could not, by its `image_file`."""


def with_downloads(sources: Sources, planned: Sequence[PlannedSplit], mirror: str | None, stack: ExitStack) -> Sources:
    """The sources, and the annotation files that the planned splits need besides, open until `stack` closes."""
    checks: dict[RemoteFile, Callable[[Path], bool]] = {}
    for dataset, split in planned:
        is_from_elsewhere = sources.offers(dataset.info.name, split) and not dataset.offers(sources.files, split)
        if dataset.downloads and not is_from_elsewhere:  # a release or a campaign has whole rows
            for remote in dataset.downloads(sources.files, split):
                checks[remote] = partial(_has_digest, remote.sha256)

    failures = _download(checks, mirror, are_photos=False)
    fatal = sorted(cause for remote, cause in failures.items() if not remote.is_optional)
    if fatal:
        raise VqaxError("\n  ".join(["Could not download:", *fatal]) + f"\n{_WAYS_ROUND}")
    files = [file for remote in checks if remote not in failures for file in locate(_cached(remote), stack).files]
    return dataclasses.replace(
        sources,
        files=sources.files.plus(files),
        notes=[*sources.notes, *(f"Built without an optional file. {cause}" for cause in failures.values())],
        is_complete=not failures,
    )


def download_photos(dataset: str, rows: Iterable[Row], mirror: str | None = None) -> DownloadedPhotos:
    """Fetch the photos of `rows`, as far as the dataset's collection serves them. Others are in neither result.

    Args:
        dataset: The name of the rows' dataset.
        rows: Rows whose photos are not at hand.
        mirror: An address to fetch from instead. By default the variable VQAX_MIRROR, if it is set.

    Raises:
        VqaxError: The host cannot be reached.
    """
    photo_download = DATASETS[dataset].photo_download if dataset in DATASETS else None
    row_of: dict[RemoteFile, Row] = {}
    for row in rows:
        remote = photo_download(row) if photo_download else None
        if remote:
            row_of[remote] = row
    checks = {remote: partial(_is_photo_of, row) for remote, row in row_of.items()}
    failures = _download(checks, mirror, are_photos=True)
    files = [on_disk(_cached(remote)) for remote in row_of if remote not in failures]
    return DownloadedPhotos(files, {row_of[remote].image_file: cause for remote, cause in failures.items()})


def download_cache() -> Path:
    return cache_folder("downloads")


def _cached(remote: RemoteFile) -> Path:
    return download_cache() / remote.path


def _download(
    checks: Mapping[RemoteFile, Callable[[Path], bool]], mirror: str | None, *, are_photos: bool
) -> dict[RemoteFile, str]:
    """Fetch each file until it passes its check. Returns the causes of those that never did."""
    if not checks:
        return {}
    import filelock

    from vqax_tools.io.download import Download, DownloadsStopped, download_all

    mirror = mirror or os.environ.get("VQAX_MIRROR")
    if mirror and not mirror.startswith(("http://", "https://")):
        raise VqaxError(f"The mirror {mirror} is not an http or https address. For a folder, use --sources.")
    max_bytes = _MAX_PHOTO_BYTES if are_photos else MAX_FILE_BYTES
    remote_of = {}
    for remote, is_intact in checks.items():
        base = (mirror or remote.base).rstrip("/")
        remote_of[Download(f"{base}/{remote.path}", _cached(remote), is_intact, max_bytes)] = remote
    label = "Downloading photos" if are_photos else "Downloading annotations"
    with filelock.FileLock(download_cache() / ".lock"):
        try:
            failures = download_all(list(remote_of), label, in_bytes=not are_photos)
        except DownloadsStopped as error:
            raise VqaxError(f"{error}\n{_WAYS_ROUND}") from None
    return {remote_of[download]: cause for download, cause in failures.items()}


def _has_digest(sha256: str | None, path: Path) -> bool:
    return file_sha256(path) == sha256


def _is_photo_of(row: Row, path: Path) -> bool:
    """COCO publishes no checksum per photo. A linked release has one; otherwise go by decoding and size."""
    if row.image_sha256:
        return _has_digest(row.image_sha256, path)
    data = path.read_bytes()
    try:
        decode_image(data, at_least=1)
    except VqaxError:
        return False
    if not (row.width and row.height):
        return True
    return sorted(probe_image(data)) == sorted((row.width, row.height))  # COCO's sizes ignore EXIF rotation
