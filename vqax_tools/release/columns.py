"""The types of a release's columns, in the notations of Arrow, `datasets` and dataset cards."""

import json
from array import array
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import msgspec
import pyarrow as pa
from pyarrow import json as arrow_json

from vqax_tools.schema import TEXT_COLUMNS, Row


class Column(NamedTuple):
    name: str
    kind: str
    is_list: bool
    meaning: str


_COLUMNS = [
    Column("id", "string", False, "VQA's question id, or ACT-X's key"),
    Column("image_id", "string", False, "COCO's or MPII's image id"),
    Column("image_file", "string", False, "the photo's upstream file name"),
    Column("image", "image", False, "the source's bytes, never re-encoded"),
    Column("image_sha256", "string", False, "digest of those bytes, if the build saw the photo"),
    Column("width", "int32", False, "in pixels, after EXIF rotation"),
    Column("height", "int32", False, "in pixels, after EXIF rotation"),
    Column("image_license", "string", False, "the photo's licence, as COCO names it"),
    Column("image_url", "string", False, "where COCO serves the photo"),
    Column("video_id", "string", False, "the YouTube video that an MPII frame is from"),
    Column("question", "string", False, "null in ACT-X"),
    Column("question_type", "string", False, "VQA's question type"),
    Column("answer_type", "string", False, "yes/no, number or other"),
    Column("complement_id", "string", False, "the same question about a similar image with another answer"),
    Column("answer", "string", False, "the majority answer, or the activity"),
    Column("answers", "string", True, "VQA's ten answers, in order"),
    Column("answer_confidences", "string", True, "yes, maybe or no for each of them"),
    Column("category", "string", False, "MPII's category of the activity"),
    Column("explanations", "string", True, "exactly as written"),
    Column("explanation_annotators", "string", True, "a pseudonym for each explanation; null for upstream ones"),
    Column("descriptions", "string", True, "COCO captions or MPII descriptions"),
    Column("masks", "image", True, "one PNG per annotator, 1-bit or grey, at the image's size"),
    Column("mask_annotators", "string", True, "a pseudonym for each mask; null for upstream ones"),
]
_ARROW = {"string": pa.string(), "int32": pa.int32(), "image": pa.struct({"bytes": pa.binary(), "path": pa.string()})}


def columns(embedded: bool) -> list[Column]:
    return [column for column in _COLUMNS if embedded or column.name != "image"]


def arrow_schema(embedded: bool) -> pa.Schema:
    """With the metadata that makes `datasets` decode images even from a single shard."""
    fields, features = {}, {}
    for name, kind, is_list, _ in columns(embedded):
        feature = {"_type": "Image"} if kind == "image" else {"dtype": kind, "_type": "Value"}
        features[name] = {"feature": feature, "_type": "List"} if is_list else feature
        fields[name] = pa.list_(_ARROW[kind]) if is_list else _ARROW[kind]
    return pa.schema(fields, metadata={"huggingface": json.dumps({"info": {"features": features}})})


def card_features(embedded: bool) -> list[dict[str, str]]:
    return [{"name": name, "list" if is_list else "dtype": kind} for name, kind, is_list, _ in columns(embedded)]


def to_table(rows: list[Row], schema: pa.Schema) -> pa.Table:
    """By way of JSON and buffers, since converting Python values is slower and makes pyarrow import pandas."""
    values = attrgetter(*TEXT_COLUMNS)
    lines = msgspec.json.Encoder().encode_lines(dict(zip(TEXT_COLUMNS, values(row), strict=True)) for row in rows)
    text = arrow_json.read_json(
        pa.BufferReader(lines),
        arrow_json.ReadOptions(use_threads=False, block_size=len(lines)),
        arrow_json.ParseOptions(pa.schema([schema.field(name) for name in TEXT_COLUMNS])),
    )
    arrays = {name: text[name].chunk(0) for name in TEXT_COLUMNS}
    pngs = [png for row in rows for png in row.masks]
    masks = _images(pngs, pa.nulls(len(pngs), pa.string()))
    offsets = _offsets(len(row.masks) for row in rows)
    arrays["masks"] = pa.Array.from_buffers(schema.field("masks").type, len(rows), [None, offsets], children=[masks])
    if "image" in schema.names:
        arrays["image"] = _images([row.image or b"" for row in rows], arrays["image_file"])
    return pa.Table.from_arrays([arrays[name] for name in schema.names], schema=schema)


def _offsets(lengths: Iterable[int]) -> pa.Buffer:
    return pa.py_buffer(array("i", accumulate(lengths, initial=0)))


def _images(contents: list[bytes], paths: pa.Array) -> pa.Array:
    buffers = [None, _offsets(map(len, contents)), pa.py_buffer(b"".join(contents))]
    data = pa.Array.from_buffers(pa.binary(), len(contents), buffers)
    return pa.Array.from_buffers(_ARROW["image"], len(contents), [None], children=[data, paths])
