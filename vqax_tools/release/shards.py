"""Streaming the rows of one split into Parquet shards."""

import os
import threading
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from vqax_tools.io.atomic import sync
from vqax_tools.release.arrow_rows import to_table
from vqax_tools.release.columns import arrow_schema, columns
from vqax_tools.release.manifest import Counts, ListFeature, Part, Shard
from vqax_tools.schema import DatasetInfo, Row, Split

MIN_SHARD_BYTES = 32 << 20
MAX_SHARD_BYTES = 256 << 20
_ONE_BOUNDARY_IN = 128
_ROWS_PER_GROUP_WITH_IMAGES = 100  # as the Hub advises
_ROWS_PER_GROUP_OF_TEXT = 10_000
_MAX_GROUP_BYTES = 20 << 20
_TEXT_BYTES_PER_ROW = 300


def write_part(
    root: Path,
    info: DatasetInfo,
    split: Split,
    rows: Iterable[Row],
    *,
    embedded: bool,
    list_feature: ListFeature = "Sequence",
) -> Part:
    """Write `rows` below `root`. Rows with masks get shards of their own, which the pointing configs list."""
    schema = arrow_schema(columns(info, embedded), list_feature)
    plain = _ShardWriter(root, f"{info.name}/{split}", schema, pointing=False)
    pointing = _ShardWriter(root, f"{info.name}/{split}-pointing", schema, pointing=True)
    counts = Counts()
    license_of_image: dict[str, str] = {}
    with closing(plain), closing(pointing):
        for row in rows:
            writer = pointing if row.masks else plain
            writer.add(_with_annotators(row))
            counts.rows += 1
            counts.explanations += len(row.explanations)
            counts.rows_with_masks += bool(row.masks)
            counts.masks += len(row.masks)
            if row.has_photo:
                license_of_image[row.image_id] = row.image_license or "not stated"
    counts.images = len(license_of_image)
    images_by_license = dict(sorted(Counter(license_of_image.values()).items()))
    shards = plain.shards + pointing.shards
    return Part(info.name, split, embedded, counts, images_by_license, shards, list_feature=list_feature)


def _with_annotators(row: Row) -> Row:
    """In a release, each explanation and mask has an annotator. That of upstream work is None."""
    return msgspec.structs.replace(
        row,
        explanation_annotators=row.explanation_annotators or [None] * len(row.explanations),
        mask_annotators=row.mask_annotators or [None] * len(row.masks),
    )


class _ShardWriter:
    """Collects rows into row groups, and row groups into numbered files."""

    def __init__(self, root: Path, prefix: str, schema: pa.Schema, *, pointing: bool) -> None:
        self.shards: list[Shard] = []
        self._root = root
        self._prefix = prefix
        self._schema = schema
        self._pointing = pointing
        self._embedded = "image" in schema.names
        has_images = self._embedded or pointing
        self._rows_per_group = _ROWS_PER_GROUP_WITH_IMAGES if has_images else _ROWS_PER_GROUP_OF_TEXT
        self._open_files = ExitStack()
        self._writer: pq.ParquetWriter | None = None
        self._group: list[Row] = []
        self._group_bytes = 0
        self._shard_bytes = 0

    def add(self, row: Row) -> None:
        size = _TEXT_BYTES_PER_ROW + sum(map(len, row.masks))
        if self._embedded:
            size += len(row.image or b"")
        self._group.append(row)
        self._group_bytes += size
        self._shard_bytes += size
        if self._ends_shard(row):
            self.close()
        elif len(self._group) >= self._rows_per_group or self._group_bytes >= _MAX_GROUP_BYTES:
            self._write_group()

    def close(self) -> None:
        """End the current shard. A further row starts the next one."""
        with self._open_files:
            self._write_group()
        if self._writer is not None:
            # The disk works while the next shard is made, so that sealing the release need not wait for it.
            threading.Thread(target=_sync_early, args=[self._root / self.shards[-1].path]).start()
        self._writer = None
        self._shard_bytes = 0

    def _ends_shard(self, row: Row) -> bool:
        """Shards end at ids picked by hash, so that adding a row leaves distant shards, and their uploads, alone."""
        if self._shard_bytes < MIN_SHARD_BYTES:
            return False
        is_boundary = zlib.crc32(row.id.encode()) % _ONE_BOUNDARY_IN == 0
        return is_boundary or self._shard_bytes >= MAX_SHARD_BYTES

    def _write_group(self) -> None:
        group = self._group
        self._group = []
        self._group_bytes = 0
        if not group:
            return
        if self._writer is None:
            self._writer = self._start_shard()
        self._writer.write_table(to_table(group, self._schema))
        self.shards[-1].rows += len(group)

    def _start_shard(self) -> pq.ParquetWriter:
        shard = Shard(f"{self._prefix}-{len(self.shards):05d}.parquet", 0, self._pointing)
        self.shards.append(shard)
        path = self._root / shard.path
        path.parent.mkdir(parents=True, exist_ok=True)
        # As bytes, because pyarrow refuses a name that is not UTF-8.
        file = self._open_files.enter_context(pa.OSFile(os.fsencode(path), "wb"))
        text_columns = _parquet_text_columns(self._schema)
        writer = pq.ParquetWriter(
            file,
            self._schema,
            compression=dict.fromkeys(text_columns, "zstd"),  # images are compressed already
            use_dictionary=text_columns,
            write_statistics=["id"],
            write_page_index=True,
            write_page_checksum=True,
        )
        return self._open_files.enter_context(writer)


def _parquet_text_columns(schema: pa.Schema) -> list[str]:
    """Parquet's names for all columns but the images."""
    names = []
    for field in schema:
        if field.name not in ("image", "masks"):
            names.append(f"{field.name}.list.element" if pa.types.is_list(field.type) else field.name)
    return names


def _sync_early(path: Path) -> None:
    with suppress(OSError):  # the build may have been abandoned; if not, `finish_release` syncs again
        sync(path)
