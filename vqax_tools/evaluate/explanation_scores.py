"""Scoring a model's explanations against people's, and against each other."""

from collections.abc import Mapping, Sequence

from vqax_tools.errors import counted
from vqax_tools.evaluate.predictions import Predictions
from vqax_tools.evaluate.section import Section, run_metrics
from vqax_tools.evaluate.truth import Truth
from vqax_tools.metrics import ptb
from vqax_tools.metrics.accuracy import normalize_answer
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.options import Options
from vqax_tools.metrics.robustness import variation
from vqax_tools.schema import Row


def score_explanations(predictions: Predictions, subset: list[Row], truth: Truth, options: Options) -> list[Section]:
    """The text metrics, over those rows of `subset` that have a reference explanation."""
    if not subset:
        note = f"No answer is in the {options.subset} subset, so no text was scored."
        return [Section(notes=[note])]
    rows = [row for row in subset if row.explanations]
    sections = [Section(details={"items": len(rows)})]
    if len(rows) < len(subset):
        left_out = counted(len(subset) - len(rows), "row has no explanation and is", "rows have no explanation and are")
        note = f"{truth.name}: {left_out} left out of the text scores."
        sections.append(Section(signature=[f"explained:{len(rows)}/{len(subset)}"], notes=[note]))
    if not rows:
        return sections

    explains = options.explains or predictions.explains
    explanations = [predictions.explanations[row.id] for row in rows]
    texts = Texts(explanations, [row.explanations for row in rows], truth.training_explanations)
    explained_answers = {} if explains == "true" else predictions.decisions
    sections.append(Section(signature=[f"explains:{explains}", ptb.SIGNATURE]))
    sections.append(run_metrics(texts, [row.id for row in rows], options.metrics))
    sections.append(_variations(explanations, rows, explained_answers))
    return sections


def score_fewer(predictions: Predictions, rows: Sequence[Row], truth: Truth, scored: Section) -> Section:
    """The text metrics of `scored` again, over some of its rows.

    The usual metrics are quick, and are computed anew, since CIDEr's weights depend on the rows. The slow ones that
    were requested score each item on its own, so their statistics are reused.
    """
    ids = [row.id for row in rows]
    explanations = [predictions.explanations[row_id] for row_id in ids]
    anew = run_metrics(Texts(explanations, [row.explanations for row in rows], truth.training_explanations), ids)
    reused = scored.narrowed(ids, [key for key in scored.scores if key not in anew.scores])
    return Section(scores={**anew.scores, **reused.scores}, ids=ids, details={"items": len(ids)})


def _variations(explanations: Sequence[str], rows: Sequence[Row], explained_answers: Mapping[str, str]) -> Section:
    """`explained_answers` has the answer that each explanation is for. Without one, it is for the true answer."""
    images = [row.image_id for row in rows]
    questions = [(row.question or "").lower() for row in rows]
    answers = [normalize_answer(explained_answers.get(row.id, row.answer)) for row in rows]
    questions_with_answers = list(zip(questions, answers, strict=True))
    details = {
        "across_images": variation(explanations, groups=questions_with_answers, members=images),
        "across_questions": variation(explanations, groups=images, members=questions),
    }
    return Section(details=details)
