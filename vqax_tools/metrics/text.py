"""All text metrics of a set of explanations.

>>> scores = score_text(["It has a long neck."], [["it has a long neck", "it is tall"]])
>>> scores["rouge_l"].corpus
1.0
"""

from collections.abc import Sequence

from vqax_tools.errors import VqaxError
from vqax_tools.metrics.bleu import bleu
from vqax_tools.metrics.cider import cider
from vqax_tools.metrics.meteor import meteor
from vqax_tools.metrics.ngrams import NGrams
from vqax_tools.metrics.ptb import tokenize
from vqax_tools.metrics.rouge import rouge_l
from vqax_tools.metrics.score import Score

CONVENTIONS = "tok:ptb-3.4.1|bleu:closest|meteor:1.5|rouge:l-1.2|cider:d"


def tokenize_all(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[list[str], list[list[str]]]:
    are_lists = all(texts and not isinstance(texts, str) for texts in (hypotheses, *references))
    if not are_lists or len(hypotheses) != len(references):
        raise VqaxError("Scoring needs a list of explanations, and a list of one or more references for each.")
    return list(map(tokenize, hypotheses)), [list(map(tokenize, texts)) for texts in references]


def score_text(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, Score]:
    """`bleu1` to `bleu4`, `meteor`, `rouge_l` and `cider` of untokenized text, on pycocoevalcap's scale."""
    tokens = tokenize_all(hypotheses, references)
    ngrams = NGrams(*tokens)
    scores = {f"bleu{order}": score for order, score in enumerate(bleu(ngrams), 1)}
    return scores | {"meteor": meteor(*tokens), "rouge_l": rouge_l(*tokens), "cider": cider(ngrams)}
