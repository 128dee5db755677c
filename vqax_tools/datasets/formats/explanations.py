"""The explanation files of Park et al. for VQA-X and ACT-X, and NLX-GPT's repackaging of both."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from vqax_tools.datasets.definition import SplitRows
from vqax_tools.datasets.formats.vqa import Answer, answer_lists
from vqax_tools.datasets.source_files import LoadedFile
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_text, parse_json
from vqax_tools.io.photo_names import file_stem
from vqax_tools.release.manifest import Rejection
from vqax_tools.schema import Row

AUTHORS = [
    "Dong Huk Park",
    "Lisa Anne Hendricks",
    "Zeynep Akata",
    "Anna Rohrbach",
    "Bernt Schiele",
    "Trevor Darrell",
    "Marcus Rohrbach",
]
PAPER = "https://arxiv.org/abs/1802.08129"
PUBLISHED = "2018"
CITATION = """@inproceedings{park2018multimodal,
  title = {Multimodal Explanations: Justifying Decisions and Pointing to the Evidence},
  author = {Park, Dong Huk and Hendricks, Lisa Anne and Akata, Zeynep and Rohrbach, Anna
            and Schiele, Bernt and Darrell, Trevor and Rohrbach, Marcus},
  booktitle = {CVPR},
  year = {2018}
}"""
NLXGPT_CREDIT = "Sammani et al., NLX-GPT, CVPR 2022, for the repackaging that this release was built from."

_MPII_ID_DIGITS = 9


class _Activity(msgspec.Struct):
    iid: str | int
    ans: str
    exp: str | list[str]


class _Repackaged(msgspec.Struct):
    answers: str | list[Answer | str]
    image_id: str | int
    image_name: str
    explanation: str | list[str]
    question: str | None = None


def read_sentences(file: LoadedFile) -> SplitRows:
    """VQA-X's `{question id: [sentence, ...]}`."""
    return _read(file, _sentences_row)


def read_activities(file: LoadedFile) -> SplitRows:
    """ACT-X's `{key: {"iid": frame, "ans": activity, "exp": [sentence, ...]}}`."""
    return _read(file, _activity_row)


def read_repackaged(file: LoadedFile) -> SplitRows:
    """NLX-GPT's `{key: {"answers", "image_id", "image_name", "explanation"}}`, for VQA-X with a "question"."""
    return _read(file, _repackaged_row)


def completed(found: SplitRows, lender: SplitRows) -> SplitRows:
    """The same rows, with every field that they lack taken from the lender's row of the same id."""
    rows = dict(found.rows)
    for row_id in rows.keys() & lender.rows.keys():
        rows[row_id] = rows[row_id].completed_by(lender.rows[row_id])
    return dataclasses.replace(found, rows=rows, sources=[*found.sources, *lender.sources])


def _read(file: LoadedFile, to_row: Callable[[str, Any], Row]) -> SplitRows:
    document = parse_json(decode_text(file.data, file.label), file.label)
    if not isinstance(document, dict):
        raise VqaxError(f"{file.label} must be a JSON object with one entry per id. Supply the original file.")
    rows = {}
    rejected = []
    for key, record in document.items():
        try:
            rows[key] = to_row(key, record)
        except (msgspec.ValidationError, UnicodeEncodeError) as error:
            reason = f"the record has the wrong shape: {error}"
            rejected.append(Rejection(key, file.label, reason, "Correct the record."))
    return SplitRows(rows, file.label, [file.entry()], rejected)


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _mpii_id(value: str | int) -> str:
    return str(value).zfill(_MPII_ID_DIGITS) if isinstance(value, int) else file_stem(value)


def _sentences_row(key: str, record: Any) -> Row:
    sentences = msgspec.convert(record, str | list[str])
    return Row(id=key, explanations=_as_list(sentences))


def _activity_row(key: str, record: Any) -> Row:
    entry = msgspec.convert(record, _Activity)
    stem = _mpii_id(entry.iid)
    return Row(id=key, image_id=stem, image_file=f"{stem}.jpg", answer=entry.ans, explanations=_as_list(entry.exp))


def _repackaged_row(key: str, record: Any) -> Row:
    entry = msgspec.convert(record, _Repackaged)
    given = [entry.answers] if isinstance(entry.answers, str) else entry.answers
    answers = [Answer(answer) if isinstance(answer, str) else answer for answer in given]
    row = Row(id=key, image_file=entry.image_name, question=entry.question, explanations=_as_list(entry.explanation))
    if answers:
        votes = Counter(answer.answer for answer in answers)
        row.answer, _ = votes.most_common(1)[0]
    if entry.question is None:
        row.image_id = _mpii_id(entry.image_id)
    else:
        row.image_id = str(entry.image_id)
        row.answers, row.answer_confidences = answer_lists(answers)
    return row
