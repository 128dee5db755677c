"""Streaming the rows of one split into Parquet shards."""

import threading
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import pyarrow.parquet as pq

from vqax_tools.files import sync
from vqax_tools.release.columns import arrow_schema, to_table
from vqax_tools.release.manifest import Counts, Part, Shard
from vqax_tools.schema import Dataset, Row, Split

MIN_SHARD_BYTES = 32 << 20
MAX_SHARD_BYTES = 256 << 20
_MAX_GROUP_BYTES = 20 << 20
_TEXT_BYTES_PER_ROW = 300


def write_part(root: Path, dataset: Dataset, split: Split, rows: Iterable[Row], *, embedded: bool) -> Part:
    """Write `rows` below `root`. Rows with masks get shards of their own, which the pointing configs list."""
    counts = Counts()
    licenses: dict[str, str] = {}
    with (
        closing(_ShardWriter(root, f"{dataset}/{split}", embedded, pointing=False)) as plain,
        closing(_ShardWriter(root, f"{dataset}/{split}-pointing", embedded, pointing=True)) as pointing,
    ):
        for row in rows:
            row.explanation_annotators = row.explanation_annotators or [None] * len(row.explanations)
            row.mask_annotators = row.mask_annotators or [None] * len(row.masks)
            (pointing if row.masks else plain).add(row)
            counts.rows += 1
            counts.explanations += len(row.explanations)
            counts.rows_with_masks += bool(row.masks)
            counts.masks += len(row.masks)
            licenses[row.image_id] = row.image_license or "not stated"
    counts.images = len(licenses)
    by_license = dict(sorted(Counter(licenses.values()).items()))
    return Part(dataset, split, embedded, counts, by_license, plain.shards + pointing.shards)


class _ShardWriter:
    def __init__(self, root: Path, prefix: str, embedded: bool, *, pointing: bool) -> None:
        self.shards: list[Shard] = []
        self._root, self._prefix, self._embedded, self._pointing = root, prefix, embedded, pointing
        self._schema = arrow_schema(embedded)
        self._group_rows = 100 if embedded or pointing else 10_000
        self._file: pq.ParquetWriter | None = None
        self._group: list[Row] = []
        self._shard_bytes = self._group_bytes = 0

    def add(self, row: Row) -> None:
        size = _TEXT_BYTES_PER_ROW + sum(map(len, row.masks)) + (len(row.image or b"") if self._embedded else 0)
        self._group.append(row)
        self._group_bytes += size
        self._shard_bytes += size
        # Shards end at ids picked by hash, so that adding a row leaves distant shards, and their uploads, alone.
        at_boundary = self._shard_bytes >= MIN_SHARD_BYTES and zlib.crc32(row.id.encode()) % 128 == 0
        if at_boundary or self._shard_bytes >= MAX_SHARD_BYTES:
            self.close()
        elif len(self._group) >= self._group_rows or self._group_bytes >= _MAX_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._file is not None:
            self._file.close()
            # The disk works while the next shard is made, so that sealing the release need not wait for it.
            threading.Thread(target=_start_syncing, args=[self._root / self.shards[-1].path]).start()
        self._file, self._shard_bytes = None, 0

    def _flush(self) -> None:
        group, self._group, self._group_bytes = self._group, [], 0
        if not group:
            return
        if self._file is None:
            self._file = self._open()
        self._file.write_table(to_table(group, self._schema))
        self.shards[-1].rows += len(group)

    def _open(self) -> pq.ParquetWriter:
        self.shards.append(Shard(f"{self._prefix}-{len(self.shards):05d}.parquet", 0, self._pointing))
        path = self._root / self.shards[-1].path
        path.parent.mkdir(parents=True, exist_ok=True)
        text = [
            f"{field.name}.list.element" if field.type.num_fields else field.name
            for field in self._schema
            if field.name not in ("image", "masks")
        ]
        return pq.ParquetWriter(
            path,
            self._schema,
            compression=dict.fromkeys(text, "zstd"),
            use_dictionary=text,
            write_statistics=["id"],
            write_page_index=True,
            write_page_checksum=True,
        )


def _start_syncing(path: Path) -> None:
    with suppress(OSError):  # the build may have been abandoned; if not, `finish_release` syncs again
        sync(path)
