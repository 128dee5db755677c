"""A build never destroys what it cannot make again, unless it is told to."""

import shutil

import numpy as np
import pytest

from tests.support.helpers import cli, edit_json, picture, tree, write_campaign
from vqax_tools.build import WouldLoseWork, build
from vqax_tools.errors import Conflict
from vqax_tools.io.masks import encode_mask
from vqax_tools.release.check import check
from vqax_tools.release.contributions import Contribution
from vqax_tools.release.read import Release

ROW = "30000000000"
TEXT = "VQA-X/Annotations/test_exp_anno.json"
MASK = f"VQA-X/visual/test/{ROW}.npy"
PHOTO = "VQA-X/Images/val2014/COCO_val2014_000030000000.jpg"
TEST_SPLIT = {"datasets": ["vqa-x"], "splits": ["test"]}


def edit_sentences(sources, change):
    edit_json(sources / TEXT, lambda texts: texts.update({ROW: change(texts[ROW])}))


LOSSES = {
    "a row": (
        lambda sources: edit_json(sources / TEXT, lambda texts: texts.pop(ROW)),
        {"row": 1, "explanation": 3, "description": 2, "mask": 3},
    ),
    "a sentence": (lambda sources: edit_sentences(sources, lambda texts: texts[1:]), {"explanation": 1}),
    "a sentence for another": (
        lambda sources: edit_sentences(sources, lambda texts: ["something else entirely", *texts[1:]]),
        {"explanation": 1},
    ),
    "a mask file": (lambda sources: (sources / MASK).unlink(), {"mask": 3}),
    "one annotator's mask": (lambda sources: np.save(sources / MASK, np.load(sources / MASK)[:2]), {"mask": 1}),
    "masks for others": (lambda sources: np.save(sources / MASK, np.ones((3, 224, 256))), {"mask": 3}),
    "a photo for another": (lambda sources: (sources / PHOTO).write_bytes(picture((256, 224))), {"photo": 1}),
    "the captions": (
        lambda sources: (sources / "VQA-X/Annotations/captions_val2014.json").unlink(),
        {"description": 30},
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_loss_is_counted_and_needs_replace(sources, out, name):
    take_away, expected = LOSSES[name]
    before = tree(out)
    take_away(sources)
    with pytest.raises(WouldLoseWork) as raised:
        build(out, sources=[sources], **TEST_SPLIT)
    assert [(losses.part_name, +losses.counts) for losses in raised.value.losses] == [("vqa-x/test", expected)]
    assert tree(out) == before

    report = build(out, sources=[sources], replace=True, **TEST_SPLIT)
    assert report.notes[0].startswith("Replaced, and lost vqa-x/test")
    assert tree(out) != before


def test_command_counts_the_masks_and_both_remedies_work(sources, out, small_release):
    masks = small_release.part("vqa-x", "test").counts.masks
    shutil.rmtree(sources / "VQA-X/visual")
    command = ["build", "--split", "test", "--sources", sources, "--out", out]
    assert f"vqa-x/test: {masks} masks" in cli(*command, code=1).stderr
    cli(*command, "--sources", out)
    assert Release(out).digest == small_release.digest
    cli(*command, "--replace")
    assert Release(out).part("vqa-x", "test").counts.masks == 0


def test_linking_an_embedded_release_in_place_would_lose_its_photos(out):
    with pytest.raises(WouldLoseWork, match="vqa-x/test: 5 photos"):
        build(out, sources=[out], images="link")


def test_skipping_invalid_rows_does_not_drop_them_from_the_release(sources, out):
    (sources / PHOTO).unlink()
    with pytest.raises(WouldLoseWork, match="3 rows"):
        build(out, sources=[sources], skip_invalid=True, **TEST_SPLIT)


def test_mended_typos_and_added_work_are_no_loss(sources, out, small_release):
    edit_sentences(sources, lambda texts: ["and a new one", texts[2].upper(), texts[0] + "!", texts[1]])
    np.save(sources / MASK, np.load(sources / MASK)[::-1, ::2, ::2])
    assert build(out, sources=[sources], **TEST_SPLIT).digest != small_release.digest


def test_damaged_release_can_be_rebuilt_but_not_shrunk(sources, out):
    (out / "vqa-x/test-pointing-00000.parquet").write_bytes(b"rot")
    (sources / MASK).rename(sources / "aside")
    with pytest.raises(WouldLoseWork, match="3 masks"):
        build(out, sources=[sources])
    (sources / "aside").rename(sources / MASK)
    assert check(build(out, sources=[sources]).out).ok


@pytest.fixture
def copies_of_a_campaign(small_release, tmp_path):
    """One person's work on one row, and later on twenty."""
    mask = encode_mask(np.full((224, 256), 255, np.uint8))
    ids = [row.id for row in small_release.rows("vqa-x", "train")][:20]
    work = [Contribution(key, "train", explanations={"a": f"it is number {key}"}, masks={"a": mask}) for key in ids]
    return write_campaign(tmp_path / "older", "vqa-x", work[0]), write_campaign(tmp_path / "newer", "vqa-x", *work)


def test_older_copy_of_a_campaign_loses_work(small_sources, out, copies_of_a_campaign):
    older, newer = copies_of_a_campaign
    digest = build(out, sources=[small_sources, newer]).digest
    with pytest.raises(WouldLoseWork, match="vqa-x/train: 19 explanations, 19 masks"):
        build(out, sources=[small_sources, older])
    assert build(out, sources=[small_sources, older, newer]).digest == digest


def test_withdrawn_work_may_leave_but_two_versions_of_a_campaign_conflict(out, copies_of_a_campaign, small_release):
    older, _ = copies_of_a_campaign
    build(out, sources=[out, older])
    withdrawing = write_campaign(out.parent / "third", "vqa-x", Contribution("10000000000", "train", withdrawn=["a"]))
    with pytest.raises(Conflict, match="different versions of one campaign"):
        build(out, sources=[out, older, withdrawing])
    assert build(out, sources=[out, withdrawing]).digest == small_release.digest
