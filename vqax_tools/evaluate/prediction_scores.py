"""Scoring one file of predictions: its answers, then the explanations of the chosen subset."""

from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.answer_scores import rows_in_subset, score_answers
from vqax_tools.evaluate.explanation_scores import score_explanations
from vqax_tools.evaluate.predictions import Predictions, read_predictions
from vqax_tools.evaluate.section import Section
from vqax_tools.evaluate.truth import Truth
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.options import Options, Subset


def score_predictions(path: Path, truth: Truth, options: Options) -> list[Section]:
    """Score all that both the file and the split have. If that is nothing, raise a `VqaxError`."""
    rule = truth.info.answer_rule
    split_has_answers = any(map(Grader(rule).has_answer, truth.rows.values()))
    split_has_explanations = any(row.explanations for row in truth.rows.values())
    if not split_has_answers and not split_has_explanations:
        raise VqaxError(
            f"{truth.name} has no answers and no explanations to score against, as in a hidden test set. "
            "Predict and score another split, such as val."
        )
    predictions = read_predictions(
        path,
        truth.release,
        truth.info.name,
        truth.split,
        truth.rows,
        partial=options.partial,
        captions=options.captions,
    )
    scores_answers = split_has_answers and bool(predictions.decisions)
    scores_explanations = split_has_explanations and bool(predictions.explanations)
    if not scores_answers and not scores_explanations:
        kind = "answers" if predictions.decisions else "explanations"
        raise VqaxError(f"{path} has only {kind}, and {truth.name} has none to score them against. Use another split.")
    if options.subset != "all" and not scores_answers:
        lacking = truth.name if predictions.decisions else path
        raise VqaxError(f"{lacking} has no answers, so there is no {options.subset} subset. Use --subset all.")

    grader = Grader.for_answers(rule, predictions.decisions.values(), truth.rows.values())
    subset = rows_in_subset(options.subset, predictions, truth, grader)
    sections = [_scope(predictions, truth, options.subset, len(subset))]
    if scores_answers:
        sections += score_answers(predictions, truth, grader)
    elif predictions.decisions:
        sections.append(Section(notes=[f"{truth.name} has no answers, so there is no accuracy."]))
    if scores_explanations:
        sections += score_explanations(predictions, subset, truth, options)
    elif predictions.explanations:
        sections.append(Section(notes=[f"{truth.name} has no explanations, so no text was scored."]))
    sections.append(Section(notes=[*_language_notes(truth), *predictions.notes]))
    return sections


def _scope(predictions: Predictions, truth: Truth, subset: Subset, items: int) -> Section:
    signature = [f"subset:{subset}"]
    if predictions.is_partial:
        signature.append(f"partial:{len(predictions.ids)}/{len(truth.rows)}")
    return Section(details={"items": items}, signature=signature)


def _language_notes(truth: Truth) -> list[str]:
    if truth.may_be_english:
        return []
    return [
        f"The language of {truth.info.title} is {truth.info.language!r}, "
        "but the tokenizer, METEOR, SPICE and answer normalisation assume English."
    ]
