"""The share of explanations that are a sentence of the train split: a sign that a model recites.

>>> copied_from(["It is TALL!", "it is new"], training=["it is tall"]).corpus
0.5
"""

import string
from collections.abc import Iterable, Sequence

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.score import Score

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def bare_sentence(text: str) -> str:
    """A sentence without letter case, punctuation and extra spaces."""
    return " ".join(text.lower().translate(_NO_PUNCTUATION).split())


def copied_from(explanations: Sequence[str], training: Iterable[str]) -> Score:
    known = {bare_sentence(text) for text in training}
    return Score.mean_of([bare_sentence(text) in known for text in explanations])


def _compute(texts: Texts) -> dict[str, Score]:
    if not texts.training:
        return {}
    return {"copied_from_train": copied_from(texts.hypotheses, texts.training)}


COPIED = Metric(titles={"copied_from_train": "Copied"}, needs=Texts, compute=_compute, higher_is_better=False)
