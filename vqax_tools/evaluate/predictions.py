"""Reading a model's predictions for the rows of a split."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.evaluate.captions import begin_with_answers, cut_captions
from vqax_tools.evaluate.prediction_columns import COLUMNS, refuse_overlooked_columns
from vqax_tools.evaluate.prediction_ids import count_known, ids_of, match_ids, typed_ids
from vqax_tools.io.decoding import printable
from vqax_tools.io.files import PathLike
from vqax_tools.io.tables import Record, Table, cell_text, read_table
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.options import DEFAULTS, Captions, Explains
from vqax_tools.release.read import Release
from vqax_tools.schema import MAX_TEXT_LENGTH, Row

# What a folder that `predict` wrote holds.
PREDICTIONS_FILE = "predictions.jsonl"
EXPLANATION_MAPS = "exp-att"
ANSWER_MAPS = "ans-att"


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Each of `answers`, `choices` and `explanations` has a text for every id, or else is empty."""

    path: Path
    ids: list[str]
    """The predicted rows, in the split's order."""
    is_partial: bool
    answers: dict[str, str]
    choices: dict[str, str]
    """For a dataset with multiple choice."""
    explanations: dict[str, str]
    explains: Explains | Literal["unstated"]
    """Which answer the explanations are for."""
    notes: list[str]
    """For the user: what was read and ignored."""

    @property
    def decisions(self) -> dict[str, str]:
        """What the model answered: in its own words or, failing that, by choosing."""
        return self.answers or self.choices


def read_predictions(
    path: Path,
    release: Release,
    dataset: str,
    split: str,
    rows: Mapping[str, Row],
    *,
    partial: bool = False,
    captions: Captions = DEFAULTS.captions,
) -> Predictions:
    """Read predictions in any of the shapes that docs/evaluating.md lists.

    Args:
        path: A file, or a folder that `predict` wrote.
        release: The release that they are for.
        dataset: Its dataset.
        split: Its split.
        rows: All rows of that split by id, with `image_id` and `accuracy.graded_columns`.
        partial: Allow rows without a prediction.
        captions: "full" cuts captions at "because", "explanation" does not, and "auto" looks at them.

    Raises:
        VqaxError: The file cannot be read, a column is in doubt, or its ids are not those of the split.
    """
    grader = Grader(release.info(dataset).answer_rule)
    part = release.part(dataset, split)
    table = _read_table(path)
    if "unclear" in table.used:
        raise VqaxError(
            f"{table.name}: cannot tell what {table.used['unclear']!r} holds. "
            "Call it predicted_answer or generated_explanation."
        )
    matched = match_ids(table, release, part, rows)
    records = dict(zip(matched.ids, table.records, strict=True))
    exempt_ids = {row.id for row in rows.values() if grader.is_exempt(row)}

    # By wanted column, then by id.
    texts = {"answer": _column(records, "answer", optional_for=exempt_ids)}
    if grader.rule.choices_column:
        texts["multiple_choice"] = _column(records, "multiple_choice")
    texts["explanation"] = _column(records, "explanation")
    columns_read = [column for column in texts if texts[column]]

    notes = []
    caption_of_id = {} if texts["explanation"] else _column(records, "caption")
    if caption_of_id:
        columns_read.append("caption")
        texts["explanation"] = caption_of_id
        if _are_full(captions, caption_of_id.values(), rows, table.name):
            cut = cut_captions(caption_of_id)
            texts["answer"] = texts["answer"] or cut.answers
            texts["explanation"] = cut.explanations
            notes += cut.notes

    found = [column for column in texts if texts[column]]
    refuse_overlooked_columns(table, wanted=list(texts), found=found)
    if not found:
        headers = first_few(dict.fromkeys([*table.used.values(), *table.ignored]), 20)
        raise VqaxError(f"{table.name} has no answer, explanation or caption among its columns ({headers}). Add one.")

    # A file of direct answers alone need not have the rows that their accuracy leaves out.
    optional_ids = exempt_ids if found == ["answer"] else set()
    missing = [row_id for row_id in rows if row_id not in records and row_id not in optional_ids]
    if missing and not partial:
        verb = "has" if len(missing) == 1 else "have"
        raise VqaxError(
            f"{table.name}: {len(missing):,} of the {counted(len(rows), 'id')} of {part.name} {verb} no prediction "
            f"({first_few(missing)}). If the run stopped early or dropped its last batch, complete it. "
            "To score only these, add --partial."
        )
    return Predictions(
        path=path,
        ids=[row_id for row_id in rows if row_id in records],
        is_partial=bool(missing),
        answers=texts["answer"],
        choices=texts.get("multiple_choice", {}),
        explanations=texts["explanation"],
        explains=_explains(records),
        notes=[*notes, _summary(table, path, matched.column, [*columns_read, "explains"])],
    )


def predicted_dataset(path: PathLike | None, release: Release, dataset: str | None, split: str | None = None) -> str:
    """As `Release.choose_dataset`, except that the ids of the predictions at `path` settle a choice."""
    if path and not dataset and len(release.explained_datasets) > 1:
        ids = typed_ids(_read_table(Path(path)))
        owners = set()
        for part in release.parts():
            is_candidate = part.dataset in release.explained_datasets and split in (None, part.split)
            if is_candidate and count_known(ids, ids_of(release, part)):
                owners.add(part.dataset)
        if len(owners) == 1:
            return owners.pop()
    return release.choose_dataset(dataset, split)


def map_folder(predictions: PathLike, name: str) -> Path | None:
    """`EXPLANATION_MAPS` or `ANSWER_MAPS` within a folder that `predict` wrote, if they are there."""
    folder = Path(predictions, name)
    return folder if folder.is_dir() else None


def _read_table(path: Path) -> Table:
    file = path / PREDICTIONS_FILE if path.is_dir() else path
    if path.is_dir() and not file.exists():
        raise VqaxError(f"{path} has no {PREDICTIONS_FILE}. Give a file, or a folder that `vqax-tools predict` wrote.")
    table = read_table(file.read_bytes(), str(file), COLUMNS, required=["id"])
    if not table.records:
        raise VqaxError(f"{file} has no rows. Write the predictions again.")
    return table


def _column(records: Mapping[str, Record], column: str, optional_for: Collection[str] = ()) -> dict[str, str]:
    """The text of each id, or nothing if no record has a value. Only the ids in `optional_for` may lack the field."""
    if all(record.values.get(column) is None for record in records.values()):
        return {}
    texts = {}
    for row_id, record in records.items():
        if column not in record.values and row_id not in optional_for:
            raise VqaxError(f"{record.where}: no {column}, though other records have one. Add it; it may be empty.")
        texts[row_id] = _text(record.values.get(column), record.where, column)
    return texts


def _text(value: object, where: str, column: str) -> str:
    if isinstance(value, list) and len(value) == 1:  # as `batch_decode` gives it
        value = value[0]
    text = cell_text(value, where, column)
    if len(text) > MAX_TEXT_LENGTH:
        raise VqaxError(f"{where}: the {column} is over the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it.")
    return text


def _are_full(option: Captions, captions: Collection[str], rows: Mapping[str, Row], file_name: str) -> bool:
    if option == "auto":
        return begin_with_answers(captions, rows.values(), file_name)
    return option == "full"


def _explains(records: Mapping[str, Record]) -> Explains | Literal["unstated"]:
    stated = set(_column(records, "explains").values())
    if stated == {"true"}:
        return "true"
    if stated == {"predicted"}:
        return "predicted"
    return "unstated"


def _summary(table: Table, path: Path, id_column: str, columns_read: Collection[str]) -> str:
    """A column that has a known name but went unused counts as ignored.

    Reports and pages get passed on, so this names the file without the folders above it.
    """
    used = {"id": table.used[id_column]}
    used |= {column: header for column, header in table.used.items() if column in columns_read}
    unused = [header for header in dict.fromkeys(table.used.values()) if header not in used.values()]
    as_read = replace(table, name=printable(path.absolute().name), used=used, ignored=[*unused, *table.ignored])
    return as_read.summary()
