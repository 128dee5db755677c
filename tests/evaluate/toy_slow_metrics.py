"""Quick stand-ins for the two slow metrics, registered on import."""

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.registry import METRICS
from vqax_tools.metrics.score import Score


def toy(key, per_word):
    def compute(texts):
        return {key: Score.mean_of([per_word * len(text.split()) for text in texts.hypotheses])}

    return Metric(titles={key: key}, needs=Texts, compute=compute, higher_is_better=True, on_request=True)


METRICS["spice"] = toy("spice", 0.03)
METRICS["bertscore"] = toy("bertscore", 0.1)
