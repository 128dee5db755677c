"""The types of a release's columns, in the notations of Arrow, `datasets` and dataset cards."""

import json
from typing import Any, NamedTuple

import pyarrow as pa

from vqax_tools.schema import Row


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
    values: dict[str, list[Any]] = {name: [getattr(row, name) for row in rows] for name in schema.names}
    if "image" in values:
        values["image"] = [{"bytes": row.image, "path": row.image_file} for row in rows]
    values["masks"] = [[{"bytes": mask} for mask in row.masks] for row in rows]
    return pa.table(values, schema=schema)
