from itertools import chain, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vqax_annotation.krippendorff import krippendorff_alpha


@given(st.lists(st.lists(st.integers(-1, 1), min_size=2, max_size=4), min_size=1, max_size=8))
def test_alpha_equals_its_definition(ratings_by_item):
    all_ratings = list(chain.from_iterable(ratings_by_item))

    def distance(first, second):
        between = sum(min(first, second) <= rating <= max(first, second) for rating in all_ratings)
        at_the_ends = all_ratings.count(first) + all_ratings.count(second)
        return (between - at_the_ends / 2) ** 2

    def disagreement(ratings):
        return sum(distance(*pair) for pair in permutations(ratings, 2)) / (len(ratings) - 1)

    observed = sum(map(disagreement, ratings_by_item))
    expected = disagreement(all_ratings)
    assert krippendorff_alpha(ratings_by_item) == (pytest.approx(1 - observed / expected) if expected else None)
