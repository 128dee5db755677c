"""What `evaluate` returns, and how it is printed. Both take their scores from the registry of metrics."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from vqax_tools.errors import counted
from vqax_tools.evaluate import evil
from vqax_tools.evaluate.breakdown import Group
from vqax_tools.evaluate.reading.summary import ReadingSummary
from vqax_tools.io.text_tables import TableStyle, render_table
from vqax_tools.metrics.pointing import BASELINE_TITLES, POINTING_KEYS, PointingScores
from vqax_tools.metrics.registry import metrics_by_key
from vqax_tools.metrics.robustness import Variation

_METRIC_OF_KEY = metrics_by_key()
TITLES = {key: metric.titles[key] for key, metric in _METRIC_OF_KEY.items()}

_SIGNIFICANCE = 0.05
_QUESTION_TYPES_SHOWN = 10
_NOTE_PREFIXES = {"text": "", "markdown": "    ", "latex": "% "}  # so that notes are not read as markup

_TableRow = dict[str, object]
"""Cells by their headings."""

if TYPE_CHECKING:

    class _NamedScores(msgspec.Struct, kw_only=True):
        name: str

        def __getattr__(self, key: str) -> float | None: ...

else:
    # A field for each key of the registry, which type checkers cannot follow.
    _FIELDS = [("name", str), *((key, float | None, None) for key in _METRIC_OF_KEY)]
    _NamedScores = msgspec.defstruct("_NamedScores", _FIELDS, kw_only=True)


class Report(_NamedScores, msgspec.Struct, kw_only=True):
    """One system's scores.

    Besides its `name` and the fields below, it has a field for each key of each metric, such as `accuracy`, `bleu4`,
    `cider` and `emd`. These are unrounded and, but for the pointing scores, x100. What was not scored is None.
    """

    items: int = 0
    """The explanations that were scored, which `subset` narrows. It does not narrow accuracy."""
    subset: str = "all"
    """Which rows those are: "all", "majority" or "any"."""
    partial: bool = False
    """Whether predictions or maps were missing or blank for some rows."""
    trained_on_split: bool = False
    """Whether the predictions say that the model was trained on the rows that it is scored on."""
    correct: "Report | None" = None
    """The text scores again, over the correctly answered rows, if `correct` or `metrics` was given."""
    s_t: float | None = None
    """e-ViL's task score. It and the next two are there only if all parts of the explanation score were computed."""
    s_e: float | None = None
    """e-ViL's explanation score."""
    s_o: float | None = None
    """e-ViL's overall score."""
    accuracy_by_answer_type: dict[str, float] = {}
    items_by_answer_type: dict[str, int] = {}
    """How many answers each of those rests on."""
    by_question_type: dict[str, Group] = {}
    """The largest group first."""
    across_images: Variation | None = None
    """How explanations of one question and answer differ between images."""
    across_questions: Variation | None = None
    """How explanations of one image differ between questions."""
    pointing_items: int = 0
    """The maps that were scored against people's."""
    pointing_baselines: dict[str, PointingScores] = {}
    """What a random point, a uniform map and the annotators themselves score on the same rows."""
    between_maps: PointingScores | None = None
    """The system's maps against its second set of maps."""
    intervals: dict[str, tuple[float, float]] = {}
    """95% bootstrap intervals, by key."""
    p_values: dict[str, float] = {}
    """Of the paired test against the first system of a comparison, by key."""
    per_item: dict[str, dict[str, Any]] = {}
    """By id, if asked for: its scores by key, and its question, answer, explanation, true_answer and references."""
    reading: ReadingSummary | None = None
    """Which columns of the predictions were read, and how."""
    notes: list[str] = []
    """What was read, what was left out, and reasons to doubt the scores."""
    signature: str = ""
    """All that the scores depend on, but for the predictions. Only scores with the same signature compare."""


def render_reports(reports: Sequence[Report], style: TableStyle = "text") -> str:
    """The paper's tables, with a row for each system, and then the notes and signatures."""
    tables = [_text_rows(reports), _detail_rows(reports), _question_type_rows(reports), _pointing_rows(reports)]
    blocks = [_render(rows, style) for rows in tables if rows]
    lines = [_NOTE_PREFIXES[style] + " ".join(note.split()) for note in _footnotes(reports)]
    return "\n\n".join([*blocks, "\n".join(lines)])


def _render(rows: Sequence[_TableRow], style: TableStyle) -> str:
    headings: dict[str, None] = {}  # a set that keeps its order
    for row in rows:
        headings |= dict.fromkeys(row)
    cells = [list(map(row.get, headings)) for row in rows]
    return render_table(list(headings), cells, style)


def _text_rows(reports: Sequence[Report]) -> list[_TableRow]:
    keys = [key for key in TITLES if key not in POINTING_KEYS]
    rows = []
    for report in reports:
        cells = _score_cells(report, keys)
        if cells:
            name = f"{report.name} (partial)" if report.partial else report.name
            rows.append({"System": name, "Items": report.items} | cells | _evil_cells(report))
    for report in reports:
        if report.correct:
            name = f"{report.name}, correct ({report.correct.subset})"
            rows.append({"System": name, "Items": report.correct.items} | _score_cells(report.correct, keys))
    return rows


def _evil_cells(report: Report) -> _TableRow:
    if report.s_o is None:
        return {}
    return {title: f"{getattr(report, key):.2f}" for key, title in evil.TITLES.items()}


def _question_type_rows(reports: Sequence[Report]) -> list[_TableRow]:
    """The commonest types. A score that rests on fewer than the group's items says on how many."""
    rows = []
    for report in reports:
        for name, group in list(report.by_question_type.items())[:_QUESTION_TYPES_SHOWN]:
            row: _TableRow = {"System": report.name, "Question type": name, "Items": group.items}
            for key in filter(_is_printed, group.scores):
                count = "" if group.counts[key] == group.items else f" ({group.counts[key]:,})"
                row[TITLES[key]] = _rounded(group.scores[key], key) + count
            rows.append(row)
    return rows


def _detail_rows(reports: Sequence[Report]) -> list[_TableRow]:
    rows = []
    for report in reports:
        cells: _TableRow = {}
        for kind, value in report.accuracy_by_answer_type.items():
            cells[f"Accuracy, {kind}"] = f"{value:.2f} ({counted(report.items_by_answer_type[kind], 'item')})"
        if report.across_images:
            cells["Changes across images"] = _variation_cell(report.across_images)
        if report.across_questions:
            cells["Changes across questions"] = _variation_cell(report.across_questions)
        if cells:
            rows.append({"System": report.name} | cells)
    return rows


def _pointing_rows(reports: Sequence[Report]) -> list[_TableRow]:
    """The systems, then the baselines of the first that has any, then the comparisons between maps."""
    pointing_reports = [report for report in reports if report.pointing_items]
    rows = []
    for report in pointing_reports:
        rows.append({"System": report.name, "Items": report.pointing_items} | _score_cells(report, POINTING_KEYS))
    if pointing_reports:
        for baseline, scores in pointing_reports[0].pointing_baselines.items():
            rows.append(_summary_row(BASELINE_TITLES[baseline], scores))
    for report in reports:
        if report.between_maps:
            rows.append(_summary_row(f"{report.name}, map to map", report.between_maps))
    return rows


def _summary_row(name: str, scores: PointingScores) -> _TableRow:
    row: _TableRow = {"System": name, "Items": scores.items}
    for key in POINTING_KEYS:
        score = getattr(scores, key)
        if score is not None and _is_printed(key):
            row[TITLES[key]] = _rounded(score, key)
    return row


def _score_cells(report: Report, keys: Sequence[str]) -> _TableRow:
    cells: _TableRow = {}
    for key in keys:
        score = getattr(report, key)
        if score is None or not _is_printed(key):
            continue
        text = _rounded(score, key)
        if key in report.intervals:
            low, high = report.intervals[key]
            text += f" ±{_rounded((high - low) / 2, key)}"
        if key in report.p_values and report.p_values[key] < _SIGNIFICANCE:
            text += "*"
        cells[TITLES[key]] = text
    return cells


def _is_printed(key: str) -> bool:
    return key not in _METRIC_OF_KEY[key].json_only


def _rounded(value: float, key: str) -> str:
    return f"{value:.{_METRIC_OF_KEY[key].digits}f}"


def _variation_cell(variation: Variation) -> str:
    return f"{variation.changed:.1f}% ({variation.word_change:.0f}% of words, {counted(variation.pairs, 'pair')})"


def _footnotes(reports: Sequence[Report]) -> list[str]:
    """What several systems have in common is said once."""
    notes = []
    if any(report.intervals for report in reports):
        notes.append("± is half the 95% bootstrap interval.")
    if any(report.p_values for report in reports):
        notes.append(f"* differs from {reports[0].name} with p < {_SIGNIFICANCE} (paired bootstrap).")
    if any(report.accuracy_any is not None for report in reports):
        notes.append(
            "Accuracy is soft: it grows with the annotators who gave the answer. Acc. majority counts the commonest "
            "answer as right, and Acc. any every annotator's."
        )
    if any(report.s_o is not None for report in reports):
        notes.append("S_T, S_E and S_O are e-ViL's, for which an answer is correct if any annotator gave it.")
    most_types = max(len(report.by_question_type) for report in reports)
    if most_types > _QUESTION_TYPES_SHOWN:
        notes.append(
            f"The {_QUESTION_TYPES_SHOWN} commonest of {most_types:,} question types are shown. --json has all."
        )
    lower_is_better = []
    for key, metric in _METRIC_OF_KEY.items():
        is_scored = any(getattr(report, key) is not None for report in reports)
        if is_scored and _is_printed(key) and not metric.higher_is_better:
            lower_is_better.append(TITLES[key])
    if lower_is_better:
        notes.append(f"Lower is better for {' and '.join(lower_is_better)}.")
    for report in reports:
        notes += report.notes
    notes += [f"Signature: {report.signature}" for report in reports]
    return list(dict.fromkeys(notes))
