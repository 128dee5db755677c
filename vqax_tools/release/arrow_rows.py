"""Turning rows into Arrow tables, and back."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate

import msgspec
import pyarrow as pa
from pyarrow import json as arrow_json

from vqax_tools.release.columns import IMAGE_TYPE
from vqax_tools.schema import COLUMNS, Row


def to_table(rows: list[Row], schema: pa.Schema) -> pa.Table:
    """By way of JSON and raw buffers, since converting Python values is slower and makes pyarrow import pandas."""
    text_fields = [field for field in schema if field.name not in ("image", "masks")]
    arrays = _text_arrays(rows, pa.schema(text_fields))
    arrays["masks"] = _mask_lists(rows)
    if "image" in schema.names:
        arrays["image"] = _photos(rows, paths=arrays["image_file"])
    return pa.Table.from_arrays([arrays[name] for name in schema.names], schema=schema)


def to_rows(batch: pa.RecordBatch) -> Iterator[Row]:
    """Rows with the batch's columns filled in."""
    extra_names = [name for name in batch.schema.names if name not in COLUMNS]
    for values in batch.to_pylist():
        if values.get("image"):
            values["image"] = values["image"]["bytes"]
        if values.get("masks"):
            values["masks"] = [mask["bytes"] for mask in values["masks"]]
        if extra_names:
            values["extra"] = {name: values.pop(name) for name in extra_names}
        yield Row(**values)


def _text_arrays(rows: list[Row], schema: pa.Schema) -> dict[str, pa.Array]:
    records = []
    for row in rows:
        record = msgspec.structs.asdict(row)
        del record["image"], record["masks"], record["extra"]
        record.update(row.extra)
        records.append(record)
    lines = msgspec.json.Encoder().encode_lines(records)
    in_one_block = arrow_json.ReadOptions(use_threads=False, block_size=len(lines))
    table = arrow_json.read_json(pa.BufferReader(lines), in_one_block, arrow_json.ParseOptions(schema))
    return {name: table[name].chunk(0) for name in schema.names}


# Arrow keeps the values of a column end to end in one buffer, and in another the offsets at which each begins.
# Before these comes a buffer that marks null values. None there means that there are no nulls.


def _offsets(lengths: Iterable[int]) -> pa.Buffer:
    return pa.py_buffer(array("i", accumulate(lengths, initial=0)))


def _images(contents: list[bytes], paths: pa.Array) -> pa.Array:
    offsets = _offsets(map(len, contents))
    all_bytes = pa.py_buffer(b"".join(contents))
    data = pa.Array.from_buffers(pa.binary(), len(contents), [None, offsets, all_bytes])
    return pa.Array.from_buffers(IMAGE_TYPE, len(contents), [None], children=[data, paths])


def _photos(rows: list[Row], paths: pa.Array) -> pa.Array:
    photos = _images([row.image or b"" for row in rows], paths)
    if all(row.has_photo for row in rows):
        return photos
    is_removed = pa.array([not row.has_photo for row in rows])
    return pa.StructArray.from_arrays(photos.flatten(), fields=list(IMAGE_TYPE), mask=is_removed)


def _mask_lists(rows: list[Row]) -> pa.Array:
    pngs = [png for row in rows for png in row.masks]
    masks = _images(pngs, paths=pa.nulls(len(pngs), pa.string()))
    offsets = _offsets(len(row.masks) for row in rows)
    return pa.Array.from_buffers(pa.list_(IMAGE_TYPE), len(rows), [None, offsets], children=[masks])
