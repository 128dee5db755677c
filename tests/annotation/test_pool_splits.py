from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.annotation.support import collect_work, prepared
from vqax_annotation.pool_splits import assign_splits, hashed_split
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.release.check import check
from vqax_tools.schema import SPLITS, Row


def frame(number, video):
    return Row(id=str(number), image_id=str(number), video_id=video)


@pytest.mark.parametrize(
    ("splits", "shares"),
    [(SPLITS, {"train": 0.7, "val": 0.1, "test": 0.2}), (["test", "val"], {"val": 1 / 3, "test": 2 / 3})],
)
def test_splits_get_their_shares(splits, shares):
    counts = Counter(hashed_split(f"image {number}", splits) for number in range(5000))
    assert {split: count / 5000 for split, count in counts.items()} == pytest.approx(shares, abs=0.02)


@given(st.lists(st.sampled_from([None, "a", "b", "c", "d"]), min_size=1))
def test_the_split_of_a_row_does_not_depend_on_the_other_rows(videos):
    rows = [frame(number, video) for number, video in enumerate(videos)]
    together = assign_splits(rows, SPLITS, {})
    for row in rows:
        assert assign_splits([row], SPLITS, {}) == {row.id: together[row.id]}
        if row.video_id:
            assert together[row.id] == together[str(videos.index(row.video_id))]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("known", ["video a", "image 1"])
def test_a_known_split_binds_the_whole_video(known, split):
    rows = [frame(1, "a"), frame(2, "a")]
    assert assign_splits(rows, SPLITS, {known: {split}}) == {"1": split, "2": split}


def test_a_video_that_is_in_two_splits_gets_no_more_rows():
    rows = [frame(1, "a"), frame(2, "a"), frame(3, "a")]
    assert assign_splits(rows, SPLITS, {"image 1": {"train"}, "image 2": {"test"}}) == {}


@pytest.mark.slow
@pytest.mark.parametrize(("pool", "dataset"), [("vqa", "vqa-x"), ("mpii", "act-x")])
def test_independent_campaigns_build_together_without_leakage(pools, small_sources, tmp_path, pool, dataset):
    all_counts = [{"train": 99}, {"test": 99}, {"val": 99, "test": 1}, {"train": 3, "val": 2, "test": 4}]
    sources = [pools.path]
    for seed, counts in enumerate(all_counts):
        selection = Selection(pools.path, pool, counts, seed=seed, min_agreement=0, photos=[small_sources])
        campaign = prepared(tmp_path / f"c{seed}", "explain", selection)
        collect_work(campaign, [(index, 1, f"thing {index} is plain") for index in range(len(campaign.items))])
        sources.append(campaign.path)

    built = build(tmp_path / "out", datasets=[dataset], sources=sources, images="link")
    rows_before = sum(part.counts.rows for part in pools.parts(dataset))
    assert sum(part.counts.rows for part in built.parts) > rows_before + 20
    findings = {finding.code for finding in check(built.out).findings}
    assert not findings & {"leaked-id", "leaked-image", "shared-video"}


def test_the_splits_of_the_release_and_of_skipped_campaigns_bind(pools, small_release, small_sources, tmp_path):
    earlier = prepared(tmp_path / "earlier", "point", Selection(small_release.path, "act-x", count=99, again=True))
    selection = Selection(pools.path, "mpii", count=99, photos=[small_sources], skip=[earlier.path])
    campaign = prepared(tmp_path / "c", "explain", selection)

    splits_of_video = defaultdict(set)
    for item in [*earlier.items.values(), *campaign.items.values()]:
        splits_of_video[item.row.video_id].add(item.split)
    for part in pools.parts("act-x"):
        for row in pools.rows("act-x", part.split):
            splits_of_video[row.video_id].add(part.split)
    assert all(len(splits) == 1 for splits in splits_of_video.values())
    assert any(item.split != hashed_split(f"video {item.row.video_id}", SPLITS) for item in campaign.items.values())
