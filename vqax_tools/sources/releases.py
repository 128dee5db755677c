"""An earlier release as a source of rows and photos."""

import threading
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vqax_tools.images import image_key
from vqax_tools.release.read import Release
from vqax_tools.sources.archives import SourceFile


def embedded_photos(release: Release, dataset: str | None = None) -> Iterator[tuple[str, SourceFile]]:
    """Each photo in `release` once, by key. Reading them in order reads each row group once."""
    lock = threading.Lock()

    @lru_cache(maxsize=6)
    def row_group(path: Path, group: int) -> pa.ChunkedArray:
        with pq.ParquetFile(path) as file:
            return file.read_row_group(group, ["image"], use_threads=False)["image"]

    def load(path: Path, group: int, index: int) -> bytes:
        with lock:
            images = row_group(path, group)
        return bytes(images[index]["bytes"].as_py())

    seen = set()
    for part in release.parts(dataset):
        for shard in part.shards if part.embedded else ():
            with pq.ParquetFile(path := release.file(shard.path)) as file:
                names = iter(file.read(["image_file"])["image_file"].to_pylist())
                sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
            for group, size in enumerate(sizes):
                for index, name in zip(range(size), names, strict=False):
                    if (key := image_key(name)) not in seen:
                        seen.add(key)
                        yield key, SourceFile(f"{path.as_posix()}/{name}", partial(load, path, group, index))
