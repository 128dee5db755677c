"""The explanation files: the authors' for VQA-X and ACT-X, and NLX-GPT's repackaging of both."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec

from vqax_tools.documents import decode_text, parse_json
from vqax_tools.errors import VqaxError
from vqax_tools.images import file_stem
from vqax_tools.release.manifest import Rejection
from vqax_tools.schema import Row
from vqax_tools.sources.discover import Sources
from vqax_tools.sources.vqa import Answer, set_answers

FILE_NAMES = {
    "vqa-x": "{split}_exp_anno.json (or NLX-GPT's vqaX_{split}.json)",
    "act-x": "exp_{split}_split.json (or NLX-GPT's actX_{split}.json)",
}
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


def read_explanations(sources: Sources, role: str) -> tuple[dict[str, Row], list[Rejection], str]:
    """The rows of one file, the records that do not have its shape, and its label."""
    data, label = sources.read(role)
    document = parse_json(decode_text(data, label), label)
    if not isinstance(document, dict):
        raise VqaxError(f"{label} must be a JSON object with one entry per id. Supply the original file.")
    convert: Callable[[str, Any], Row] = (
        _repackaged_row if "/nlxgpt/" in role else _vqax_row if role.startswith("vqa-x") else _actx_row
    )
    rows, rejected = {}, []
    for key, record in document.items():
        try:
            rows[key] = convert(key, record)
        except msgspec.ValidationError as error:
            rejected.append(Rejection(key, label, f"the record has the wrong shape: {error}", "Correct the record."))
    return rows, rejected, label


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _vqax_row(key: str, record: Any) -> Row:
    return Row(id=key, explanations=_as_list(msgspec.convert(record, str | list[str])))


def _mpii_id(value: str | int) -> str:
    return str(value).zfill(_MPII_ID_DIGITS) if isinstance(value, int) else file_stem(value)


def _actx_row(key: str, record: Any) -> Row:
    entry = msgspec.convert(record, _Activity)
    stem = _mpii_id(entry.iid)
    return Row(id=key, image_id=stem, image_file=f"{stem}.jpg", answer=entry.ans, explanations=_as_list(entry.exp))


def _repackaged_row(key: str, record: Any) -> Row:
    entry = msgspec.convert(record, _Repackaged)
    given = [entry.answers] if isinstance(entry.answers, str) else entry.answers
    answers = [Answer(answer) if isinstance(answer, str) else answer for answer in given]
    row = Row(id=key, image_file=entry.image_name, question=entry.question, explanations=_as_list(entry.explanation))
    if answers:
        row.answer = Counter(entry.answer for entry in answers).most_common(1)[0][0]
    if entry.question is None:
        row.image_id = _mpii_id(entry.image_id)
    else:
        row.image_id = str(entry.image_id)
        set_answers(row, answers)
    return row
