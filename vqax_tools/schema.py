"""The one row type of every dataset. ACT-X is the case with no question."""

import re
from typing import Literal, get_args

import msgspec

Dataset = Literal["vqa-x", "act-x", "vqa", "mpii"]
Split = Literal["train", "val", "test"]
ImageMode = Literal["embed", "link"]

DATASETS: tuple[Dataset, ...] = get_args(Dataset)
EXPLAINED: tuple[Dataset, ...] = ("vqa-x", "act-x")
POOLS: tuple[Dataset, ...] = ("vqa", "mpii")
EXPLAINED_FORM = dict(zip(EXPLAINED + POOLS, EXPLAINED + EXPLAINED, strict=True))
"""The dataset that a row is in once it has an explanation."""
SPLITS: tuple[Split, ...] = get_args(Split)

MAX_TEXT_LENGTH = 10_000
# Ids become file names on export and in folders of attention maps.
VALID_ID = re.compile(r"\w[\w .,+@=-]{0,199}")


class Row(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """A decision about an image, with the sentences and masks that justify it."""

    id: str
    image_id: str = ""
    image_file: str = ""
    image: bytes | None = None
    image_sha256: str | None = None
    width: int | None = None
    height: int | None = None
    image_license: str | None = None
    image_url: str | None = None
    video_id: str | None = None
    question: str | None = None
    question_type: str | None = None
    answer_type: str | None = None
    complement_id: str | None = None
    answer: str = ""
    answers: list[str] = []
    answer_confidences: list[str] = []
    category: str | None = None
    explanations: list[str] = []
    explanation_annotators: list[str | None] = []
    descriptions: list[str] = []
    masks: list[bytes] = []
    mask_annotators: list[str | None] = []

    def fill_from(self, other: "Row") -> None:
        """Take every field that this row lacks from another account of the same row."""
        for name in COLUMNS:
            if not getattr(self, name):
                setattr(self, name, getattr(other, name))


COLUMNS: tuple[str, ...] = Row.__struct_fields__
TEXT_COLUMNS = tuple(name for name in COLUMNS if name not in ("image", "masks"))


def id_order(row_id: str) -> tuple[int, str]:
    """Sort key that puts numeric ids in numeric order, and so a VQA image's questions together."""
    return len(row_id), row_id


def words(text: str) -> list[str]:
    """Lower-cased words, for statistics, rules and vocabularies. Metrics have their own tokenizer."""
    return re.findall(r"[^\W_]+(?:['-][^\W_]+)*", text.lower())
