"""e-ViL's three scores (Kayser et al. 2021).

The task score S_T is the share of right answers. The explanation score S_E is taken on those rows alone: it is the
harmonic mean of BERTScore and of the harmonic mean of METEOR, ROUGE-L, CIDEr and SPICE. The overall score S_O is
their product. As in e-ViL's code, an answer is right if any annotator gave it.

>>> evil_scores(50, {"meteor": 20, "rouge_l": 20, "cider": 20, "spice": 20, "bertscore": 80})
{'s_t': 50, 's_e': 32.0, 's_o': 16.0}
"""

from collections.abc import Mapping
from statistics import harmonic_mean

_WORD_OVERLAPS = ("meteor", "rouge_l", "cider", "spice")
_SIMILARITY = "bertscore"
PARTS = {*_WORD_OVERLAPS, _SIMILARITY}
TITLES = {"s_t": "S_T", "s_e": "S_E", "s_o": "S_O"}


def evil_scores(task_score: float, text_scores: Mapping[str, float]) -> dict[str, float]:
    """From the accuracy and each of the `PARTS`, all x100."""
    overlap = harmonic_mean([text_scores[key] for key in _WORD_OVERLAPS])
    explanation_score = float(harmonic_mean([overlap, max(0, text_scores[_SIMILARITY])]))
    return {"s_t": task_score, "s_e": explanation_score, "s_o": task_score * explanation_score / 100}
