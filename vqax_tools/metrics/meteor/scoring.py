"""METEOR 1.5 for English (Denkowski and Lavie 2014), which credits stems, synonyms and paraphrases.

It takes four steps, each for many pairs of a hypothesis and a reference at once:

1. `normalize.py` tokenizes both sentences once more.
2. `matcher.py` lists every way in which their words could match.
3. `align.py` picks matches that use each word at most once.
4. This file weighs the matched words, and penalises matches that are scattered.

A worked example. A content word weighs 0.75 and a function word 0.25, times the worth of its match:

    hypothesis    the      giraffes    chased    his      red      car
    reference     the      giraffe     chased    a        red      automobile
    match         exact    stem        exact     none     exact    synonym
    worth         1        0.6         1         0        1        0.8
    weight        0.25     0.75        0.75      0.25     0.75     0.75

Precision and recall are the matched share of each side's weight. Here both sides weigh 3.5:

>>> precision = recall = (0.25 * 1 + 0.75 * 0.6 + 0.75 * 1 + 0.75 * 1 + 0.75 * 0.8) / 3.5
>>> f_mean = 1 / (0.15 / precision + 0.85 / recall)

A chunk is a run of matches that are neighbours in both sentences. The five matched words form two chunks:

>>> penalty = 0.6 * (2 / 5) ** 0.2
>>> round(f_mean * (1 - penalty), 4)
0.4004
>>> round(meteor(["the giraffes chased his red car"], [["the giraffe chased a red automobile"]]).corpus, 4)
0.4004

Each item keeps its best reference. The corpus score applies the same formula to the sums of the items' statistics.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from vqax_tools.io.masks import Floats
from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.meteor.align import align
from vqax_tools.metrics.meteor.lexicon import function_words
from vqax_tools.metrics.meteor.matcher import Matcher
from vqax_tools.metrics.meteor.matches import EXACT, Pairs
from vqax_tools.metrics.meteor.normalize import normalize
from vqax_tools.metrics.ragged import Ints, Sentences, lengths_of, row_numbers, slices_within, starts_of
from vqax_tools.metrics.score import Score

_ALPHA = 0.85  # the weight of recall against precision
_BETA = 0.2  # the exponent of the penalty
_GAMMA = 0.6  # the greatest penalty

# The weights are scaled to whole numbers, so that their sums are exact. Only their ratios matter.
_CONTENT_WORD_WEIGHT = 3
_FUNCTION_WORD_WEIGHT = 1
_WORTH_OF_KIND = np.array([5, 3, 4, 3])  # exact, stem, synonym, paraphrase

_WORD_PAIRS_AT_ONCE = 100_000


def meteor(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    """Score tokenized hypotheses, each against its best reference."""
    distinct_texts = list(dict.fromkeys(chain(hypotheses, *references)))
    number_of_text = {text: number for number, text in enumerate(distinct_texts)}
    sentences = Sentences.of([normalize(text) for text in distinct_texts])

    references_per_item = lengths_of(references)
    item_of_pair = row_numbers(references_per_item)
    hypothesis_of_item = np.array([number_of_text[text] for text in hypotheses])
    reference_of_pair = np.array([number_of_text[text] for text in chain(*references)])
    statistics = _statistics(sentences, Pairs(hypothesis_of_item[item_of_pair], reference_of_pair))

    by_item_then_best_first = np.lexsort((-_formula(statistics), item_of_pair))
    best_pairs = by_item_then_best_first[starts_of(references_per_item)[:-1]]
    return Score(statistics[best_pairs], _formula)


def _statistics(sentences: Sentences, pairs: Pairs) -> Floats:
    """A row for each pair, with the columns that `_formula` takes. Pairs go in batches, which bounds the memory."""
    matcher = Matcher(sentences, pairs)
    weight_before = _weight_before(sentences)
    word_pairs = (sentences.lengths[pairs.hypothesis] + 1) * (sentences.lengths[pairs.reference] + 1)
    # One long sentence makes the search costly for its whole batch, so long ones go together.
    order = np.argsort(word_pairs, kind="stable")
    batches = []
    for part in slices_within(word_pairs[order], _WORD_PAIRS_AT_ONCE):
        batch = Pairs(pairs.hypothesis[order[part]], pairs.reference[order[part]])
        batches.append(_batch_statistics(sentences, batch, matcher, weight_before))
    return np.concatenate(batches)[np.argsort(order)]


def _weight_before(sentences: Sentences) -> Ints:
    """For each position, the weight of all words before it. The weight of any run of words is then a difference."""
    is_function_word = np.array([word in function_words() for word in sentences.vocabulary], bool)
    weight_of_word = np.where(is_function_word, _FUNCTION_WORD_WEIGHT, _CONTENT_WORD_WEIGHT)
    return starts_of(weight_of_word[sentences.words])


def _batch_statistics(sentences: Sentences, pairs: Pairs, matcher: Matcher, weight_before: Ints) -> Floats:
    hypothesis_lengths = sentences.lengths[pairs.hypothesis]
    reference_lengths = sentences.lengths[pairs.reference]
    matches, chunks = align(matcher.matches(pairs), hypothesis_lengths, reference_lengths)

    def sum_by_pair(values: Ints) -> Floats:
        return np.bincount(matches.pair, weights=values, minlength=len(chunks)).astype(np.float64)

    def matched_weight(sentence: Ints, start: Ints, length: Ints) -> Floats:
        position = sentences.starts[sentence[matches.pair]] + start
        weights = weight_before[position + length] - weight_before[position]
        return sum_by_pair(weights * _WORTH_OF_KIND[matches.kind])

    def full_weight(sentence: Ints) -> Ints:
        weights = weight_before[sentences.starts[sentence + 1]] - weight_before[sentences.starts[sentence]]
        return weights * _WORTH_OF_KIND[EXACT]

    hypothesis_words = sum_by_pair(matches.hypothesis_length)
    reference_words = sum_by_pair(matches.reference_length)
    is_all_matched = (hypothesis_words == hypothesis_lengths) & (reference_words == reference_lengths)
    chunks[is_all_matched & (chunks == 1)] = 0  # one chunk that covers both sentences is not penalised
    return np.column_stack(
        [
            matched_weight(pairs.hypothesis, matches.hypothesis_start, matches.hypothesis_length),
            matched_weight(pairs.reference, matches.reference_start, matches.reference_length),
            hypothesis_words,
            reference_words,
            chunks,
            full_weight(pairs.hypothesis),
            full_weight(pairs.reference),
        ]
    )


def _formula(sums: Floats) -> Floats:
    (
        matched_hypothesis_weight,
        matched_reference_weight,
        matched_hypothesis_words,
        matched_reference_words,
        chunks,
        hypothesis_weight,
        reference_weight,
    ) = np.moveaxis(sums, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):  # without a match the result is NaN, which becomes 0
        precision = matched_hypothesis_weight / hypothesis_weight
        recall = matched_reference_weight / reference_weight
        f_mean = 1 / ((1 - _ALPHA) / precision + _ALPHA / recall)
        matched_words = (matched_hypothesis_words + matched_reference_words) / 2
        penalty = _GAMMA * (chunks / matched_words) ** _BETA
        return np.nan_to_num(f_mean * (1 - penalty))


METEOR = Metric(
    titles={"meteor": "METEOR"},
    needs=Texts,
    compute=lambda texts: {"meteor": meteor(texts.tokenized_hypotheses, texts.tokenized_references)},
    higher_is_better=True,
    signature="meteor:1.5",
)
