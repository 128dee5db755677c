"""VQA v2: questions, answers and complementary pairs."""

import sys
from collections.abc import Collection
from typing import TypeVar

import msgspec

from vqax_tools.documents import decode_typed
from vqax_tools.errors import VqaxError
from vqax_tools.images import coco_file_name
from vqax_tools.schema import Row
from vqax_tools.sources.discover import Sources

SUBSET_OF_SPLIT = {"train": "train", "val": "val", "test": "val"}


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


def roles(subset: str) -> list[str]:
    return [f"questions/{subset}", f"answers/{subset}", f"pairs/{subset}"]


def file_names(subset: str) -> str:
    return f"v2_OpenEnded_mscoco_{subset}2014_questions.json and v2_mscoco_{subset}2014_annotations.json"


def is_present(sources: Sources, subset: str) -> bool:
    return sources.has(f"questions/{subset}") and sources.has(f"answers/{subset}")


def set_answers(row: Row, answers: list[Answer]) -> None:
    row.answers = [sys.intern(entry.answer) for entry in answers]
    row.answer_confidences = [sys.intern(entry.answer_confidence) for entry in answers if entry.answer_confidence]


def read_vqa(sources: Sources, subset: str, wanted: Collection[str] | None = None) -> dict[str, Row]:
    """Rows by question id. One whose answers are not in the files is left with an empty `answer`."""
    questions_role, answers_role, pairs_role = roles(subset)
    rows: dict[str, Row] = {}
    ids = {*(wanted or ()), *(int(key) for key in wanted or () if key.isdecimal())}

    def among_wanted(records: list[_Record]) -> list[_Record]:
        return records if wanted is None else [record for record in records if record.question_id in ids]

    data, label = sources.read(questions_role)
    for question in among_wanted(decode_typed(data, _Questions, label).questions):
        if (row_id := str(question.question_id)) in rows:
            raise VqaxError(f"{label}: question {row_id} occurs twice. Keep one.")
        image_id, is_coco = str(question.image_id), isinstance(question.image_id, int)
        file_name = coco_file_name(int(image_id), f"{subset}2014") if is_coco else f"{image_id}.jpg"
        rows[row_id] = Row(id=row_id, image_id=image_id, image_file=file_name, question=question.question)

    data, label = sources.read(answers_role)
    for annotation in among_wanted(decode_typed(data, _Annotations, label).annotations):
        if row := rows.get(str(annotation.question_id)):
            if row.answer:
                raise VqaxError(f"{label}: question {row.id} is answered twice. Keep one.")
            row.answer = annotation.multiple_choice_answer
            row.question_type, row.answer_type = annotation.question_type, annotation.answer_type
            set_answers(row, decode_typed(bytes(annotation.answers), list[Answer], f"{label}, question {row.id},"))

    if sources.has(pairs_role):
        data, label = sources.read(pairs_role)
        for pair in decode_typed(data, list[tuple[int | str, int | str]], label):
            for one, other in (pair, pair[::-1]):
                if row := rows.get(str(one)):
                    row.complement_id = row.complement_id or str(other)
    return rows
