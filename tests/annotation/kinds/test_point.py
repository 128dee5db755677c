import pytest

from tests.annotation.support import collect_work, prepared
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.release.read import Release


def rectangle(width, height):
    return {"x": 0, "y": 0, "width": width, "height": height}


@pytest.fixture
def pointing(small_release, tmp_path):
    return prepared(tmp_path / "c", "point", Selection(small_release.path, "act-x", {"train": 1}))


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (rectangle(100, 100), "whole-image mask"),
        (rectangle(1, 1), "empty mask"),
        ({"rle": [255, 255, 255, 255, 57, 27]}, "mask does not fit the image"),
        ({"points": [[0, 0], [1e12, 5], [5, 1e12]]}, "mask does not fit the image"),
        ({"rle": "no"}, "unreadable result"),
    ],
)
def test_absurd_masks_are_rejected(pointing, value, reason):
    assert collect_work(pointing, [(0, 1, value)]).rejected == {reason: 1}


@pytest.mark.slow
def test_good_masks_extend_a_release(pointing, small_release, tmp_path):
    report = collect_work(pointing, [(0, 1, rectangle(50, 50)), (0, 2, rectangle(25, 50))])
    assert report.agreement["iou"] == pytest.approx(0.5)
    assert 0 < report.agreement["rank_correlation"] < 1

    second = build(tmp_path / "second", sources=[small_release.path, pointing.path])
    (row,) = Release(second.out).rows("act-x", "train", pointing=True)
    assert [name.startswith("annotator-") for name in row.mask_annotators] == [True, True]
    assert build(tmp_path / "third", sources=[second.out, pointing.path]).digest == second.digest
