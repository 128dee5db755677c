from collections import Counter

import pytest

from tests.annotation.support import item_ids, prepared
from tests.support.helpers import all_rows, write_json
from vqax_annotation.campaign import Campaign
from vqax_annotation.create import create
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError


def test_questions_are_chosen_by_seed_agreement_type_and_novelty(pools, small_sources, tmp_path):
    def chosen(name, count, **options):
        selection = Selection(pools.path, "vqa", {"train": count}, photos=[small_sources], **options)
        return set(item_ids(prepared(tmp_path / name, "explain", selection)))

    assert chosen("all", 500) == {row.id for row in all_rows(pools)["vqa", "train"][8::3]}
    first = chosen("first", 5)
    assert chosen("same", 5) == first
    assert chosen("other", 5, seed=1) != first
    assert not first & chosen("rest", 500, skip=[tmp_path / "first"])


def test_download_fetches_the_chosen_photos(pools, mirror, small_sources, tmp_path):
    campaign = prepared(tmp_path / "c", "explain", Selection(pools.path, "vqa", {"train": 1}, download=True))
    (photo,) = (campaign.path / "images").iterdir()
    assert photo.read_bytes() == next(small_sources.rglob(photo.name)).read_bytes()


def test_activities_are_balanced(small_release, tmp_path):
    activities = {row.answer for row in small_release.rows("act-x", "train")}
    selection = Selection(small_release.path, "act-x", {"train": len(activities)}, again=True)
    campaign = prepared(tmp_path / "c", "explain", selection)
    assert Counter(item.row.answer for item in campaign.items.values()) == dict.fromkeys(activities, 1)


def test_explain_takes_the_rows_that_have_an_answer_and_no_explanation(birds, tmp_path):
    report = create(tmp_path / "c", "explain", Selection(birds), launch=False)
    assert item_ids(Campaign(tmp_path / "c")) == ["a/b.jpg#1", "größer", "waiting"]
    assert report.notes == [
        "test: left out 1 row already annotated, 1 row without an answer.",
        "test: 1 row qualifies, not 100.",
        "train: left out 1 row already annotated.",
        "train: 2 rows qualify, not 100.",
    ]
    assert len(prepared(tmp_path / "again", "explain", Selection(birds, again=True)).items) == 5


def test_point_leaves_out_hidden_answers(birds, tmp_path):
    report = create(tmp_path / "c", "point", Selection(birds), launch=False)
    assert item_ids(Campaign(tmp_path / "c")) == ["explained", "waiting"]
    assert "test: left out 1 row without an answer." in report.notes
    assert "1 item has no explanation yet. An explain campaign collects those." in report.notes


def test_judge_leaves_out_rows_with_nothing_to_compare(birds, tmp_path):
    records = [{"id": row_id, "explanation": "it swims"} for row_id in ("explained", "hidden", "waiting")]
    predictions = write_json(tmp_path / "p.json", records)
    report = create(tmp_path / "c", "judge", Selection(birds, predictions=predictions), launch=False)
    assert item_ids(Campaign(tmp_path / "c")) == ["explained"]
    assert "test: left out 1 row without an answer, 1 row without a person's explanation." in report.notes


def test_rows_beyond_the_default_count_are_not_passed_over_in_silence(small_release, tmp_path):
    report = create(tmp_path / "c", "explain", Selection(small_release.path, "vqa-x", again=True), launch=False)
    assert "train: took 100 of the 120 rows that qualify. --count takes more." in report.notes


def test_options_without_effect_are_named(birds, small_release, tmp_path):
    selection = Selection(birds, counts={"train": 1}, min_agreement=3, download=True, skip=[small_release.path])
    report = create(tmp_path / "c", "explain", selection, annotators={"val": 2}, launch=False)
    notes = " ".join(report.notes)
    for option in ("--min-agreement", "--download", "--annotators val=2"):
        assert f"{option} had no effect" in notes
    assert "has no rows of birds" in notes


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("explain", {}, "holds the pools vqa and mpii"),
        ("point", {"dataset": "mpii"}, "cannot take the pool mpii. Use --dataset act-x"),
        ("point", {"dataset": "vqa-x"}, "has no val or test split of vqa-x"),
        ("explain", {"dataset": "vqa-x", "counts": {"test": 1}}, "has no vqa-x/test"),
        ("explain", {"dataset": "vqa"}, r"No item .* qualifies.* rows without a photo"),
    ],
)
def test_a_selection_that_yields_nothing_says_why(pools, tmp_path, kind, options, message):
    with pytest.raises(VqaxError, match=message):
        prepared(tmp_path / "c", kind, Selection(pools.path, **options))
