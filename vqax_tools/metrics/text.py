"""Scoring explanations without a release."""

from collections.abc import Sequence

from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.registry import metrics_for
from vqax_tools.metrics.score import Score


def score_text(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, Score]:
    """Compute every text metric but those that must be asked for, which are SPICE and BERTScore.

    Args:
        hypotheses: A model's explanations, as written.
        references: For each of them, one or more explanations by people.

    Returns:
        `bleu1` to `bleu4`, `meteor`, `rouge_l` and `cider`, on pycocoevalcap's scale and not multiplied by 100.
        Each has a `corpus` score and `per_item` scores.

    Raises:
        VqaxError: A hypothesis has no list of references.

    >>> scores = score_text(["It has a long neck."], [["it has a long neck", "it is tall"]])
    >>> scores["rouge_l"].corpus
    1.0
    """
    texts = Texts(hypotheses, references)
    scores: dict[str, Score] = {}
    for metric in metrics_for(Texts):
        if not metric.on_request:
            scores.update(metric.compute(texts))
    return scores
