"""Handing a split to pandas, `datasets` and a DataLoader."""

import pytest

from vqax_tools.release.read import Release

pytestmark = pytest.mark.slow


def test_data_frame_has_the_rows(small_release):
    rows = list(small_release.rows("vqa-x", "test"))
    frame = small_release.to_pandas("vqa-x", "test")
    assert frame["id"].tolist() == [row.id for row in rows]
    assert frame["explanations"].tolist() == [row.explanations for row in rows]
    assert list(small_release.to_pandas("vqa-x", "train", ["answer"], pointing=True).columns) == ["id", "answer"]


def test_dataset_equals_what_load_dataset_gives_and_is_never_stale(small_release, edited, load):
    ours = small_release.to_dataset("vqa-x", "test")
    theirs = load(small_release.path, "vqa-x", split="test")
    assert ours.features == theirs.features
    assert list(ours) == list(theirs)
    assert ours[0]["image"].size == (256, 224)
    assert "7" in edited.to_dataset("vqa-x", "test")["id"]


@pytest.mark.parametrize("workers", [0, 2])
def test_data_loader_batches_images_nulls_and_ragged_lists(small_release, workers):
    from torch.utils.data import DataLoader

    rows = list(small_release.rows("act-x", "test"))
    for examples in (small_release.to_dataset("act-x", "test"), rows):
        batches = list(DataLoader(examples, batch_size=5, collate_fn=Release.collate, num_workers=workers))
        assert [key for batch in batches for key in batch["id"]] == [row.id for row in rows]
        assert batches[0]["question"] == [None] * 5
