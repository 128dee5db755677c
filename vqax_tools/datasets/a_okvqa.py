"""A-OKVQA (Schwenk et al., ECCV 2022): questions that need knowledge, with four choices and three rationales."""

import re
from collections.abc import Mapping

import msgspec

from vqax_tools.datasets.definition import Dataset, RemoteFile, SplitRows
from vqax_tools.datasets.formats import coco
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed
from vqax_tools.release.manifest import Rejection
from vqax_tools.schema import AnswerRule, Column, DatasetInfo, Row, Split

_ARCHIVE = RemoteFile(
    "https://prior-datasets.s3.us-east-2.amazonaws.com/aokvqa/",
    "aokvqa_v1p0.tar.gz",
    "3992b488babc0c1147f0def18c7a55274aeeb37ab668cf80226b8f62ee35a8e1",
)
_CITATION = """@inproceedings{schwenk2022aokvqa,
  title = {A-OKVQA: A Benchmark for Visual Question Answering using World Knowledge},
  author = {Schwenk, Dustin and Khandelwal, Apoorv and Clark, Christopher and Marino, Kenneth
            and Mottaghi, Roozbeh},
  booktitle = {ECCV},
  year = {2022}
}"""


class _Question(msgspec.Struct):
    """The last three fields are absent in test."""

    question_id: str
    image_id: int
    question: str
    choices: list[str]
    difficult_direct_answer: bool
    correct_choice_idx: int | None = None
    direct_answers: list[str] | None = None
    rationales: list[str] | None = None


def _offers(files: SourceFiles, split: Split) -> bool:
    return files.has(f"a-okvqa/{split}")


def _read(files: SourceFiles, split: Split) -> SplitRows:
    file = files.load(f"a-okvqa/{split}")
    rows = {}
    rejected = []
    for entry in decode_typed(file.data, list[_Question], file.label):
        if entry.question_id in rows:
            raise VqaxError(f"{file.label}: question {entry.question_id} occurs twice. Keep one.")
        if entry.correct_choice_idx in (None, *range(len(entry.choices))):
            rows[entry.question_id] = _row(entry, split)
        else:
            reason = "its correct_choice_idx is not that of a choice"
            rejected.append(Rejection(entry.question_id, file.label, reason, "Correct the record."))
    return SplitRows(rows, file.label, [file.entry()], rejected)


def _row(entry: _Question, split: Split) -> Row:
    file_name = f"{entry.image_id:012d}.jpg"
    return Row(
        id=entry.question_id,
        image_id=str(entry.image_id),
        image_file=file_name,
        image_url=f"http://images.cocodataset.org/{split}2017/{file_name}",
        question=entry.question,
        answer="" if entry.correct_choice_idx is None else entry.choices[entry.correct_choice_idx],
        answers=entry.direct_answers or [],
        explanations=entry.rationales or [],
        extra={
            "choices": entry.choices,
            "correct_choice_idx": entry.correct_choice_idx,
            "difficult_direct_answer": entry.difficult_direct_answer,
        },
    )


def _add_photo_facts(files: SourceFiles, split: Split, rows: Mapping[str, Row]) -> SplitRows:
    return coco.with_photo_facts(files, rows, likeliest_subset=f"{split}2017")


def _photo_download(row: Row) -> RemoteFile | None:
    """Only the end of the row's address is trusted, since the row may come from a stranger's release."""
    match = re.search(rf"/((?:train|val|test)\d{{4}}/{coco.PHOTO_NAMES})$", row.image_url or "")
    return RemoteFile(coco.HOST, match[1]) if match else None


A_OKVQA = Dataset(
    info=DatasetInfo(
        name="a-okvqa",
        title="A-OKVQA",
        description="A-OKVQA explains answers to visual questions that need knowledge of the world.",
        language="en",
        answer_rule=AnswerRule(
            normalize=False, votes="all", exempt_column="difficult_direct_answer", choices_column="choices"
        ),
        extra_columns=[
            Column("choices", "string", True, "the four choices; the right one is the answer"),
            Column("correct_choice_idx", "int64", False, "its place among them, from 0"),
            Column("difficult_direct_answer", "bool", False, "whether direct-answer accuracy leaves the row out"),
        ],
        hidden_splits=["test"],
        creators=["Dustin Schwenk", "Apoorv Khandelwal", "Christopher Clark", "Kenneth Marino", "Roozbeh Mottaghi"],
        published="2022",
        url="https://arxiv.org/abs/2206.01718",
        citation=_CITATION,
        license="apache-2.0",
        terms=[coco.PHOTO_TERMS],
        builds_on=[coco.CREDIT],
        public_photo_names=coco.PHOTO_NAMES,
        downloads_photos=True,
    ),
    file_roles={r"aokvqa_v1p0_(train|val|test)\.json": "a-okvqa/{}", **coco.FILE_ROLES},
    offers=_offers,
    read=_read,
    add_photo_facts=_add_photo_facts,
    files_needed=lambda split: f"aokvqa_v1p0_{split}.json and COCO's photos, all of which --download can fetch",
    downloads=lambda files, split: [] if _offers(files, split) else [_ARCHIVE],
    photo_download=_photo_download,
)
