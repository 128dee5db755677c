"""The metrics that `evaluate` computes. Tables and signatures list them in this order."""

from typing import Any

from vqax_tools.metrics.bertscore import BERTSCORE
from vqax_tools.metrics.bleu import BLEU
from vqax_tools.metrics.cider import CIDER
from vqax_tools.metrics.copied import COPIED
from vqax_tools.metrics.definition import Inputs, Metric
from vqax_tools.metrics.direct_answer import DIRECT_ANSWER
from vqax_tools.metrics.emd import EMD
from vqax_tools.metrics.meteor import METEOR
from vqax_tools.metrics.multiple_choice import MULTIPLE_CHOICE
from vqax_tools.metrics.rank_correlation import RANK_CORRELATION
from vqax_tools.metrics.rouge import ROUGE_L
from vqax_tools.metrics.spice import SPICE

METRICS: dict[str, Metric[Any]] = {
    "accuracy": DIRECT_ANSWER,
    "accuracy_multiple_choice": MULTIPLE_CHOICE,
    "bleu": BLEU,
    "meteor": METEOR,
    "rouge_l": ROUGE_L,
    "cider": CIDER,
    "spice": SPICE,
    "bertscore": BERTSCORE,
    "copied_from_train": COPIED,
    "emd": EMD,
    "rank_correlation": RANK_CORRELATION,
}


def metrics_for(kind: type[Inputs]) -> list[Metric[Inputs]]:
    """The metrics that score this kind of input."""
    return [metric for metric in METRICS.values() if metric.needs is kind]


def metrics_by_key() -> dict[str, Metric[Any]]:
    """Each key that a report can have, with the metric that computes it.

    >>> metrics_by_key()["bleu4"] is METRICS["bleu"]
    True
    """
    by_key = {}
    for metric in METRICS.values():
        for key in metric.titles:
            by_key[key] = metric
    return by_key
