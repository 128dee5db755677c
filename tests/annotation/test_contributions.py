"""How a campaign's results join a release."""

import pytest

from tests.annotation.support import collect_work, edit_settings, prepared, results_of
from tests.support.helpers import ROOT, rewrite, write_export
from vqax_annotation.collect import collect
from vqax_annotation.labelstudio.history import History
from vqax_annotation.selection import Selection
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.contributions import decode_results
from vqax_tools.release.read import Release


def test_results_describe_their_dataset_and_keep_its_extra_columns(birds, tmp_path):
    campaign = prepared(tmp_path / "c", "explain", Selection(birds, counts={"test": 1}))
    collect_work(campaign, [(0, 1, "its forehead is white")])
    results = results_of(campaign)
    assert (results.format_version, results.dataset) == (2, "birds")
    assert results.info == Release(birds).info("birds")
    assert results.contributions[0].row.extra == {"site": "pond"}


def test_results_never_describe_a_pool(pools, small_sources, tmp_path):
    def keep_only_the_pool(parts):
        for key in parts.keys() - {("mpii", "train")}:
            del parts[key]

    release = rewrite(pools, tmp_path / "pool", keep_only_the_pool)
    campaign = prepared(tmp_path / "c", "explain", Selection(release.path, count=1, photos=[small_sources]))
    collect_work(campaign, [(0, 1, "a thing is plain")])
    assert (results_of(campaign).dataset, results_of(campaign).info) == ("act-x", None)


def test_results_of_version_1_open_without_info():
    stored = ROOT / "tests/stored/v1/campaign/results/campaign-results.json"
    results = decode_results(stored.read_bytes(), "stored")
    assert (results.dataset, results.info, len(results.contributions)) == ("act-x", None, 2)


@pytest.mark.slow
def test_campaign_never_displaces_a_release_and_rejected_work_leaves_it(small_release, tmp_path):
    campaign = prepared(tmp_path / "c", "explain", Selection(small_release.path, "act-x", {"test": 1}, again=True))
    collect_work(campaign, [(0, 1, "three new words")])
    second = build(tmp_path / "second", sources=[small_release.path, campaign.path])
    assert second.digest != small_release.digest
    with pytest.raises(VqaxError, match="act-x/test: 7 rows"):
        build(second.out, sources=[campaign.path])

    edit_settings(campaign, "min_words = 3", "min_words = 4")
    collect(campaign.path, offline=True)
    assert build(tmp_path / "third", sources=[second.out, campaign.path]).digest == small_release.digest


@pytest.mark.slow
def test_build_refuses_a_campaign_until_all_its_saved_work_is_collected(explaining, small_release, tmp_path):
    def new_explanations():
        sources = [small_release.path, explaining.path]
        (part,) = build(tmp_path / "out", datasets=["vqa-x"], splits=["train"], sources=sources).parts
        return part.counts.explanations - small_release.part("vqa-x", "train").counts.explanations

    entries = [(index, 1, f"thing {index} is plain", {}) for index in range(2)]
    with pytest.raises(VqaxError, match="no collected explanations or masks"):
        new_explanations()
    collect(explaining.path, exports=write_export(explaining, tmp_path / "early.json", entries[:1]))
    assert new_explanations() == 1

    late = write_export(explaining, tmp_path / "late.json", entries)
    History(explaining).add_file(late, is_ours=lambda task: True)  # saved and not collected, as after `status`
    with pytest.raises(VqaxError, match="saved work that its results lack"):
        new_explanations()
    collect(explaining.path, offline=True)
    assert new_explanations() == 2


@pytest.mark.slow
def test_rebuilding_from_upstream_never_drops_collected_work(explaining, small_sources, tmp_path):
    collect_work(explaining, [(0, 1, "a thing is plain")])
    out = tmp_path / "out"
    options = {"datasets": ["vqa-x"], "splits": ["train"]}
    digest = build(out, sources=[small_sources, explaining.path], **options).digest
    with pytest.raises(VqaxError, match="vqa-x/train: 1 explanation"):
        build(out, sources=str(small_sources), **options)
    for keeper in (out, explaining.path):
        assert build(out, sources=[small_sources, keeper], **options).digest == digest
