"""Words and answers as numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from vqax_tools.schema import words

PAD, END, UNKNOWN = range(3)
"""END also starts a sentence."""
_MARKERS = ["<pad>", "<end>", "<unknown>"]


def most_common(values: Iterable[str], limit: int) -> list[str]:
    counts = Counter(values)
    return sorted(counts, key=lambda value: (-counts[value], value))[:limit]


def word_list(sentences: Iterable[str], limit: int) -> list[str]:
    return _MARKERS + most_common((word for sentence in sentences for word in words(sentence)), limit)


def encode(sentences: Sequence[str], vocabulary: Sequence[str], length: int) -> torch.Tensor:
    """One row per sentence: up to `length` words, END, then padding."""
    numbers = {word: number for number, word in enumerate(vocabulary)}
    table = np.full((len(sentences), length + 1), PAD, np.int64)
    for row, sentence in zip(table, sentences, strict=True):
        tokens = [*(numbers.get(word, UNKNOWN) for word in words(sentence)[:length]), END]
        row[: len(tokens)] = tokens
    return torch.from_numpy(table)


def decode(tokens: Iterable[int], vocabulary: Sequence[str]) -> str:
    return " ".join(vocabulary[token] for token in tokens if token > UNKNOWN)
