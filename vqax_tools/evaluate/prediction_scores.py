"""Scoring one file of predictions: its answers, then the explanations of the chosen subset."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import evil
from vqax_tools.evaluate.answer_scores import rows_in_subset, score_answers
from vqax_tools.evaluate.breakdown import by_question_type
from vqax_tools.evaluate.explanation_scores import score_explanations, score_fewer
from vqax_tools.evaluate.predictions import Predictions, Source, read_predictions
from vqax_tools.evaluate.section import Section
from vqax_tools.evaluate.truth import Truth
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.options import Correct, Options, Subset


class Scored(NamedTuple):
    """The sections of one system's report, and of the report on its correctly answered rows, if that is wanted."""

    sections: list[Section]
    correct: list[Section]


def score_predictions(source: Source, truth: Truth, options: Options) -> Scored:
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
        source,
        truth.release,
        truth.info.name,
        truth.split,
        truth.rows,
        partial=options.partial,
        options=options.reading,
    )
    name = predictions.name
    scores_answers = split_has_answers and bool(predictions.decisions)
    scores_explanations = split_has_explanations and bool(predictions.explanations)
    if not scores_answers and not scores_explanations:
        kind = "answers" if predictions.decisions else "explanations"
        raise VqaxError(f"{name} has only {kind}, and {truth.name} has none to score them against. Use another split.")
    if options.subset != "all" and not scores_answers:
        lacking = truth.name if predictions.decisions else name
        raise VqaxError(f"{lacking} has no answers, so there is no {options.subset} subset. Use --subset all.")
    if options.correct and not (scores_answers and scores_explanations):
        raise VqaxError(f"--correct needs answers and explanations in both {name} and {truth.name}. Leave it out.")

    grader = Grader.for_answers(rule, predictions.decisions.values(), truth.rows.values())
    subset = rows_in_subset(options.subset, predictions, truth, grader)
    sections = [_scope(predictions, truth, options.subset, len(subset))]
    if scores_answers:
        sections += score_answers(predictions, truth, grader, options.metrics)
    elif predictions.decisions:
        sections.append(Section(notes=[f"{truth.name} has no answers, so there is no accuracy."]))
    if scores_explanations:
        sections += score_explanations(predictions, subset, truth, options)
    elif predictions.explanations:
        sections.append(Section(notes=[f"{truth.name} has no explanations, so no text was scored."]))
    sections.append(_account_of_reading(predictions, truth))

    rows = [truth.rows[row_id] for row_id in predictions.ids]
    sections.append(Section(details={"by_question_type": by_question_type(rows, sections)}))
    if options.per_item:
        sections.append(Section(details={"per_item": _texts_by_id(predictions, truth)}))
    text_scores = next((section for section in sections if section.is_of_text), None)
    if not scores_answers or text_scores is None:
        return Scored(sections, [])
    return _with_correct_rows(sections, text_scores, predictions, truth, grader, options)


def _with_correct_rows(
    sections: Sequence[Section],
    text_scores: Section,
    predictions: Predictions,
    truth: Truth,
    grader: Grader,
    options: Options,
) -> Scored:
    """Add what papers compute on the correctly answered rows: a second row of text scores, and e-ViL's scores."""

    def score_correct(rule: Correct) -> Section:
        rows = [row for row in rows_in_subset(rule, predictions, truth, grader) if row.explanations]
        if not rows:
            return Section(notes=[f"No answer is in the {rule} subset, so it has no scores."])
        return score_fewer(predictions, rows, truth, text_scores)

    added = []
    correct = []
    if options.subset == "all" and (options.correct or options.metrics):
        rule = options.correct or "majority"
        second_row = score_correct(rule)
        added.append(Section(notes=second_row.notes))
        if second_row.scores:
            correct = [second_row, Section(details={"subset": rule})]

    if text_scores.scores.keys() >= evil.PARTS:
        if options.subset == "majority":
            added.append(Section(notes=["e-ViL's scores need the rows of the any subset. Leave out --subset."]))
        else:
            added.append(_evil_section(score_correct("any"), predictions, truth, grader))
    return Scored([*sections, *added], correct)


def _evil_section(correct: Section, predictions: Predictions, truth: Truth, grader: Grader) -> Section:
    if not correct.scores:
        return correct
    answered = sum(grader.has_answer(truth.rows[row_id]) for row_id in predictions.ids)
    task_score = 100 * len(rows_in_subset("any", predictions, truth, grader)) / answered
    scores = evil.evil_scores(task_score, {key: score.corpus for key, score in correct.scores.items()})
    return Section(details=scores, signature=["e-vil:any"])


def _scope(predictions: Predictions, truth: Truth, subset: Subset, items: int) -> Section:
    summary = predictions.summary
    signature = [f"subset:{subset}"]
    notes = []
    if predictions.is_partial:
        signature.append(f"partial:{len(predictions.ids) - summary.blank}/{len(truth.rows)}")
    if summary.blank:
        signature.append(f"blank:{summary.blank}")
    if summary.extra:
        signature.append(f"extra-ids:{summary.extra}")
    if predictions.trained_on_split:
        signature.append("trained-on-split")
        notes.append(f"The model was trained on {truth.name}, so these scores do not show how it does on new rows.")
    details = {
        "items": items,
        "subset": subset,
        "partial": predictions.is_partial,
        "trained_on_split": predictions.trained_on_split,
    }
    return Section(details=details, signature=signature, notes=notes)


def _account_of_reading(predictions: Predictions, truth: Truth) -> Section:
    return Section(details={"reading": predictions.summary}, notes=[*_language_notes(truth), *predictions.notes])


def _texts_by_id(predictions: Predictions, truth: Truth) -> dict[str, dict[str, Any]]:
    texts = {}
    for row_id in predictions.ids:
        row = truth.rows[row_id]
        texts[row_id] = {
            "question": row.question,
            "answer": predictions.decisions.get(row_id),
            "explanation": predictions.explanations.get(row_id),
            "true_answer": row.answer,
            "references": row.explanations,
        }
    return texts


def _language_notes(truth: Truth) -> list[str]:
    if truth.may_be_english:
        return []
    return [
        f"The language of {truth.info.title} is {truth.info.language!r}, "
        "but the tokenizer, METEOR, SPICE and answer normalisation assume English."
    ]
