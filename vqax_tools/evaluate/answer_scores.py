"""Scoring a model's answers, and finding the rows that it answered rightly."""

from collections import defaultdict
from collections.abc import Collection

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.evaluate.predictions import Predictions
from vqax_tools.evaluate.section import Section, run_metrics
from vqax_tools.evaluate.truth import Truth
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.inputs import Answers, Choices
from vqax_tools.metrics.options import Subset
from vqax_tools.schema import Row


def score_answers(predictions: Predictions, truth: Truth, grader: Grader, requested: Collection[str]) -> list[Section]:
    """The accuracies of its direct answers and of its choices, over the rows that have a true answer."""
    predicted_rows = [truth.rows[row_id] for row_id in predictions.ids]
    rows = [row for row in predicted_rows if grader.has_answer(row)]
    sections = [_conventions(grader)]
    if len(rows) < len(predicted_rows):
        left_out = counted(len(predicted_rows) - len(rows), "row has no answer and is", "rows have no answer and are")
        note = f"{truth.name}: {left_out} left out of the accuracy."
        sections.append(Section(signature=[f"answered:{len(rows)}/{len(predicted_rows)}"], notes=[note]))
    if predictions.answers:
        sections += _score_direct_answers(predictions, rows, grader, requested)
    if predictions.choices and rows:
        sections.append(_score_choices(predictions, rows, grader, requested))
    return sections


def rows_in_subset(subset: Subset, predictions: Predictions, truth: Truth, grader: Grader) -> list[Row]:
    """The predicted rows whose explanations are to be scored."""
    rows = [truth.rows[row_id] for row_id in predictions.ids]
    if subset == "all":
        return rows
    # For "any", one annotator's having given the answer is enough. For "majority", it must be the row's own.
    is_right = grader.is_given if subset == "any" else grader.is_true
    return [row for row in rows if is_right(predictions.decisions[row.id], row)]


def _conventions(grader: Grader) -> Section:
    notes = []
    if grader.short_label_example:
        notes.append(f"Labels were compared up to their first comma, as in NLX-GPT ({grader.short_label_example!r}).")
    return Section(signature=[f"answers:{grader.convention}"], notes=notes)


def _score_direct_answers(
    predictions: Predictions, answered_rows: list[Row], grader: Grader, requested: Collection[str]
) -> list[Section]:
    rows = [row for row in answered_rows if not grader.is_exempt(row)]
    sections = []
    if grader.rule.exempt_column:
        note = (
            f"Accuracy is over the {counted(len(rows), 'row')} where {grader.rule.exempt_column} is not true, "
            "as the dataset prescribes."
        )
        sections.append(Section(signature=[f"exempt:{grader.rule.exempt_column}"], notes=[note]))
    if rows:
        answers = Answers([predictions.answers[row.id] for row in rows], rows, grader)
        sections.append(run_metrics(answers, [row.id for row in rows], requested))
        sections.append(_by_answer_type(answers))
    return sections


def _by_answer_type(answers: Answers) -> Section:
    credits_by_type = defaultdict(list)
    for answer, row in zip(answers.predicted, answers.rows, strict=True):
        if row.answer_type:
            credits_by_type[row.answer_type].append(answers.grader.credit(answer, row))
    accuracies = {kind: 100 * sum(credits) / len(credits) for kind, credits in sorted(credits_by_type.items())}
    counts = {kind: len(credits_by_type[kind]) for kind in accuracies}
    return Section(details={"accuracy_by_answer_type": accuracies, "items_by_answer_type": counts})


def _score_choices(predictions: Predictions, rows: list[Row], grader: Grader, requested: Collection[str]) -> Section:
    """A letter or a number in place of a choice's text would score as a plausible 0, so it is refused."""
    strays = []
    for row in rows:
        choice = predictions.choices[row.id]
        offered = [grader.comparable(text) for text in grader.choices(row)]
        if choice and grader.comparable(choice) not in offered:
            strays.append(f"{choice!r} for {row.id}")
    if strays:
        raise VqaxError(
            f"{predictions.name}: in {counted(len(strays), 'row')}, multiple_choice is not one of the choices "
            f"({first_few(strays, 3)}). Give the text of a choice, or leave it empty to count as wrong."
        )
    choices = Choices([predictions.choices[row.id] for row in rows], rows, grader)
    return run_metrics(choices, [row.id for row in rows], requested)
