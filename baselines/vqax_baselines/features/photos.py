"""The photos of rows, as explainers get them. A missing or exchanged photo is an error, never a blank."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.archives import SourceFile, prefetch
from vqax_tools.io.files import PathLike
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import track
from vqax_tools.release.photos import open_photos
from vqax_tools.release.read import Release
from vqax_tools.schema import Row


@dataclass(frozen=True)
class Photo:
    label: str
    """Where it is from, for messages."""
    content: bytes
    """The bytes of the image file."""


@dataclass(frozen=True)
class Photos:
    """Nothing is read, or missed, until an explainer asks for it."""

    origin: Path
    """The release or the file that the rows are from."""
    find: Callable[[Row], SourceFile | None]
    worth_caching: bool = True
    """Whether they are likely to be seen again."""

    def read(self, rows: Sequence[Row]) -> Iterator[Photo]:
        """The photo of each row, in order. It fails at once if any is missing."""
        files = self._files(rows)
        return thread_map(_read_verified, zip(rows, files, strict=True), batch=8)

    def with_digests(self, rows: Sequence[Row]) -> list[Row]:
        """The rows, each with its `image_sha256`. A release that was built without its photos has none."""
        unhashed = {row.image_file: row for row in rows if not row.image_sha256}
        if not unhashed:
            return list(rows)
        photos = self.read(list(unhashed.values()))
        digests = thread_map(lambda photo: hashlib.sha256(photo.content).hexdigest(), photos, batch=16)
        digest_of = dict(zip(unhashed, track(digests, "Reading photos", len(unhashed)), strict=True))
        return [
            row if row.image_sha256 else msgspec.structs.replace(row, image_sha256=digest_of[row.image_file])
            for row in rows
        ]

    def _files(self, rows: Sequence[Row]) -> list[SourceFile]:
        files = []
        missing = []
        for row in rows:
            file = self.find(row)
            if file is None:
                missing.append(row.image_file)
            else:
                files.append(file)
        if missing:
            how_many = counted(len(missing), "photo that was", "photos that were")
            raise VqaxError(
                f"{self.origin} links {how_many} not found ({first_few(missing, 3)}). "
                "Name the folder or archive that holds them with --photos."
            )
        prefetch(files)
        return files


@contextmanager
def photos_of_release(release: Release, paths: Sequence[PathLike]) -> Iterator[Photos]:
    """Those that the release embeds, and those in the folders and archives at `paths`."""
    with open_photos(release, paths) as index:
        yield Photos(release.path, index.find)


def lone_photo(path: Path, content: bytes) -> Photos:
    """One image file, which stands for the photo of any row."""
    file = SourceFile(str(path), lambda limit: content, lambda: len(content))
    return Photos(path, lambda row: file, worth_caching=False)


def _read_verified(row_and_file: tuple[Row, SourceFile]) -> Photo:
    row, file = row_and_file
    content = file.read()
    if row.image_sha256 and hashlib.sha256(content).hexdigest() != row.image_sha256:
        raise VqaxError(f"{file.label} is not the photo that the release was built with. Supply that one.")
    return Photo(file.label, content)
