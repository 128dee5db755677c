"""Words and answers as numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import msgspec
import numpy as np
import torch

from vqax_baselines.settings import Settings
from vqax_tools.schema import Row, words

PAD = 0
END = 1  # it also starts a sentence
UNKNOWN = 2
_MARKERS = ["<pad>", "<end>", "<unknown>"]

# Scripts that put no spaces between words: Thai and Lao, Burmese, Khmer, Japanese kana, and Chinese characters.
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]"
_SPACE_WITHIN_UNSPACED = re.compile(rf"(?<={_UNSPACED}) (?={_UNSPACED})")

Tokenizer = Callable[[str], list[str]]


class Vocabularies(msgspec.Struct, frozen=True):
    """A word's or an answer's number is its place in its list."""

    question_words: list[str]
    words: list[str]
    answers: list[str]
    """An answer that is not among these gets the next number, which can be explained but is never predicted."""
    splits_by_script: bool = False
    """Whether the words came from `tokenize`. A checkpoint that does not say so was split by `schema.words`."""

    @classmethod
    def of(cls, answered: Sequence[Row], explained: Sequence[Row], settings: Settings) -> "Vocabularies":
        """From the rows that the answerer learns from, and those that the explainer does."""
        questions = (row.question or "" for row in answered)
        sentences = (sentence for row in explained for sentence in row.explanations)
        answers = (row.answer for row in answered)
        return cls(
            question_words=_word_list(questions, 2 * settings.max_words),
            words=_word_list(sentences, settings.max_words),
            answers=_most_common(answers, settings.max_answers),
            splits_by_script=True,
        )

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenize if self.splits_by_script else words


def tokenize(text: str) -> list[str]:
    """Lower-cased words. In a script without spaces, each character counts as a word.

    >>> tokenize("It's a bus."), tokenize("红色的 bus"), tokenize("लाल बस")
    (["it's", 'a', 'bus'], ['红', '色', '的', 'bus'], ['लाल', 'बस'])
    """
    if text.isascii():
        return words(text)
    return _token_pattern().findall(text.lower())


def encode(
    sentences: Sequence[str], vocabulary: Sequence[str], length: int, tokenizer: Tokenizer = tokenize
) -> torch.Tensor:
    """(sentences, length + 1): up to `length` words, END, then padding.

    >>> encode(["a bus", "a"], [*_MARKERS, "a"], 3).tolist()
    [[3, 2, 1, 0], [3, 1, 0, 0]]
    """
    number_of = {word: number for number, word in enumerate(vocabulary)}
    table = np.full((len(sentences), length + 1), PAD, np.int64)
    for row, sentence in zip(table, sentences, strict=True):
        tokens = [number_of.get(word, UNKNOWN) for word in tokenizer(sentence)[:length]]
        tokens.append(END)
        row[: len(tokens)] = tokens
    return torch.from_numpy(table)


def decode(tokens: Iterable[int], vocabulary: Sequence[str]) -> str:
    """The text of a sentence, without its markers.

    >>> decode([3, 4, 5, END, PAD], [*_MARKERS, "红", "色", "bus"])
    '红色 bus'
    """
    text = " ".join(vocabulary[token] for token in tokens if token > UNKNOWN)
    return _SPACE_WITHIN_UNSPACED.sub("", text)


def _word_list(sentences: Iterable[str], limit: int) -> list[str]:
    every_word = (word for sentence in sentences for word in tokenize(sentence))
    return _MARKERS + _most_common(every_word, limit)


def _most_common(values: Iterable[str], limit: int) -> list[str]:
    """Ties are in alphabetical order, so the order of the rows does not matter."""
    counts = Counter(values)
    return sorted(counts, key=lambda value: (-counts[value], value))[:limit]


@cache
def _token_pattern() -> re.Pattern[str]:
    """A letter keeps its combining marks, such as Hindi's vowel signs, which `re` does not count as part of a word."""
    characters = map(chr, range(0x10000))
    marks = "".join(character for character in characters if unicodedata.category(character).startswith("M"))
    letter = rf"[^\W_][{marks}]*"
    word = rf"(?:(?!{_UNSPACED}){letter})+"
    return re.compile(rf"{word}(?:['-]{word})*|{letter}")
