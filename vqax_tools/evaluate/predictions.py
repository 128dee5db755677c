"""Reading a model's predictions for the rows of a split. `evaluate`, `view` and judge campaigns all do it here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.evaluate.reading.columns import Chosen, ColumnChooser
from vqax_tools.evaluate.reading.headers import header_words
from vqax_tools.evaluate.reading.ids import MatchedIds, count_known, ids_of, match_ids, typed_ids
from vqax_tools.evaluate.reading.known import Known
from vqax_tools.evaluate.reading.sheet import PREDICTIONS_FILE, Sheet, Source, as_path, load_sheet
from vqax_tools.evaluate.reading.summary import Example, ReadingSummary, gap_notes, reading_notes
from vqax_tools.io.decoding import has_lone_surrogate, printable
from vqax_tools.metrics.accuracy import Grader, graded_columns
from vqax_tools.metrics.options import DEFAULTS, Explains, ReadingOptions
from vqax_tools.release.read import Release
from vqax_tools.schema import AnswerRule, Row

__all__ = [
    "ANSWER_MAPS",
    "EXPLANATION_MAPS",
    "PREDICTIONS_FILE",
    "Predictions",
    "Source",
    "columns_for_reading",
    "map_folder",
    "predicted_dataset",
    "read_predictions",
]

# What a folder that `predict` wrote holds beside its PREDICTIONS_FILE.
EXPLANATION_MAPS = "exp-att"
ANSWER_MAPS = "ans-att"


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Each of `answers`, `choices` and `explanations` has a text for every id, or else is empty."""

    name: str
    """For messages."""
    ids: list[str]
    """The predicted rows, in the split's order."""
    is_partial: bool
    """Whether a row of the split is missing or blank."""
    answers: dict[str, str]
    choices: dict[str, str]
    """For a dataset with multiple choice."""
    explanations: dict[str, str]
    explains: Explains | Literal["unstated"]
    """Which answer the explanations are for."""
    trained_on_split: bool
    """Whether the records say that the model was trained on these rows."""
    summary: ReadingSummary
    notes: list[str]
    """For the user: what was read and ignored."""

    @property
    def decisions(self) -> dict[str, str]:
        """What the model answered: in its own words or, failing that, by choosing."""
        return self.answers or self.choices


def columns_for_reading(rule: AnswerRule) -> list[str]:
    """The columns of a release that `read_predictions` looks at."""
    return ["image_id", "question", "explanations", *graded_columns(rule)]


def read_predictions(
    source: Source,
    release: Release,
    dataset: str,
    split: str,
    rows: Mapping[str, Row],
    *,
    partial: bool = False,
    options: ReadingOptions = DEFAULTS.reading,
) -> Predictions:
    """Read predictions in any of the shapes that docs/predictions.md lists.

    Args:
        source: A file, a folder that `predict` wrote, a list, a dict or a DataFrame.
        release: The release that they are for.
        dataset: Its dataset.
        split: Its split.
        rows: All rows of that split by id, with the `columns_for_reading`.
        partial: Allow rows without a prediction or, if there is none, predictions without a row.
        options: What the user said about the columns.

    Returns:
        The answers and explanations, with an account of how they were found.

    Raises:
        VqaxError: It cannot be read, a column is in doubt or is the truth, or its ids are not those of the split.
    """
    grader = Grader(release.info(dataset).answer_rule)
    part = release.part(dataset, split)
    sheet = load_sheet(source, options.id_column)
    matched = match_ids(sheet, options.id_column, release, part, rows, partial=partial)
    ids = list(matched.record_of_id)
    exempt_ids = {row.id for row in rows.values() if grader.is_exempt(row)}

    chooser = ColumnChooser(sheet, matched.record_of_id, Known(rows), options, exempt_ids)
    chosen = chooser.choose(matched.header)
    texts: dict[str, dict[str, str]] = {role: column.texts(role) for role, column in chosen.columns.items()}
    headers = {"id": matched.header} | {str(role): chosen.columns[role].header for role in sorted(chosen.columns)}
    choices_header = sheet.find("multiple_choice") if grader.rule.choices_column else None
    if choices_header and any(cell is not None for cell in sheet.columns[choices_header].values()):
        headers["multiple_choice"] = choices_header
        texts["multiple_choice"] = chooser.written(choices_header, "multiple_choice")
    elif grader.rule.choices_column:
        _refuse_overlooked_choices(sheet)
    if not texts:
        raise VqaxError(
            f"{sheet.name} has no answer, explanation or caption among its columns ({sheet.listed_headers}). "
            "Name the model's with --answer-column, --explanation-column or --text-column."
        )
    _require_whole_characters(texts, sheet, matched)

    # A file of direct answers alone need not have the rows that their accuracy leaves out.
    optional_ids = exempt_ids if list(texts) == ["answer"] else set()
    missing = [row_id for row_id in rows if row_id not in matched.record_of_id and row_id not in optional_ids]
    if missing and not partial:
        verb = "has" if len(missing) == 1 else "have"
        raise VqaxError(
            f"{sheet.name}: {len(missing):,} of the {counted(len(rows), 'id')} of {part.name} {verb} no prediction "
            f"({first_few(missing)}). If the run stopped early or dropped its last batch, complete it. "
            "To score only these, add --partial."
        )

    for name in ("explains", "trained_on_split"):
        header = sheet.find(name)
        if header:
            headers[name] = header
    blank = [row_id for row_id in ids if _is_blank(row_id, texts, needs_answer=row_id not in exempt_ids)]
    unparsed = _unparsed_ids(chosen)
    summary = ReadingSummary(
        columns={meaning: printable(header) for meaning, header in headers.items()},
        ignored=[printable(header) for header in sheet.columns if header not in headers.values()],
        copies={printable(header): copied for header, copied in chosen.copies.items()},
        forms=_forms(chosen),
        example=_example(sheet, matched, chosen, avoiding={*blank, *unparsed}),
        blank=len(blank),
        unparsed=len(unparsed),
        extra=len(matched.extra_ids),
    )
    gaps = gap_notes(blank, unparsed, matched.extra_ids, sheet.short_name)
    return Predictions(
        name=sheet.name,
        ids=ids,
        is_partial=bool(missing or blank),
        answers=texts.get("answer", {}),
        choices=texts.get("multiple_choice", {}),
        explanations=texts.get("explanation", {}),
        explains=_explains(_stated(sheet, "explains")),
        trained_on_split=bool(_stated(sheet, "trained_on_split") & {"true", "1"}),
        summary=summary,
        notes=[*gaps, *reading_notes(summary, sheet.short_name)],
    )


def predicted_dataset(
    source: "Source | None",
    release: Release,
    dataset: str | None,
    split: str | None = None,
    id_column: str | None = None,
) -> str:
    """As `Release.choose_dataset`, except that the ids of the predictions in `source` settle a choice."""
    if source is not None and not dataset and len(release.explained_datasets) > 1:
        parts = [part for part in release.parts() if part.dataset in release.explained_datasets]
        ids_by_part = [(part, ids_of(release, part)) for part in parts if split in (None, part.split)]
        for typed in typed_ids(load_sheet(source, id_column), id_column).values():
            owners = {part.dataset for part, ids in ids_by_part if count_known(typed, ids)}
            if len(owners) == 1:
                return owners.pop()
    return release.choose_dataset(dataset, split)


def map_folder(predictions: "Source | None", name: str) -> Path | None:
    """`EXPLANATION_MAPS` or `ANSWER_MAPS` within a folder that `predict` wrote, if they are there."""
    path = as_path(predictions)
    return path / name if path and (path / name).is_dir() else None


def _refuse_overlooked_choices(sheet: Sheet) -> None:
    for header in sheet.columns:
        words = set(header_words(header))
        if (
            words & {"choice", "mc"}
            and words.isdisjoint({"correct", "true", "gt"})
            and not sheet.find("multiple_choice")
        ):
            raise VqaxError(
                f"{sheet.name} has no multiple_choice column, but it has {header!r}. If that is the model's, call it "
                "'multiple_choice'. If not, remove it or begin its name with 'true_'."
            )


def _require_whole_characters(texts: Mapping[str, Mapping[str, str]], sheet: Sheet, matched: MatchedIds) -> None:
    """JSON within a text can spell half of a character too."""
    for meaning, text_of_id in texts.items():
        for row_id, text in text_of_id.items():
            if has_lone_surrogate(text):
                where = sheet.places[matched.record_of_id[row_id]]
                raise VqaxError(f"{where}: {meaning} holds half of a Unicode surrogate pair. Correct the text.")


def _is_blank(row_id: str, texts: Mapping[str, Mapping[str, str]], *, needs_answer: bool) -> bool:
    needed = [meaning for meaning in texts if needs_answer or meaning != "answer"]
    return any(not texts[meaning][row_id].strip() for meaning in needed)


def _unparsed_ids(chosen: Chosen) -> list[str]:
    ids = []
    for column in chosen.columns.values():
        ids += column.parsed.unparsed
    return list(dict.fromkeys(ids))


def _forms(chosen: Chosen) -> dict[str, int]:
    forms_by_header = {column.header: column.parsed.forms for column in chosen.columns.values()}
    return dict(sum(forms_by_header.values(), Counter[str]()).most_common())


def _example(sheet: Sheet, matched: MatchedIds, chosen: Chosen, avoiding: set[str]) -> Example:
    row_id = min(matched.record_of_id, key=lambda row_id: row_id in avoiding)  # the first that is not to be avoided
    written = {}
    parts = {}
    for role, column in chosen.columns.items():
        cell = sheet.columns[column.header].get(matched.record_of_id[row_id])
        written[printable(column.header)] = str(cell)
        parts[role] = column.texts(role)[row_id]
    return Example(row_id, written, parts.get("answer"), parts.get("explanation"))


def _stated(sheet: Sheet, name: str) -> set[str]:
    """The values of a column, in lower case, since a spreadsheet makes TRUE of true."""
    cells = sheet.columns.get(sheet.find(name) or name, {})
    return {str(cell).strip().lower() for cell in cells.values()}


def _explains(stated: set[str]) -> Explains | Literal["unstated"]:
    if stated == {"true"}:
        return "true"
    if stated == {"predicted"}:
        return "predicted"
    return "unstated"
