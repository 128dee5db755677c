"""No image or video is on both sides of a fold."""

from hypothesis import given
from hypothesis import strategies as st

from vqax_baselines.training.folds import group_of, hold_out
from vqax_tools.schema import Row


@given(st.lists(st.integers(0, 20)), st.integers(2, 5), st.integers(0, 9))
def test_each_row_is_held_out_once_and_with_its_whole_group(images, folds, seed):
    rows = [Row(id=str(number), image_id=str(image)) for number, image in enumerate(images)]
    held_ids = []
    for fold in range(folds):
        kept, held = hold_out(rows, fold, folds, seed)
        assert len(kept) + len(held) == len(rows)
        assert set(map(group_of, kept)).isdisjoint(map(group_of, held))
        held_ids += [row.id for row in held]
    assert sorted(held_ids) == sorted(row.id for row in rows)
