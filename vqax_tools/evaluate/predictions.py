"""Reading a model's predictions and matching them to the rows of a split."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io.files import PathLike
from vqax_tools.io.ids import IdMatcher, clean_id
from vqax_tools.io.tables import Record, cell_text, read_table
from vqax_tools.metrics.accuracy import normalize_answer, short_label
from vqax_tools.release.read import Release
from vqax_tools.schema import EXPLAINED, MAX_TEXT_LENGTH, Dataset, Row

Captions = Literal["auto", "full", "explanation"]
Explains = Literal["predicted", "true", "unstated"]

PREDICTIONS_FILE, EXPLANATION_MAPS, ANSWER_MAPS = "predictions.jsonl", "exp-att", "ans-att"
_COLUMNS = {
    "id": ("id", "question_id", "qid", "image_id"),
    "second id": ("question_id", "image_id"),
    # Beside a column that says that it is the model's, the plain name is the truth.
    "answer": ("pred", "predicted_answer", "pred_answer", "pred_ans", "model_answer", "generated_answer", "answer"),
    "explanation": (
        *(
            f"{whose}_{what}"
            for whose in ("predicted", "pred", "generated", "model")
            for what in ("explanation", "exp")
        ),
        "explanation",
        "exp",
    ),
    "unclear": ("prediction", "predicted", "generated", "output"),
    "caption": ("caption",),
    "explains": ("explains",),
}
_BECAUSE = re.compile(r"\bbecause\b", re.IGNORECASE)
_LEAD_IN = re.compile(r"^\s*the answer is\b", re.IGNORECASE)


@dataclass
class Predictions:
    """By row id. A file may have only answers or only explanations."""

    path: Path
    ids: list[str]
    answers: dict[str, str] = field(default_factory=dict)
    explanations: dict[str, str] = field(default_factory=dict)
    explains: Explains = "unstated"
    notes: list[str] = field(default_factory=list)


def read_predictions(
    path: Path,
    release: Release,
    dataset: str,
    split: str,
    rows: Mapping[str, Row],
    *,
    partial: bool = False,
    captions: Captions = "auto",
) -> Predictions:
    """`path` is a file, or a folder that `predict` wrote."""
    file, records = _read_records(path)
    matcher = IdMatcher(rows)
    if "unclear" in records[0].values:
        raise VqaxError(
            f"{file}: cannot tell what its predictions are. Call it predicted_answer or generated_explanation."
        )
    ids = [matcher.find(typed := clean_id(record.values["id"], record.where)) or typed for record in records]
    if not rows.keys() >= set(ids):  # COCO results may number their records as well
        seconds = [matcher.find(str(record.values.get("second id"))) or "" for record in records]
        ids = seconds if all(seconds) else ids
    _check_ids(file, ids, release, dataset, split, rows, partial)

    def column(name: str) -> dict[str, str]:
        if all(record.values.get(name) is None for record in records):
            return {}
        return {row_id: _text(record, name) for row_id, record in zip(ids, records, strict=True)}

    present = set(ids)
    found = Predictions(path, [row_id for row_id in rows if row_id in present], column("answer"), column("explanation"))
    if not found.explanations and (texts := column("caption")):
        found.explanations = texts
        if captions == "full" or (captions == "auto" and _begin_with_answers(file, texts, rows)):
            _cut_captions(found)
    if not found.answers and not found.explanations:
        raise VqaxError(f"{file} has no answer, explanation or caption column. Add one.")
    if (stated := set(column("explains").values())) in ({"true"}, {"predicted"}):
        found.explains = "true" if "true" in stated else "predicted"
    return found


def predicted_dataset(
    path: PathLike | None, release: Release, dataset: Dataset | None, split: str | None = None
) -> Dataset:
    """As `Release.choose_dataset`, except that the ids of the predictions at `path` settle a choice."""
    if path and not dataset and len(release.explained_datasets) > 1:
        typed = [clean_id(record.values["id"], record.where) for record in _read_records(Path(path))[1]]
        parts = [part for part in release.parts() if part.dataset in EXPLAINED and split in (None, part.split)]
        ids = ((part.dataset, {row.id for row in release.rows(part.dataset, part.split, ())}) for part in parts)
        if len(owners := {name for name, known in ids if any(map(IdMatcher(known).find, typed))}) == 1:
            return owners.pop()
    return release.choose_dataset(dataset, split)


def _read_records(path: Path) -> tuple[Path, list[Record]]:
    file = path / PREDICTIONS_FILE if path.is_dir() else path
    if path.is_dir() and not file.exists():
        raise VqaxError(f"{path} has no {PREDICTIONS_FILE}. Give a file, or a folder that `vqax-tools predict` wrote.")
    if not (records := read_table(file.read_bytes(), str(file), _COLUMNS, required=["id"]).records):
        raise VqaxError(f"{file} has no rows. Write the predictions again.")
    return file, records


def _text(record: Record, column: str) -> str:
    if column not in record.values:
        raise VqaxError(f"{record.where}: no {column}, though other records have one. Add it; it may be empty.")
    value = record.values[column]
    text = cell_text(value[0] if isinstance(value, list) and len(value) == 1 else value, record.where, column)
    if len(text) > MAX_TEXT_LENGTH:
        raise VqaxError(
            f"{record.where}: the {column} is over the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it."
        )
    return text


def _check_ids(
    file: Path, ids: list[str], release: Release, dataset: str, split: str, rows: Mapping[str, Row], partial: bool
) -> None:
    counts = Counter(ids)
    unknown = [row_id for row_id in counts if row_id not in rows]
    missing = [row_id for row_id in rows if row_id not in counts]
    if unknown:
        raise VqaxError(
            f"{file}: {len(unknown):,} of {len(counts):,} ids are not in {dataset}/{split} ({first_few(unknown)}). "
            + _likely_cause(set(unknown), release, rows)
        )
    if repeated := [row_id for row_id, count in counts.items() if count > 1]:
        raise VqaxError(
            f"{file}: {len(repeated):,} ids occur more than once ({first_few(repeated)}). Keep one prediction per id; "
            "a distributed sampler that pads its last batch repeats some."
        )
    if missing and not partial:
        raise VqaxError(
            f"{file}: {len(missing):,} of the {len(rows):,} ids of {dataset}/{split} have no prediction "
            f"({first_few(missing)}). If the run stopped early or dropped its last batch, complete it. "
            "To score only these, add --partial."
        )


def _likely_cause(unknown: set[str], release: Release, rows: Mapping[str, Row]) -> str:
    for part in release.parts():
        if 2 * len(unknown & {row.id for row in release.rows(part.dataset, part.split, ())}) > len(unknown):
            return f"They belong to {part.name}: use --dataset {part.dataset} --split {part.split}, or remove them."
    images = IdMatcher({row.image_id for row in rows.values()})
    if 2 * sum(images.find(typed) is not None for typed in unknown) > len(unknown):
        return "They are image ids. Use question ids, even in a field called image_id."
    return f"Its ids are like {first_few(rows, 2)}. Score against the release that these are from, or remove them."


def _head(caption: str) -> str:
    return _LEAD_IN.sub("", _BECAUSE.split(caption, maxsplit=1)[0]).strip(" ,")


def _begin_with_answers(file: Path, captions: dict[str, str], rows: Mapping[str, Row]) -> bool:
    """Decided for the file as a whole, so that one explanation's own "because" never cuts it in two."""
    heads = [_head(caption) for caption in captions.values() if _BECAUSE.search(caption)]
    if 2 * len(heads) < len(captions):
        return False
    given = {answer for row in rows.values() for answer in (row.answer, short_label(row.answer), *row.answers)}
    known = set(map(normalize_answer, given))
    share = sum(normalize_answer(head) in known for head in heads) / len(heads)
    if 0.1 < share < 0.5 or (share <= 0.1 and 2 * sum(0 < len(head.split()) <= 2 for head in heads) > len(heads)):
        raise VqaxError(
            f'{file}: cannot tell whether captions are "ANSWER because EXPLANATION": only {share:.0%} begin with an '
            "answer of this split. Say which with --captions full or --captions explanation."
        )
    return share >= 0.5


def _cut_captions(found: Predictions) -> None:
    parts = {row_id: _BECAUSE.split(caption, maxsplit=1) for row_id, caption in found.explanations.items()}
    found.answers = found.answers or {row_id: _head(pieces[0]) for row_id, pieces in parts.items()}
    found.explanations = {row_id: pieces[-1].strip() for row_id, pieces in parts.items()}
    if whole := [row_id for row_id, pieces in parts.items() if len(pieces) == 1]:
        found.notes.append(
            f'{len(whole):,} captions lack "because" and count as both answer and explanation ({first_few(whole, 3)})'
        )
