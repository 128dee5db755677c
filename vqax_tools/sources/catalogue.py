"""Deciding what a build lacks, and fetching that into the user's cache."""

import os
import re
import tomllib
from collections.abc import Collection
from functools import partial
from pathlib import Path

import filelock
import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.files import cache_folder, file_sha256
from vqax_tools.images import decode_image, image_key, probe_image
from vqax_tools.schema import Dataset, Row, Split
from vqax_tools.sources import vqa
from vqax_tools.sources.archives import MAX_FILE_BYTES
from vqax_tools.sources.discover import Sources
from vqax_tools.sources.download import Download, download_all
from vqax_tools.sources.join import Joiner

CATALOGUE = Path(__file__).parents[1] / "data" / "downloads.toml"
_COCO_PHOTO = re.compile(r"COCO_((?:train|val)2014)_\d{12}\.jpg")
_MAX_PHOTO_BYTES = 32 << 20


class _File(msgspec.Struct):
    role: str
    base: str
    path: str
    sha256: str


class _Host(msgspec.Struct):
    base: str


class _Table(msgspec.Struct):
    photos: _Host
    files: list[_File]


class Catalogue:
    def __init__(self, mirror: str | None = None) -> None:
        self._table = msgspec.convert(tomllib.loads(CATALOGUE.read_text()), _Table)
        self._mirror = mirror or os.environ.get("VQAX_MIRROR")
        if self._mirror and not self._mirror.startswith(("http://", "https://")):
            raise VqaxError(f"The mirror {self._mirror} is not an http or https address. For a folder, use --sources.")
        self._cache = cache_folder("downloads")

    def fetch_annotations(self, joiner: Joiner, parts: Collection[tuple[Dataset, Split]]) -> None:
        """Add to the joiner's sources the annotation files that `parts` need and no source has."""
        sources, needed = joiner.sources, set()
        for dataset, split in parts:
            authors = f"vqa-x/authors/{split}"
            if dataset in ("vqa-x", "vqa") and (sources.has(authors) or not joiner.offers(dataset, split)):
                needed |= {*vqa.roles(vqa.SUBSET_OF_SPLIT[split]), "coco/", authors if dataset == "vqa-x" else ""}
        downloads = [
            Download(
                self._url(file.base, file.path),
                self._cache / file.path,
                partial(_has_digest, file.sha256),
                MAX_FILE_BYTES,
            )
            for file in self._table.files
            if file.role in needed and not sources.roles(file.role)
        ]
        if failures := self._download(downloads, "Downloading annotations", in_bytes=True):
            raise VqaxError(
                "Could not download:\n  " + "\n  ".join(sorted(failures.values())) + "\n"
                "Run again to resume, use --mirror, or supply the files with --sources. --sample needs no network."
            )
        for download in downloads:
            sources.add(download.target)

    def fetch_photos(self, sources: Sources, rows: Collection[Row]) -> dict[str, str]:
        """Add to `sources` the COCO photos of `rows` that it lacks. Returns why each that failed did, by name."""
        downloads = {}
        for row in rows:
            if image_key(row.image_file) not in sources.photos and (match := _COCO_PHOTO.fullmatch(row.image_file)):
                path = f"{match[1]}/{row.image_file}"
                url, is_intact = self._url(self._table.photos.base, path), partial(_is_photo_of, row)
                downloads[row.image_file] = Download(url, self._cache / path, is_intact, _MAX_PHOTO_BYTES)
        failures = self._download(list(downloads.values()), "Downloading photos", in_bytes=False)
        for name, download in downloads.items():
            if download not in failures:
                sources.add_photo(name, download.target)
        return {name: failures[download] for name, download in downloads.items() if download in failures}

    def _url(self, base: str, path: str) -> str:
        return f"{(self._mirror or base).rstrip('/')}/{path}"

    def _download(self, downloads: list[Download], label: str, *, in_bytes: bool) -> dict[Download, str]:
        with filelock.FileLock(self._cache / ".lock"):
            return download_all(downloads, label, in_bytes=in_bytes) if downloads else {}


def _has_digest(sha256: str, path: Path) -> bool:
    return file_sha256(path) == sha256


def _is_photo_of(row: Row, path: Path) -> bool:
    """COCO publishes no checksum per photo. A linked release has one; otherwise go by decoding and size."""
    if row.image_sha256:
        return _has_digest(row.image_sha256, path)
    try:
        decode_image(data := path.read_bytes(), at_least=1)
        return not (row.width and row.height) or sorted(probe_image(data)) == sorted((row.width, row.height))
    except VqaxError:
        return False
