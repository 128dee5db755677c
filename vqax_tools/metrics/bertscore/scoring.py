"""BERTScore (Zhang et al. 2020) as e-ViL calls it: F1 with distilbert-base-uncased, without IDF or rescaling.

A language model gives each token a vector that depends on its sentence. Each token is matched with the most similar
one of the other sentence. Precision is the mean cosine of the hypothesis's matches, and recall that of the reference's.
Each item keeps its best reference. Here both tokens of the hypothesis have a match, with cosines of 1 and 0.6:

>>> hypothesis = Embedding(np.array([[1, 0], [0.6, 0.8]]), is_word=np.array([True, True]))
>>> reference = Embedding(np.array([[1, 0]]), is_word=np.array([True]))
>>> precision, recall = 0.8, 1
>>> round(f1(hypothesis, reference), 3), round(2 * precision * recall / (precision + recall), 3)
(0.889, 0.889)
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from vqax_tools.io.progress import progress_bar
from vqax_tools.metrics.bertscore.embedding import Embedding
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.ragged import slices_within
from vqax_tools.metrics.score import Score

_CHARACTERS_AT_ONCE = 100_000  # about 25,000 tokens, whose vectors take 120 MB
_MAX_REMEMBERED_ITEMS = 100_000


class _Item(NamedTuple):
    hypothesis: str
    references: tuple[str, ...]


_remembered: dict[_Item, float] = {}
"""The scores of recent calls, so that scoring a subset of the same items costs nothing."""


def bertscore(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    """The mean F1 of hypotheses as they were written, each against its best reference.

    Raises:
        ModuleNotFoundError: The `bertscore` extra is not installed.
        VqaxError: The model cannot be had.
    """
    items = [_Item(hypothesis, tuple(texts)) for hypothesis, texts in zip(hypotheses, references, strict=True)]
    scores = {item: _remembered[item] for item in items if item in _remembered}
    new = [item for item in dict.fromkeys(items) if item not in scores]
    if new:
        scores |= _score_items(new)
    if len(_remembered) > _MAX_REMEMBERED_ITEMS:
        _remembered.clear()
    _remembered.update(scores)
    return Score.mean_of([scores[item] for item in items])


def _score_items(items: Sequence[_Item]) -> dict[_Item, float]:
    """Items go in batches, which bounds the memory. References are cached, since every model needs the same."""
    from vqax_tools.metrics.bertscore.embedder import Embedder

    embedder = Embedder()
    items = sorted(items)  # a hypothesis that is repeated is then embedded once
    characters = np.array([len(item.hypothesis) + sum(map(len, item.references)) for item in items])
    scores = {}
    with progress_bar("BERTScore", len(items)) as advance:
        for part in slices_within(characters, _CHARACTERS_AT_ONCE):
            batch = items[part]
            hypotheses = {item.hypothesis for item in batch}
            references = set(chain.from_iterable(item.references for item in batch))
            embeddings = embedder.embed(hypotheses | references, keep=references)
            for item in batch:
                scores[item] = max(f1(embeddings[item.hypothesis], embeddings[text]) for text in item.references)
            advance(len(batch))
    return scores


def f1(hypothesis: Embedding, reference: Embedding) -> float:
    """A word may match a marker, but markers are not scored. A text without a word scores 0."""
    if not hypothesis.is_word.any() or not reference.is_word.any():
        return 0.0
    cosines = hypothesis.vectors @ reference.vectors.T
    precision = cosines.max(axis=1)[hypothesis.is_word].mean()
    recall = cosines.max(axis=0)[reference.is_word].mean()
    return float(2 * precision * recall / (precision + recall))


BERTSCORE = Metric(
    titles={"bertscore": "BERTScore"},
    needs=Texts,
    compute=lambda texts: {"bertscore": bertscore(texts.hypotheses, texts.references)},
    higher_is_better=True,
    signature="bertscore:distilbert-base-uncased-L5",
    on_request=True,
)
