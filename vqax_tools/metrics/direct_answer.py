"""The accuracy of answers that a model gives in its own words: the mean credit under the dataset's rule."""

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Answers
from vqax_tools.metrics.score import Score


def _compute(answers: Answers) -> dict[str, Score]:
    pairs = zip(answers.predicted, answers.rows, strict=True)
    credits = [answers.grader.credit(answer, row) for answer, row in pairs]
    return {"accuracy": Score.mean_of(credits)}


DIRECT_ANSWER = Metric(titles={"accuracy": "Accuracy"}, needs=Answers, compute=_compute, higher_is_better=True)
