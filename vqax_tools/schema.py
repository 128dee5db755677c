"""The one row type of every dataset, and what a release says about a dataset as a whole."""

import re
from typing import Any, Literal, get_args

import msgspec

Split = Literal["train", "val", "test"]
ImageMode = Literal["embed", "link"]
SPLITS: tuple[Split, ...] = get_args(Split)

MAX_TEXT_LENGTH = 10_000
MAX_ID_LENGTH = 200
MAX_MASKS_PER_ROW = 32
GRID = 14
"""Cells a side on which maps are compared: those of the paper's attention."""


class AnswerRule(msgspec.Struct, frozen=True, kw_only=True):
    """When a model's answer is right. It is data, so that a manifest can carry it."""

    normalize: bool = True
    """Compare as VQA's script does, without letter case, punctuation and articles. Otherwise letter for letter."""
    votes: Literal["leave-one-out", "all"] | None = None
    """Where a row has several annotators' `answers`, each that matches is worth a third, up to 1. VQA averages that
    over the ways of leaving one annotator out. With None, or in a row without `answers`, only `answer` is right."""
    short_labels: bool = False
    """Whether predictions may hold labels that are cut at their first comma, as NLX-GPT's are."""
    exempt_column: str | None = None
    """An extra column that is true in the rows which this accuracy leaves out."""
    choices_column: str | None = None
    """An extra column that lists the choices of a second, multiple-choice accuracy. The right one is `answer`."""


class Column(msgspec.Struct, frozen=True):
    """A column of a release's Parquet files."""

    name: str
    kind: Literal["string", "int32", "int64", "float64", "bool", "image"]
    is_list: bool = False
    meaning: str = ""


class DatasetInfo(msgspec.Struct, frozen=True, kw_only=True):
    """All that the steps after `build` know about a dataset. The manifest carries one for each dataset."""

    name: str
    """As typed after `--dataset`. It is also the folder in a release and the config of `load_dataset`."""
    title: str
    description: str = ""
    language: str | None = None
    """An ISO 639 code, such as "en", if it is known."""
    has_questions: bool = True
    """Without questions, the answer is a label of the whole image, such as an activity."""
    answer_rule: AnswerRule = AnswerRule()
    extra_columns: list[Column] = []
    """Columns that only this dataset has. A `Row` holds their values in `extra`."""

    rows_may_wait: bool = False
    """Whether a row may have no explanation yet, and wait for a campaign to give it one."""
    hidden_splits: list[Split] = []
    """Splits whose answers and explanations are secret. Their rows have an empty `answer`."""

    pool_of: str | None = None
    """Set for a pool, whose rows have no explanations yet: the dataset that they join once they have one."""
    pool_splits: dict[Split, Split] = {}
    """For each split of that dataset, the split of the pool that its rows come from."""

    creators: list[str] = []
    published: str | None = None
    """When it was published: a year, or a date as in 2018-06-18."""
    url: str | None = None
    citation: str | None = None
    license: str | None = None
    """An identifier such as "cc-by-4.0", and only if the creators state one."""
    terms: list[str] = []
    """Sentences for the card about the licences of the parts."""
    builds_on: list[str] = []
    """Sentences for the card that credit other people's data."""
    source_credits: dict[str, str] = {}
    """Further credit that is due if a source file was used, by the start of that file's name in lower case."""

    public_photo_names: str | None = None
    """A pattern for the file names that the upstream collection gives its photos. Any other name is private."""
    downloads_photos: bool = False
    """Whether `--download` can fetch the photos."""
    original_layout: Literal["questions", "activities"] | None = None
    """Which of the layouts of Park et al. `export --format original` writes, if any."""
    nlxgpt_name: str | None = None
    """What NLX-GPT's files call the dataset, if not by its name."""

    @property
    def is_pool(self) -> bool:
        return self.pool_of is not None

    @property
    def explained_name(self) -> str:
        """The dataset that a row is in once it has an explanation."""
        return self.pool_of or self.name

    def is_public_photo(self, file_name: str) -> bool:
        """Whether a photo is named like one of the upstream collection."""
        return bool(self.public_photo_names and re.fullmatch(self.public_photo_names, file_name))


class Row(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """A decision about an image, with the sentences and masks that justify it.

    docs/release-format.md describes each field. `image` and each of `masks` hold the bytes of an image file.
    """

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
    extra: dict[str, Any] = {}

    @property
    def has_photo(self) -> bool:
        """False once a correction has removed the photo. The rest of the row stays."""
        return bool(self.image_file)

    def completed_by(self, other: "Row") -> "Row":
        """A copy that takes every field that this row lacks from another account of the same row.

        >>> Row(id="1", answer="yes").completed_by(Row(id="1", answer="no", question="Is it?")).answer
        'yes'
        """
        values = {name: getattr(self, name) or getattr(other, name) for name in COLUMNS}
        values["extra"] = other.extra | self.extra
        return Row(**values)


COLUMNS: tuple[str, ...] = Row.__struct_fields__
TEXT_COLUMNS = tuple(name for name in COLUMNS if name not in ("image", "masks"))


def id_problem(row_id: str) -> str | None:
    """What is wrong with an id, as the end of a sentence that begins "the id".

    >>> id_problem("4465359505.jpg#2r1c") is None
    True
    """
    if len(row_id) > MAX_ID_LENGTH:
        return f"is longer than the limit of {MAX_ID_LENGTH} characters"
    if not row_id or row_id != row_id.strip() or not row_id.isprintable():
        return "is empty, or has unprintable characters or spaces at an end"
    return None


def id_order(row_id: str) -> tuple[int, str]:
    """Sort key that puts numeric ids in numeric order, and so a VQA image's questions together.

    >>> sorted(["10", "9"], key=id_order)
    ['9', '10']
    """
    return len(row_id), row_id


def words(text: str) -> list[str]:
    """Lower-cased words, for statistics, rules and vocabularies. Metrics have their own tokenizer.

    >>> words("It's a two-storey bus.")
    ["it's", 'a', 'two-storey', 'bus']
    """
    return re.findall(r"[^\W_]+(?:['-][^\W_]+)*", text.lower())
