"""The paper's signs that a model recites: copies from training, and explanations that ignore their input."""

import math
import string
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import msgspec

from vqax_tools.metrics.score import Score

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Variation(msgspec.Struct):
    """Over all pairs of explanations within each group."""

    pairs: int
    changed: float
    """Percentage of pairs that are not the same sentence."""
    word_change: float
    """100 x (1 - cosine between the two sets of words), averaged."""


def _plain(text: str) -> str:
    return " ".join(text.lower().translate(_NO_PUNCTUATION).split())


def copied_from(explanations: Sequence[str], training: Iterable[str]) -> Score:
    """The share of explanations that are a training sentence, apart from case, punctuation and spacing."""
    known = set(map(_plain, training))
    return Score.mean_of([_plain(text) in known for text in explanations])


def variation(explanations: Sequence[str], groups: Sequence[Hashable], members: Sequence[Hashable]) -> Variation | None:
    """How much explanations differ between the distinct `members` of each group. None if no group has two."""
    grouped: dict[Hashable, dict[Hashable, str]] = defaultdict(dict)
    for text, group, member in zip(explanations, groups, members, strict=True):
        grouped[group].setdefault(member, text)
    pairs = same = 0
    cosines = 0.0
    for by_member in grouped.values():
        if len(by_member) < 2:
            continue
        texts = list(map(_plain, by_member.values()))
        pairs += math.comb(len(texts), 2)
        same += sum(math.comb(count, 2) for count in Counter(texts).values())
        # The squared length of a sum of unit vectors gives all their cosines without a loop over pairs.
        total: dict[str, float] = defaultdict(float)
        for text in texts:
            for word in (distinct := dict.fromkeys(text.split(" "))):
                total[word] += len(distinct) ** -0.5
        cosines += (sum(value * value for value in total.values()) - len(texts)) / 2
    return Variation(pairs, 100 * (1 - same / pairs), max(0.0, 100 * (1 - cosines / pairs))) if pairs else None
