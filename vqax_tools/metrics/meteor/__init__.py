"""METEOR 1.5 for English (Denkowski and Lavie 2014), with stems, synonyms and paraphrases.

Every step works on all pairs of hypothesis and reference at once.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.meteor.align import align
from vqax_tools.metrics.meteor.lexicon import function_words
from vqax_tools.metrics.meteor.matches import Matcher
from vqax_tools.metrics.meteor.normalize import normalize
from vqax_tools.metrics.ragged import Sentences, owners, slices_within, starts_of
from vqax_tools.metrics.score import Score

_ALPHA, _BETA, _GAMMA = 0.85, 0.2, 0.6
# In whole numbers, so that sums are exact: delta is 3/4, and the matchers weigh 1, .6, .8 and .6.
_CONTENT_WEIGHT, _FUNCTION_WEIGHT = 3, 1
_MATCHER_WEIGHTS = np.array([5, 3, 4, 3])
_WORD_PAIRS_AT_ONCE = 100_000


def meteor(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    """Score tokenized hypotheses, each against its best reference."""
    numbers = {text: n for n, text in enumerate(dict.fromkeys(chain(hypotheses, *references)))}
    sentences = Sentences.of([normalize(text) for text in numbers])
    per_item = np.fromiter(map(len, references), np.int64)
    item = owners(per_item)
    left = np.array([numbers[text] for text in hypotheses])[item]
    right = np.array([numbers[text] for text in chain(*references)])

    is_function = np.fromiter(map(function_words().__contains__, sentences.vocabulary), bool)
    weight_before = starts_of(np.where(is_function, _FUNCTION_WEIGHT, _CONTENT_WEIGHT)[sentences.words])
    full_weights = np.diff(weight_before[sentences.starts]) * _MATCHER_WEIGHTS[0]
    matcher = Matcher(sentences, left, right)
    statistics = np.zeros((len(item), 5))
    for some in slices_within((sentences.lengths[left] + 1) * (sentences.lengths[right] + 1), _WORD_PAIRS_AT_ONCE):
        statistics[some] = _aligned(matcher, sentences, left[some], right[some], weight_before)
    whole = (statistics[:, 2] == sentences.lengths[left]) & (statistics[:, 3] == sentences.lengths[right])
    statistics[whole & (statistics[:, 4] == 1), 4] = 0  # one chunk that covers both sides is not fragmented
    statistics = np.column_stack([statistics, full_weights[left], full_weights[right]])

    best_first = np.lexsort((-_formula(statistics), item))
    return Score(statistics[best_first[starts_of(per_item)[:-1]]], _formula)


def _aligned(matcher: Matcher, sentences: Sentences, left: np.ndarray, right: np.ndarray, before: np.ndarray) -> Floats:
    """For each pair: matched weight on each side, matched words on each side, and chunks."""
    matches = matcher.matches(left, right)
    chosen, chunks = align(matches, sentences.lengths[left], sentences.lengths[right])
    pair, matcher_of, *spans = (column[chosen] for column in matches)
    weights, counts = [], []
    for side, start, length in ((left, *spans[:2]), (right, *spans[2:])):
        at = sentences.starts[side[pair]] + start
        weights.append(np.bincount(pair, (before[at + length] - before[at]) * _MATCHER_WEIGHTS[matcher_of], len(side)))
        counts.append(np.bincount(pair, length, len(side)))
    return np.column_stack([*weights, *counts, chunks])


def _formula(sums: Floats) -> Floats:
    hit, recalled, hit_words, recalled_words, chunks, hypothesis_weight, reference_weight = np.moveaxis(sums, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = 1 / ((1 - _ALPHA) / (hit / hypothesis_weight) + _ALPHA / (recalled / reference_weight))
        fragmentation = chunks / ((hit_words + recalled_words) / 2)
        score: Floats = np.nan_to_num(mean * (1 - _GAMMA * fragmentation**_BETA))
    return score
