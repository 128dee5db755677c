"""A metric in one file: the mean number of words in an explanation."""

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.registry import METRICS
from vqax_tools.metrics.score import Score


def count_words(texts: Texts) -> dict[str, Score]:
    lengths = [len(tokens.split()) for tokens in texts.tokenized_hypotheses]
    return {"words": Score.mean_of(lengths)}


WORDS = Metric(
    titles={"words": "Words"},
    needs=Texts,
    compute=count_words,
    higher_is_better=False,
    signature="words:ptb",
    scale=1,
    digits=1,
)

# For a metric in vqax_tools/metrics, this is a line of the dict in registry.py.
METRICS["words"] = WORDS
