"""NLX-GPT's files: the data, and the references for the explanation alone and for the whole sentence."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from vqax_tools.datasets.formats.records import vqa_answers
from vqax_tools.export.splits import ExportedSplit, saving_photos
from vqax_tools.io.files import write_inside
from vqax_tools.metrics.accuracy import normalize_answer, short_label
from vqax_tools.schema import DatasetInfo, Row

_Reference = tuple[int | str, str]  # a row's id, and a sentence


def write_nlxgpt(folder: Path, splits: Iterable[ExportedSplit]) -> None:
    for info, split, rows, _ in splits:
        records = {}
        explanations: list[_Reference] = []
        whole_sentences: list[_Reference] = []
        for row in saving_photos(rows, folder):
            answer = _answer(info, row)
            texts = [text.lower().replace(".", "") for text in row.explanations]
            records[row.id] = _record(row, answer, texts)
            key = int(row.id) if row.id.isdecimal() else row.id
            explanations += [(key, text) for text in texts]
            # NLX-GPT learns normalised answers, and counts one as right only if it begins this reference.
            whole_sentences += [(key, f"{normalize_answer(answer)} because {text}") for text in texts]
        stem = f"{info.nlxgpt_name or info.name}_{split}"
        write_inside(folder, f"{stem}.json", msgspec.json.encode(records))
        write_inside(folder, f"{stem}_annot_exp.json", _captions_file(explanations))
        write_inside(folder, f"{stem}_annot_full.json", _captions_file(whole_sentences))


def _answer(info: DatasetInfo, row: Row) -> str:
    """NLX-GPT cuts the labels of its own activities short."""
    return short_label(row.answer) if info.nlxgpt_name and not info.has_questions else row.answer


def _record(row: Row, answer: str, texts: list[str]) -> dict[str, Any]:
    decision: dict[str, Any] = {"answers": answer}
    if row.question:
        only_answer = [{"answer": answer, "answer_confidence": None, "answer_id": 1}]
        decision = {"question": row.question, "answers": vqa_answers(row) or only_answer}
    return {**decision, "image_id": row.image_id, "image_name": row.image_file, "explanation": texts}


def _captions_file(references: Sequence[_Reference]) -> bytes:
    """COCO's format, in which each row plays an image."""
    keys = dict.fromkeys(key for key, _ in references)
    annotations = [{"image_id": key, "id": number, "caption": text} for number, (key, text) in enumerate(references, 1)]
    document = {
        "info": {},
        "licenses": [],
        "type": "captions",
        "images": [{"id": key} for key in keys],
        "annotations": annotations,
    }
    return msgspec.json.encode(document)
