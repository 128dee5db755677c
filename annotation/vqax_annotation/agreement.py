"""How far annotators agree with each other."""

from collections import defaultdict
from itertools import chain, combinations
from statistics import fmean

from vqax_annotation.kinds.registry import kind_of
from vqax_annotation.work import Review


def similarities_by_author(review: Review) -> dict[int, list[float]]:
    """For each annotator, how alike their work is to each other person's on the same item, from 0 to 1."""
    kind = kind_of(review.campaign)
    by_author = defaultdict(list)
    for token, accepted in review.accepted.items():
        if len(accepted) < 2:
            continue
        item = review.campaign.items[token]
        similarities = kind.similarities(item, [work.value for work in accepted])
        for (first, second), similarity in zip(combinations(accepted, 2), similarities, strict=True):
            by_author[first.annotation.author].append(similarity)
            by_author[second.annotation.author].append(similarity)
    return dict(by_author)


def agreement(review: Review) -> dict[str, float]:
    """The campaign's measures of agreement, by name. There are none until an item has two accepted annotations."""
    similarities = list(chain.from_iterable(similarities_by_author(review).values()))
    if not similarities:
        return {}
    kind = kind_of(review.campaign)
    scores = {kind.similarity_name: fmean(similarities)}
    if kind.further_agreement:
        scores |= kind.further_agreement(review)
    return scores
