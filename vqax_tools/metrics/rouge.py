"""ROUGE-L (Lin 2004) as COCO computes it.

The longest common subsequence of words, as a share of the hypothesis, is the precision, and as a share of the
reference the recall. Each is the best over the references, and an item's score is their F-measure. Here the
subsequence is "it is tall", with precision 3/3 and recall 3/4:

>>> round(rouge_l(["it is tall"], [["it is very tall"]]).corpus, 3)
0.836
"""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.score import Score

_BETA = 1.2  # how much more recall weighs than precision


def rouge_l(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    """The mean over tokenized hypotheses, each with its references."""
    items = zip(hypotheses, references, strict=True)
    return Score.mean_of([_f_measure(hypothesis, its_references) for hypothesis, its_references in items])


def _f_measure(hypothesis: str, references: Sequence[str]) -> float:
    hypothesis_words = hypothesis.split(" ")
    precision = 0.0
    recall = 0.0
    for reference in references:
        reference_words = reference.split(" ")
        common_length = LCSseq.similarity(hypothesis_words, reference_words)
        precision = max(precision, common_length / len(hypothesis_words))
        recall = max(recall, common_length / len(reference_words))
    if not recall:
        return 0.0
    return (1 + _BETA**2) * precision * recall / (recall + _BETA**2 * precision)


ROUGE_L = Metric(
    titles={"rouge_l": "ROUGE-L"},
    needs=Texts,
    compute=lambda texts: {"rouge_l": rouge_l(texts.tokenized_hypotheses, texts.tokenized_references)},
    higher_is_better=True,
    signature="rouge:l-1.2",
)
