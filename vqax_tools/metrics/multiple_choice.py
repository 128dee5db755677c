"""Multiple-choice accuracy, as in A-OKVQA (Schwenk et al. 2022): the share of rows with the right choice."""

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Choices
from vqax_tools.metrics.score import Score


def _compute(choices: Choices) -> dict[str, Score]:
    pairs = zip(choices.predicted, choices.rows, strict=True)
    is_right = [choices.grader.is_true(choice, row) for choice, row in pairs]
    return {"accuracy_multiple_choice": Score.mean_of(is_right)}


MULTIPLE_CHOICE = Metric(
    titles={"accuracy_multiple_choice": "Multiple choice"},
    needs=Choices,
    compute=_compute,
    higher_is_better=True,
)
