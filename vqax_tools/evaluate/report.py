"""What `evaluate` returns, and how it is printed."""

from collections.abc import Sequence
from typing import Any

import msgspec

from vqax_tools.io.text_tables import TableStyle, render_table
from vqax_tools.metrics.pointing import PointingScores
from vqax_tools.metrics.robustness import Variation

TITLES = {
    "accuracy": "Accuracy",
    **{f"bleu{n}": f"BLEU-{n}" for n in range(1, 5)},
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "spice": "SPICE",
    "copied_from_train": "Copied",
    "emd": "EMD",
    "rank_correlation": "Rank corr.",
}
POINTING = ("emd", "rank_correlation")
_BASELINES = {"random_point": "Random Point", "uniform": "Uniform", "annotators": "Annotators"}
_SIGNIFICANCE = 0.05


class Report(msgspec.Struct, kw_only=True):
    """Scores are unrounded. All but EMD and rank correlation are x100. What could not be scored is None."""

    name: str
    items: int = 0
    """Explanations scored, which `subset` narrows. Accuracy is always over all predictions."""
    accuracy: float | None = None
    accuracy_by_answer_type: dict[str, float] = {}
    bleu1: float | None = None
    bleu2: float | None = None
    bleu3: float | None = None
    bleu4: float | None = None
    meteor: float | None = None
    rouge_l: float | None = None
    cider: float | None = None
    spice: float | None = None
    copied_from_train: float | None = None
    across_images: Variation | None = None
    across_questions: Variation | None = None
    pointing_items: int = 0
    emd: float | None = None
    rank_correlation: float | None = None
    pointing_baselines: dict[str, PointingScores] = {}
    between_maps: PointingScores | None = None
    intervals: dict[str, tuple[float, float]] = {}
    """95% bootstrap intervals, by metric."""
    p_values: dict[str, float] = {}
    """Of the paired test against the first system of a comparison, by metric."""
    per_item: dict[str, dict[str, float]] = {}
    """By id and metric, if asked for."""
    notes: list[str] = []
    signature: str = ""


def render_reports(reports: Sequence[Report], style: TableStyle = "text") -> str:
    """The paper's tables, one row per system, then the notes and signatures."""
    text = [key for key in TITLES if key not in (*POINTING, "bleu1", "bleu2", "bleu3")]
    pointing = _rows(reports, POINTING, "pointing_items")
    for key, scores in next((r.pointing_baselines for r in reports if r.pointing_baselines), {}).items():
        pointing.append({"System": _BASELINES[key]} | _pointing_cells(scores))
    pointing += [
        {"System": f"{r.name}, map to map"} | _pointing_cells(r.between_maps) for r in reports if r.between_maps
    ]
    tables = [_rows(reports, text, "items"), [row for report in reports if len(row := _details(report)) > 1], pointing]
    blocks = []
    for rows in filter(None, tables):
        header = list(dict.fromkeys(key for row in rows for key in row))
        blocks.append(render_table(header, [[row.get(key) for key in header] for row in rows], style))
    notes = ["± is half the 95% bootstrap interval."] if any(report.intervals for report in reports) else []
    if any(report.p_values for report in reports):
        notes.append(f"* differs from {reports[0].name} with p < {_SIGNIFICANCE} (paired bootstrap).")
    notes += dict.fromkeys(note for report in reports for note in report.notes)
    notes += dict.fromkeys(f"Signature: {report.signature}" for report in reports)
    prefix = {"text": "", "markdown": "    ", "latex": "% "}[style]
    return "\n\n".join([*blocks, "\n".join(prefix + " ".join(note.split()) for note in notes)])


def _rows(reports: Sequence[Report], metrics: Sequence[str], count: str) -> list[dict[str, Any]]:
    rows = []
    for report in reports:
        if cells := {TITLES[key]: _cell(report, key) for key in metrics if getattr(report, key) is not None}:
            rows.append({"System": report.name, "Items": getattr(report, count)} | cells)
    return rows


def _cell(report: Report, metric: str) -> str:
    digits = 3 if metric in POINTING else 2
    text = f"{getattr(report, metric):.{digits}f}"
    if metric in report.intervals:
        low, high = report.intervals[metric]
        text += f" ±{(high - low) / 2:.{digits}f}"
    return text + ("*" if report.p_values.get(metric, 1) < _SIGNIFICANCE else "")


def _pointing_cells(scores: PointingScores) -> dict[str, Any]:
    return {"Items": scores.items} | {TITLES[key]: f"{getattr(scores, key):.3f}" for key in POINTING}


def _details(report: Report) -> dict[str, Any]:
    row: dict[str, Any] = {"System": report.name}
    row |= {f"Accuracy, {kind}": value for kind, value in report.accuracy_by_answer_type.items()}
    for title, variation in (("images", report.across_images), ("questions", report.across_questions)):
        if variation:
            row[f"Changes across {title}"] = f"{variation.changed:.1f}% ({variation.word_change:.0f}% of words)"
    return row
