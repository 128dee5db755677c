"""The accuracy of answers that a model gives in its own words.

`accuracy` is the mean credit under the dataset's rule, which for VQA is "soft". Where several annotators answered,
papers also print the share of answers that are the majority's, and the share that any annotator gave.
"""

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Answers
from vqax_tools.metrics.score import Score


def _compute(answers: Answers) -> dict[str, Score]:
    grader = answers.grader
    pairs = list(zip(answers.predicted, answers.rows, strict=True))
    scores = {"accuracy": Score.mean_of([grader.credit(answer, row) for answer, row in pairs])}
    if grader.rule.votes:  # otherwise all three are the same
        scores["accuracy_majority"] = Score.mean_of([grader.is_true(answer, row) for answer, row in pairs])
        scores["accuracy_any"] = Score.mean_of([grader.is_given(answer, row) for answer, row in pairs])
    return scores


DIRECT_ANSWER = Metric(
    titles={"accuracy": "Accuracy", "accuracy_majority": "Acc. majority", "accuracy_any": "Acc. any"},
    needs=Answers,
    compute=_compute,
    higher_is_better=True,
)
