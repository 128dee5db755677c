"""ROUGE-L (Lin 2004) as COCO computes it: precision and recall are each the best over the references."""

from collections.abc import Sequence

from rapidfuzz.distance.LCSseq import similarity

from vqax_tools.metrics.score import Score

_BETA = 1.2


def rouge_l(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    return Score.mean_of([_item(*pair) for pair in zip(hypotheses, references, strict=True)])


def _item(hypothesis: str, references: Sequence[str]) -> float:
    tokens = hypothesis.split(" ")
    precision = recall = 0.0
    for reference in references:
        common = similarity(tokens, other := reference.split(" "))
        precision, recall = max(precision, common / len(tokens)), max(recall, common / len(other))
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision) if recall else 0.0
