"""Finding the photo of a row, whether a release embeds it or it lies in a folder or an archive."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

import pyarrow as pa

from vqax_tools.io.archives import SourceFile, prefetch, read_agreed
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.photo_names import IMAGE_SUFFIXES, image_key, is_named_by_content
from vqax_tools.io.progress import track
from vqax_tools.release.locate import locate
from vqax_tools.release.read import Release
from vqax_tools.release.shard_file import ShardFile
from vqax_tools.schema import Row


class _EmbeddedPhoto(NamedTuple):
    key: str
    sha256: str
    file: SourceFile


class PhotoIndex:
    """The photos among `files` and in `releases`. Rows are looked up by `image_file` and `image_sha256`."""

    def __init__(self, files: Iterable[SourceFile] = (), releases: Sequence[Release] = ()) -> None:
        self._files = [file for file in files if file.name.lower().endswith(IMAGE_SUFFIXES)]
        self._releases = releases
        self._loose: dict[str, list[SourceFile]] = defaultdict(list)
        for file in self._files:
            self._loose[image_key(file.name)].append(file)
        self._embedded: dict[str, list[SourceFile]] = defaultdict(list)
        self._embedded_by_digest: dict[str, SourceFile] = {}
        for release in releases:
            for photo in _embedded_photos(release):
                if photo.sha256 not in self._embedded_by_digest or photo.key not in self._embedded:
                    self._embedded[photo.key].append(photo.file)
                self._embedded_by_digest.setdefault(photo.sha256, photo.file)

    def plus(self, more: Sequence[SourceFile]) -> "PhotoIndex":
        """An index that also has these files, such as those that were just downloaded."""
        return PhotoIndex([*self._files, *more], self._releases) if more else self

    def find(self, row: Row) -> SourceFile | None:
        """The row's photo, or None. Unless it is embedded, the caller still has to compare its digest."""
        if row.image_sha256 in self._embedded_by_digest:
            return self._embedded_by_digest[row.image_sha256]
        files = self.claimants(row)
        if len(files) > 1:
            return SourceFile(files[0].label, partial(read_agreed, files), files[0].size)
        return files[0] if files else None

    def claimants(self, row: Row) -> list[SourceFile]:
        """All files that stand for the row's photo. They must turn out to be the same."""
        key = image_key(row.image_file)
        loose = with_own_ending(self._loose.get(key, []), row.image_file)
        if len(loose) > 1 and row.image_sha256:  # such as a photo and its mask, in two folders under one name
            loose = [SourceFile(loose[0].label, partial(_read_one_of, loose, row.image_sha256), loose[0].size)]
        if row.image_sha256 in self._embedded_by_digest:
            return [*loose, self._embedded_by_digest[row.image_sha256]]
        if not loose and row.image_sha256 and is_named_by_content(key, row.image_sha256):
            return self._loose_by_digest.get(row.image_sha256, [])
        return loose + self._embedded.get(key, [])

    @cached_property
    def _loose_by_digest(self) -> dict[str, list[SourceFile]]:
        prefetch(self._files)
        digests = thread_map(lambda file: hashlib.sha256(file.read()).hexdigest(), self._files, batch=16)
        tracked = track(digests, "Searching photos", len(self._files))
        return {digest: [file] for digest, file in zip(tracked, self._files, strict=True)}


@contextmanager
def open_photos(release: Release, paths: Sequence[PathLike] = ()) -> Iterator[PhotoIndex]:
    """The release's own photos and those at `paths`, which can be read until the block ends."""
    with ExitStack() as stack:
        found = [locate(path, stack) for path in as_paths(paths)]
        files = [file for place in found for file in place.files]
        releases = [place.release for place in found if place.release]
        yield PhotoIndex(files, [release, *releases])


def with_own_ending(files: Sequence[SourceFile], file_name: str) -> list[SourceFile]:
    """Of files that share a stem, those with this name's ending, if any. COCO's segmentations are PNGs named so."""
    ending = PurePosixPath(file_name).suffix.lower()
    return [file for file in files if file.label.lower().endswith(ending)] or list(files)


def _read_one_of(files: list[SourceFile], sha256: str, limit: int) -> bytes:
    """The file with this digest. Where that settles nothing, the files must all be the same."""
    for file in files:
        data = file.read(limit)
        if hashlib.sha256(data).hexdigest() == sha256:
            return data
    return read_agreed(files, limit)


def _embedded_photos(release: Release) -> Iterator[_EmbeddedPhoto]:
    """Reading these in order reads each row group once."""
    lock = threading.Lock()

    @lru_cache(maxsize=6)
    def photos_of_group(shard: ShardFile, group: int) -> pa.ChunkedArray:
        with shard.parquet(photos=True) as file:
            return file.read_row_group(group, ["image"], use_threads=False)["image"]

    def load(shard: ShardFile, group: int, index: int, limit: int) -> bytes:
        with lock:
            photos = photos_of_group(shard, group)
        return bytes(photos[index]["bytes"].as_py())

    paths = [shard.path for part in release.parts() if part.embedded for shard in part.shards]
    for shard in map(release.shard, paths):
        with shard.parquet(photos=False) as file:
            for group in range(file.num_row_groups):
                table = file.read_row_group(group, ["image_file", "image_sha256"], use_threads=False)
                size = partial(int, file.metadata.row_group(group).total_byte_size / len(table))  # the mean
                for index, values in enumerate(table.to_pylist()):
                    name = values["image_file"]
                    if name:  # or else a correction has removed the photo
                        photo = SourceFile(f"{shard.path.as_posix()}/{name}", partial(load, shard, group, index), size)
                        yield _EmbeddedPhoto(image_key(name), values["image_sha256"] or "", photo)
