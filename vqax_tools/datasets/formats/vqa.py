"""VQA v2's files: questions, answers and complementary pairs."""

import sys
from collections.abc import Collection, Sequence
from typing import TypeVar

import msgspec

from vqax_tools.datasets.definition import SplitRows
from vqax_tools.datasets.source_files import LoadedFile, SourceFiles
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.photo_names import coco_file_name
from vqax_tools.schema import MAX_ID_LENGTH, Row, Split

SUBSET_OF_SPLIT: dict[Split, Split] = {"train": "train", "val": "val", "test": "val"}
"""VQA's own test answers are secret, so VQA-X takes both its val and its test from VQA's val2014."""

FILE_ROLES = {
    r"v2_openended_mscoco_(train|val)2014_questions\.json": "questions/{}",
    r"v2_mscoco_(train|val)2014_annotations\.json": "answers/{}",
    r"v2_mscoco_(train|val)2014_complementary_pairs\.json": "pairs/{}",
}


class Answer(msgspec.Struct, gc=False):
    answer: str
    answer_confidence: str | None = None


class _Question(msgspec.Struct, gc=False):
    question_id: int | str
    image_id: int | str
    question: str


class _Annotation(msgspec.Struct, gc=False):
    question_id: int | str
    multiple_choice_answer: str
    answers: msgspec.Raw  # nine tenths of the file, so decoded only for the rows that are wanted
    question_type: str | None = None
    answer_type: str | None = None


class _Questions(msgspec.Struct):
    questions: list[_Question]


class _Annotations(msgspec.Struct):
    annotations: list[_Annotation]


_Record = TypeVar("_Record", _Question, _Annotation)


def file_names(subset: str) -> str:
    return f"v2_OpenEnded_mscoco_{subset}2014_questions.json and v2_mscoco_{subset}2014_annotations.json"


def is_present(files: SourceFiles, subset: str) -> bool:
    return files.has(f"questions/{subset}") and files.has(f"answers/{subset}")


def answer_lists(answers: Sequence[Answer]) -> tuple[list[str], list[str]]:
    """The answers and their confidences. They are interned, since millions of them are "yes" or "no"."""
    texts = [sys.intern(entry.answer) for entry in answers]
    confidences = [sys.intern(entry.answer_confidence) for entry in answers if entry.answer_confidence]
    return texts, confidences


def read_vqa(files: SourceFiles, subset: str, wanted: Collection[str] | None = None) -> SplitRows:
    """All questions of "train" or "val", or the `wanted` ones. One that the files do not answer has an empty answer."""
    file = files.load(f"questions/{subset}")
    rows = _read_questions(file, subset, wanted)
    sources = [file.entry()]

    file = files.load(f"answers/{subset}")
    _add_answers(rows, file, wanted)
    sources.append(file.entry())

    if files.has(f"pairs/{subset}"):
        file = files.load(f"pairs/{subset}")
        _add_complements(rows, file)
        sources.append(file.entry())
    return SplitRows(rows, file_names(subset), sources)


def _among(records: list[_Record], wanted: Collection[str] | None) -> list[_Record]:
    if wanted is None:
        return records
    ids = _as_text_and_numbers(wanted)
    return [record for record in records if record.question_id in ids]


def _as_text_and_numbers(ids: Collection[str]) -> set[int | str]:
    """Looking up each id as the file has it is quicker than turning 200,000 numbers into text."""
    numbers = [int(row_id) for row_id in ids if row_id.isdecimal() and len(row_id) <= MAX_ID_LENGTH]
    return {*ids, *numbers}


def _read_questions(file: LoadedFile, subset: str, wanted: Collection[str] | None) -> dict[str, Row]:
    rows = {}
    for question in _among(decode_typed(file.data, _Questions, file.label).questions, wanted):
        row_id = str(question.question_id)
        if row_id in rows:
            raise VqaxError(f"{file.label}: question {row_id} occurs twice. Keep one.")
        if isinstance(question.image_id, int):
            file_name = coco_file_name(question.image_id, f"{subset}2014")
        else:  # not a photo of COCO's
            file_name = f"{question.image_id}.jpg"
        rows[row_id] = Row(id=row_id, image_id=str(question.image_id), image_file=file_name, question=question.question)
    return rows


def _add_answers(rows: dict[str, Row], file: LoadedFile, wanted: Collection[str] | None) -> None:
    for annotation in _among(decode_typed(file.data, _Annotations, file.label).annotations, wanted):
        row = rows.get(str(annotation.question_id))
        if not row:
            continue
        if row.answer:
            raise VqaxError(f"{file.label}: question {row.id} is answered twice. Keep one.")
        answers = decode_typed(bytes(annotation.answers), list[Answer], f"{file.label}, question {row.id},")
        row.answer = annotation.multiple_choice_answer
        row.answers, row.answer_confidences = answer_lists(answers)
        row.question_type = annotation.question_type
        row.answer_type = annotation.answer_type


def _add_complements(rows: dict[str, Row], file: LoadedFile) -> None:
    for first, second in decode_typed(file.data, list[tuple[int | str, int | str]], file.label):
        for row_id, complement_id in ((first, second), (second, first)):
            row = rows.get(str(row_id))
            if row and not row.complement_id:
                row.complement_id = str(complement_id)
