import pytest

from vqax_tools.metrics.robustness import variation


def test_variation_counts_pairs_within_groups():
    found = variation(["a b", "A b.", "a c", "x"], groups="gggh", members="1234")
    assert (found.pairs, found.changed, found.word_change) == pytest.approx((3, 200 / 3, 100 / 3))


def test_one_member_twice_is_no_pair():
    assert variation(["a", "b"], groups="gg", members="11") is None
