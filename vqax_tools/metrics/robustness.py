"""Whether explanations change when their input does, as Park et al. (2018) ask.

Explanations are grouped by what stays the same, such as the question, and every pair within a group is compared.
Here one question is asked of three images, and two of the three pairs differ:

>>> found = variation(["it is tall", "It is tall.", "it is wet"], groups=["q", "q", "q"], members=[1, 2, 3])
>>> found.pairs, round(found.changed), round(found.word_change)
(3, 67, 22)
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import msgspec

from vqax_tools.metrics.copied import bare_sentence


class Variation(msgspec.Struct):
    """How much explanations differ within groups."""

    pairs: int
    """How many pairs were compared."""
    changed: float
    """The percentage of pairs that are not the same sentence."""
    word_change: float
    """100 x (1 - the cosine between the two sets of words), averaged over the pairs."""


def variation(explanations: Sequence[str], groups: Sequence[Hashable], members: Sequence[Hashable]) -> Variation | None:
    """Compare the explanations of different members of each group.

    Args:
        explanations: One for each item.
        groups: For each item, what stays the same.
        members: For each item, what varies. Of the items that agree in both, only the first counts.

    Returns:
        None if no group has two members.
    """
    texts_by_group: dict[Hashable, dict[Hashable, str]] = defaultdict(dict)
    for text, group, member in zip(explanations, groups, members, strict=True):
        texts_by_group[group].setdefault(member, text)

    pairs = 0
    equal_pairs = 0
    cosine_sum = 0.0
    for text_of_member in texts_by_group.values():
        if len(text_of_member) < 2:
            continue
        sentences = [bare_sentence(text) for text in text_of_member.values()]
        pairs += math.comb(len(sentences), 2)
        equal_pairs += sum(math.comb(count, 2) for count in Counter(sentences).values())
        cosine_sum += _sum_of_cosines(sentences)
    if not pairs:
        return None
    changed = 100 * (1 - equal_pairs / pairs)
    word_change = max(0.0, 100 * (1 - cosine_sum / pairs))  # rounding can take it just below 0
    return Variation(pairs, changed, word_change)


def _sum_of_cosines(sentences: Sequence[str]) -> float:
    """Over all pairs, without a loop over pairs.

    Each set of words is a unit vector. The squared length of their sum is 1 for each vector, plus each cosine twice.
    """
    vector_sum: dict[str, float] = defaultdict(float)
    for sentence in sentences:
        distinct_words = dict.fromkeys(sentence.split(" "))  # unlike a set, its order is the same in every run
        for word in distinct_words:
            vector_sum[word] += len(distinct_words) ** -0.5
    squared_length = sum(value * value for value in vector_sum.values())
    return (squared_length - len(sentences)) / 2
