"""The types of a release's columns, in the notations of Arrow, `datasets` and dataset cards."""

import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from vqax_tools.release.manifest import ListFeature
from vqax_tools.schema import Column, DatasetInfo

COMMON_COLUMNS = [
    Column("id", "string", False, "the question's id, or the row's key"),
    Column("image_id", "string", False, "the photo's id in its collection"),
    Column("image_file", "string", False, "the photo's file name"),
    Column("image", "image", False, "the source's photo, never re-encoded"),
    Column("image_sha256", "string", False, "digest of those bytes, if the build saw the photo"),
    Column("width", "int32", False, "in pixels, after EXIF rotation"),
    Column("height", "int32", False, "in pixels, after EXIF rotation"),
    Column("image_license", "string", False, "the photo's licence, as its source names it"),
    Column("image_url", "string", False, "where its collection serves the photo"),
    Column("video_id", "string", False, "the video that a frame is from"),
    Column("question", "string", False, "null where the answer is a label of the whole image"),
    Column("question_type", "string", False, "the question's type"),
    Column("answer_type", "string", False, "such as yes/no, number or other"),
    Column("complement_id", "string", False, "the same question about a similar image with another answer"),
    Column("answer", "string", False, "the right answer, the majority's answer or the label"),
    Column("answers", "string", True, "each annotator's answer, in order"),
    Column("answer_confidences", "string", True, "yes, maybe or no for each of them"),
    Column("category", "string", False, "the group that the label belongs to"),
    Column("explanations", "string", True, "exactly as written"),
    Column("explanation_annotators", "string", True, "a pseudonym for each explanation; null for upstream ones"),
    Column("descriptions", "string", True, "captions of the photo"),
    Column("masks", "image", True, "one PNG per annotator, 1-bit or grey, at the image's size"),
    Column("mask_annotators", "string", True, "a pseudonym for each mask; null for upstream ones"),
]
IMAGE_TYPE = pa.struct({"bytes": pa.binary(), "path": pa.string()})


def columns(info: DatasetInfo, embedded: bool) -> list[Column]:
    """The columns of a dataset's shards, in order."""
    common = [column for column in COMMON_COLUMNS if embedded or column.name != "image"]
    return common + info.extra_columns


def arrow_schema(chosen: Iterable[Column], list_feature: ListFeature = "Sequence") -> pa.Schema:
    """With the metadata that makes `datasets` decode images even from a single shard."""
    fields = {}
    features = {}
    for column in chosen:
        feature: dict[str, Any]
        if column.kind == "image":
            arrow_type = IMAGE_TYPE
            feature = {"_type": "Image"}
        else:
            arrow_type = pa.type_for_alias(column.kind)
            feature = {"dtype": column.kind, "_type": "Value"}
        if column.is_list:
            arrow_type = pa.list_(arrow_type)
            feature = {"feature": feature, "_type": list_feature}
        fields[column.name] = arrow_type
        features[column.name] = feature
    return pa.schema(fields, metadata={"huggingface": json.dumps({"info": {"features": features}})})


def card_features(chosen: Iterable[Column]) -> list[dict[str, str]]:
    """For the YAML of a dataset card."""
    features = []
    for column in chosen:
        type_key = "list" if column.is_list else "dtype"
        features.append({"name": column.name, type_key: column.kind})
    return features
