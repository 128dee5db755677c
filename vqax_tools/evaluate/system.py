"""Scoring one system. Every score is laid out over all rows of the split, so that systems can be paired."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import Predictions
from vqax_tools.evaluate.report import Report
from vqax_tools.metrics import spice
from vqax_tools.metrics.accuracy import normalize_answer, short_label, vqa_accuracy
from vqax_tools.metrics.robustness import copied_from, variation
from vqax_tools.metrics.score import Score
from vqax_tools.metrics.text import CONVENTIONS, score_text
from vqax_tools.schema import Row

Subset = Literal["all", "majority", "any"]


@dataclass
class System:
    report: Report
    place_of: Mapping[str, int]
    scores: dict[str, Score] = field(default_factory=dict)
    ids: dict[str, Sequence[str]] = field(default_factory=dict)
    signature: list[str] = field(default_factory=list)

    def add(self, scores: Mapping[str, Score], ids: Sequence[str], scale: float = 100) -> None:
        places = [self.place_of[row_id] for row_id in ids]
        for name, score in scores.items():
            statistics = np.zeros((len(self.place_of), score.statistics.shape[1]))
            statistics[places] = score.statistics
            self.scores[name], self.ids[name] = Score(statistics, score.formula, scale), ids
            setattr(self.report, name, self.scores[name].corpus)

    def per_item(self) -> dict[str, dict[str, float]]:
        table: dict[str, dict[str, float]] = {}
        for name, score in self.scores.items():
            values = score.per_item.tolist()
            for row_id in self.ids[name]:
                table.setdefault(row_id, {})[name] = values[self.place_of[row_id]]
        return table


def score_predictions(
    system: System, predictions: Predictions, rows: Mapping[str, Row], subset: Subset, training: Sequence[str]
) -> None:
    ids = predictions.ids
    system.report.notes += predictions.notes
    system.signature += [f"subset:{subset}", *([f"partial:{len(ids)}/{len(rows)}"] if len(ids) < len(rows) else [])]
    if predictions.answers:
        ids = _score_answers(system, predictions, rows, subset)
    elif subset != "all":
        raise VqaxError(f"{predictions.path} has no answers, so there is no {subset} subset. Use --subset all.")
    system.report.items = len(ids)
    if predictions.explanations and ids:
        _score_explanations(system, predictions, [rows[row_id] for row_id in ids], training)
    elif predictions.explanations:
        system.report.notes.append(
            f"No answer of {system.report.name} is in the {subset} subset, so no text was scored."
        )


def _score_answers(system: System, predictions: Predictions, rows: Mapping[str, Row], subset: Subset) -> list[str]:
    """Add accuracy, and return the ids of the subset."""
    answers, ids = predictions.answers, predictions.ids
    label: Callable[[str], str] = normalize_answer
    if any(row.question for row in rows.values()):
        system.signature.append("answers:vqa")
    elif shortened := _uses_short_labels(answers, rows):
        label = lambda activity: normalize_answer(short_label(activity))  # noqa: E731
        system.signature.append("answers:short-labels")
        system.report.notes.append(f"Activities were compared up to their first comma, as in NLX-GPT ({shortened!r}).")
    else:
        system.signature.append("answers:labels")
    is_majority = {key: label(answers[key]) == label(rows[key].answer) for key in ids}
    credit = {
        key: vqa_accuracy(answers[key], rows[key].answers) if rows[key].answers else is_majority[key] for key in ids
    }
    system.add({"accuracy": Score.mean_of(list(credit.values()))}, ids)
    for kind in sorted({rows[key].answer_type or "" for key in ids} - {""}):
        of_kind = [credit[key] for key in ids if rows[key].answer_type == kind]
        system.report.accuracy_by_answer_type[kind] = 100 * sum(of_kind) / len(of_kind)
    return [key for key in ids if subset == "all" or is_majority[key] or (subset == "any" and credit[key])]


def _uses_short_labels(answers: Mapping[str, str], rows: Mapping[str, Row]) -> str | None:
    """An example, if one side has NLX-GPT's labels: never a comma, and the start of a label of the other side."""
    predicted, true = set(answers.values()), {row.answer for row in rows.values()}
    for short, full in ((predicted, true), (true, predicted)):
        plain = set(map(normalize_answer, full))
        cut = {normalize_answer(short_label(label)) for label in full} - plain
        spelt_out = {normalize_answer(label) for label in full if "," in label}
        if not any("," in label or normalize_answer(label) in spelt_out for label in short):  # noqa: SIM102
            if examples := sorted(cut & set(map(normalize_answer, short))):
                return examples[0]
    return None


def _score_explanations(system: System, predictions: Predictions, rows: list[Row], training: Sequence[str]) -> None:
    report, ids = system.report, [row.id for row in rows]
    texts, references = [predictions.explanations[row_id] for row_id in ids], [row.explanations for row in rows]
    scores = score_text(texts, references)
    if reason := spice.why_unavailable():
        report.notes.append(f"SPICE was not computed: {reason}.")
    else:
        scores["spice"] = spice.spice(texts, references)
    if training:
        scores["copied_from_train"] = copied_from(texts, training)
    system.add(scores, ids)
    system.signature += [f"explains:{predictions.explains}", CONVENTIONS]

    explained = {} if predictions.explains == "true" else predictions.answers
    decisions = [((row.question or "").lower(), normalize_answer(explained.get(row.id, row.answer))) for row in rows]
    images = [row.image_id for row in rows]
    report.across_images = variation(texts, decisions, images)
    report.across_questions = variation(texts, images, [question for question, _ in decisions])
