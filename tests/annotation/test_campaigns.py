"""Selection, blinding and review, with no server."""

import itertools
import json
from collections import Counter
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from tests.support.helpers import all_rows, picture, rewrite, write_export, write_json
from vqax_annotation.agreement import krippendorff_alpha
from vqax_annotation.campaign import Campaign
from vqax_annotation.client import Project
from vqax_annotation.collect import collect
from vqax_annotation.create import create
from vqax_annotation.exports import History
from vqax_annotation.selection import Selection
from vqax_annotation.tasks import blind, task_data
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.io.masks import decode_mask
from vqax_tools.release.contributions import decode_results
from vqax_tools.release.read import Release


def prepared(folder, kind, source):
    create(folder, kind, source, launch=False)
    return Campaign(folder)


def contributions(campaign):
    return decode_results((campaign.path / "results/campaign-results.json").read_bytes(), "results").contributions


@pytest.fixture
def real_items(shared, tmp_path):
    lines = [f"{path};What is the weather like?;sunny" for path in (shared / "label-studio/images").iterdir()]
    (tmp_path / "items.csv").write_text("\n".join(["Image;Question;Answer", *lines]))
    return tmp_path / "items.csv"


@pytest.mark.parametrize(
    "name", ["brush_640x480", "brush_1920x1080", "brush_eraser", "brush_exif6", "brush_two_regions"]
)
def test_real_brush_exports_give_their_masks(shared, real_items, tmp_path, name):
    campaign = prepared(tmp_path / "c", "point", real_items)
    assert collect(campaign.path, exports=[shared / f"label-studio/{name}.json"]).rejected == {}
    (work,) = contributions(campaign)
    regions = [np.asarray(Image.open(path)) > 127 for path in (shared / "label-studio/masks").glob(f"{name}_task*")]
    assert np.array_equal(decode_mask(*work.masks.values()) > 0, np.any(regions, axis=0))


@pytest.mark.parametrize(
    ("kind", "name", "accepted", "rejected"),
    [
        ("point", "brush_empty", 0, {"empty mask": 2}),
        ("point", "skipped", 0, {"skipped": 2}),
        ("explain", "textarea", 1, {"blank text": 1}),
    ],
)
def test_real_exports_give_their_rejections(shared, real_items, tmp_path, kind, name, accepted, rejected):
    report = collect(prepared(tmp_path / "c", kind, real_items).path, exports=[shared / f"label-studio/{name}.json"])
    assert (report.accepted, report.rejected) == (accepted, rejected)


def test_real_polygon_and_rotated_rectangle(shared, real_items, tmp_path):
    plain, turned = json.loads((shared / "label-studio/polygon_rectangle.json").read_text())
    pen = ImageDraw.Draw(shapes := Image.new("1", (640, 480)))
    pen.polygon([(128, 96), (320, 96), (320, 288), (128, 240)], fill=1)
    pen.rectangle((417, 192, 545, 383), fill=1)
    ImageDraw.Draw(box := Image.new("1", (640, 480))).rectangle((290, 125, 417, 268), fill=1)
    for task, expected in ((plain, shapes), (turned, box.rotate(-23.217, center=(290.1, 124.7)))):
        campaign = prepared(tmp_path / str(task["id"]), "point", real_items)
        collect(campaign.path, exports=[write_json(tmp_path / "export.json", [task])])
        mask = decode_mask(*contributions(campaign)[0].masks.values()) > 0
        assert (mask & expected).sum() / (mask | expected).sum() > 0.98


def test_every_rule_rejects_with_its_reason_and_rules_are_settings(small_release, tmp_path):
    campaign = prepared(tmp_path / "c", "explain", Selection(small_release.path, "vqa-x", {"test": 12}, again=True))
    first = next(iter(campaign.items.values())).row
    entries = [
        (0, 1, "Because  the corners are\nsharp", {}),
        (0, 1, "the corners are very sharp", {}),
        (0, 2, f"{first.question} It is {first.answer}.", {}),
        (0, 3, "=SUM(A1)", {}),
        (0, 4, "someone changed this text", {"updated_by": 9}),
        (0, 5, "word " * 200, {}),
        (0, 6, "角がとても尖っているから", {}),
        *((n, 7, "I can see it clearly.", {}) for n in range(12)),
    ]
    report = collect(campaign.path, exports=[write_export(campaign, tmp_path / "export.json", entries)])
    once = [
        "repeat by the same person",
        "repeats the question or answer",
        "too short",
        "edited by someone else",
        "too long",
    ]
    assert report.rejected == dict.fromkeys(once, 1) | {"pasted across items": 12}
    assert set(contributions(campaign)[0].explanations.values()) == {
        "the corners are sharp",
        "角がとても尖っているから",
    }
    assert '"\'=SUM(A1)"' in (campaign.path / "results/rejected.csv").read_text()

    settings = campaign.path / "campaign.toml"
    settings.write_text("\ufeff" + settings.read_text().replace("min_words = 3", "Min_Words = 2"), newline="\r\n")
    assert collect(campaign.path, offline=True).accepted == 3
    settings.write_text(settings.read_text().replace("Min_Words", "min_wrods"))
    with pytest.raises(VqaxError, match=r"campaign\.toml: .*unknown field `min_wrods`"):
        collect(campaign.path, offline=True)


def test_absurd_masks_are_rejected_and_good_ones_extend_a_release(small_release, tmp_path):
    campaign = prepared(tmp_path / "c", "point", Selection(small_release.path, "act-x", {"train": 1}))
    values = [
        {"x": 0, "y": 0, "width": 100, "height": 100},
        {"rle": [255, 255, 255, 255, 57, 27]},
        {"points": [[0, 0], [1e12, 5], [5, 1e12]]},
        {"rle": "no"},
        {"x": 0, "y": 0, "width": 50, "height": 50},
        {"x": 0, "y": 0, "width": 25, "height": 50},
    ]
    report = collect(
        campaign.path,
        exports=[write_export(campaign, tmp_path / "e.json", [(0, n, v, {}) for n, v in enumerate(values)])],
    )
    assert report.rejected == {"whole-image mask": 1, "mask does not fit the image": 2, "unreadable result": 1}
    assert report.agreement["iou"] == pytest.approx(0.5)
    second = build(tmp_path / "second", sources=[small_release.path, campaign.path])
    (row,) = Release(second.out).rows("act-x", "train", pointing=True)
    assert [name[:10] for name in row.mask_annotators] == ["annotator-"] * 2
    assert build(tmp_path / "third", sources=[second.out, campaign.path]).digest == second.digest


@pytest.fixture
def judging(small_release, tmp_path):
    rows = list(small_release.rows("vqa-x", "train"))
    records = [
        {"id": r.id, "answer": r.answer if n else "wrong", "explanation": "it 's MODEL made ."}
        for n, r in enumerate(rows)
    ]
    selection = Selection(
        small_release.path, "vqa-x", {"train": 250}, predictions=write_json(tmp_path / "p.json", records)
    )
    return lambda name: prepared(tmp_path / name, "judge", selection)


def test_nothing_sent_to_the_server_tells_the_sides_apart(judging):
    def sent(campaign):
        return {item.row.id: task_data(campaign, token, item, "/") for token, item in campaign.items.items()}

    one, twin = sent(judging("one")), sent(judging("twin"))
    assert len(one) == 119  # the wrong answer would have given its explanation away
    assert 35 < sum(task["a"] == "it's model made" for task in one.values()) < 84
    assert 35 < sum(one[key]["a"] == twin[key]["a"] for key in one) < 84  # the seed does not tell either
    assert list(one) not in (list(twin), sorted(one))
    for row_id, task in one.items():
        assert row_id[:8] not in json.dumps(task)
        assert list(task) == ["image", "question", "answer", "lead", "a", "b", "item"]
        assert [blind(task[side]) for side in "ab"] == [task["a"], task["b"]]


def test_real_choices_are_read_by_side(shared, judging, tmp_path):
    campaign = judging("c")
    (task,), (token, item) = (
        json.loads((shared / "label-studio/choices_three_annotators.json").read_text()),
        next(iter(campaign.items.items())),
    )
    task["data"] = task_data(campaign, token, item, "/")
    found = collect(campaign.path, exports=[write_json(tmp_path / "e.json", [task])]).judgement
    assert (found.items, found.equal_or_better, found.interval) == (1, 100, pytest.approx((20.65, 100), abs=0.01))
    task["data"]["a"], task["data"]["b"] = task["data"]["b"], task["data"]["a"]
    assert collect(campaign.path, exports=[write_json(tmp_path / "e.json", [task])]).rejected == {
        "the task was changed": 3
    }


@given(st.lists(st.lists(st.integers(-1, 1), min_size=2, max_size=4), min_size=1, max_size=8))
def test_alpha_equals_its_definition(units):
    ratings = [rating for unit in units for rating in unit]

    def distance(a, b):
        return (sum(min(a, b) <= r <= max(a, b) for r in ratings) - (ratings.count(a) + ratings.count(b)) / 2) ** 2

    within = sum(distance(*pair) / (len(unit) - 1) for unit in units for pair in itertools.permutations(unit, 2))
    overall = sum(distance(*pair) for pair in itertools.permutations(ratings, 2)) / (len(ratings) - 1)
    assert krippendorff_alpha(units) == (pytest.approx(1 - within / overall) if overall else None)


@pytest.fixture
def pools(small_sources, tmp_path):
    def plant(parts):
        del parts["vqa-x", "train"][6:], parts["act-x", "train"][1:], parts["act-x", "test"][1:], parts["act-x", "val"]
        for row in parts["vqa", "train"][6::3]:
            row.question_type = "how many"
        for row in parts["vqa", "train"][7::3]:
            row.answers = [row.answer] * 6 + ["other"] * 4

    whole = build(
        tmp_path / "whole", datasets=["vqa-x", "act-x", "vqa", "mpii"], sources=[small_sources], images="link"
    )
    return rewrite(Release(whole.out), tmp_path / "pools", plant)


def test_questions_are_chosen_by_seed_agreement_type_and_novelty(pools, small_sources, tmp_path):
    def chosen(name, count, **options):
        selection = Selection(pools.path, "vqa", {"train": count}, photos=[small_sources], **options)
        return {item.row.id for item in prepared(tmp_path / name, "explain", selection).items.values()}

    assert chosen("all", 500) == {row.id for row in all_rows(pools)["vqa", "train"][8::3]}
    assert (first := chosen("a", 5)) == chosen("b", 5) != chosen("c", 5, seed=1)
    assert not first & chosen("d", 500, skip=[tmp_path / "a"])


def test_activities_are_balanced_and_videos_stay_in_one_split(pools, small_sources, tmp_path):
    selection = Selection(pools.path, "mpii", {"train": 99, "test": 10}, photos=[small_sources])
    placed = [(item.split, item.row) for item in prepared(tmp_path / "c", "explain", selection).items.values()]
    assert set(Counter(row.answer for split, row in placed if split == "test").values()) <= {1, 2, 3}
    placed += [(split, row) for split in ("train", "test") for row in pools.rows("act-x", split)]
    videos = [{row.video_id for where, row in placed if where == split} for split in ("train", "test")]
    assert len(videos[0]) > 3
    assert not videos[0] & videos[1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("image,answer\nb.jpg,yes", "line 2: there is no image"),
        ("image,answer\nitems.csv,yes", "not a readable image"),
        ("image,answer\na.jpg,yes\na.jpg,yes", "line 3: an earlier row"),
        ("image,answer,split\na.jpg,yes,Train\na.jpg,no,Test", "line 3: this image is also in train"),
        ("image,question,answer\na.jpg,Why?,yes\na.jpg,,no", "only some rows have a question"),
    ],
)
def test_bad_item_lists_make_nothing(tmp_path, table, message):
    (tmp_path / "a.jpg").write_bytes(picture())
    (tmp_path / "items.csv").write_text(table)
    with pytest.raises(VqaxError, match=message):
        prepared(tmp_path / "c", "explain", tmp_path / "items.csv")
    assert not (tmp_path / "c").exists()


def test_campaign_never_displaces_a_release_and_rejected_work_leaves_it(small_release, tmp_path):
    campaign = prepared(tmp_path / "c", "explain", Selection(small_release.path, "act-x", {"test": 1}, again=True))
    collect(campaign.path, exports=[write_export(campaign, tmp_path / "e.json", [(0, 1, "three new words", {})])])
    second = build(tmp_path / "second", sources=[small_release.path, campaign.path])
    with pytest.raises(VqaxError, match="act-x/test: 7 rows"):
        build(second.out, sources=[campaign.path])
    settings = campaign.path / "campaign.toml"
    settings.write_text(settings.read_text().replace("min_words = 3", "min_words = 4"))
    collect(campaign.path, offline=True)
    assert (
        build(tmp_path / "third", sources=[second.out, campaign.path]).digest == small_release.digest != second.digest
    )

    newer = [Project(1, datetime(2028, 1, 1, tzinfo=UTC))]
    with pytest.raises(VqaxError, match="not the server"):
        History(campaign).catch_up(SimpleNamespace(url="the new one"), newer)


@pytest.fixture
def explaining(small_release, tmp_path):
    return prepared(tmp_path / "c", "explain", Selection(small_release.path, "vqa-x", {"train": 2}, again=True))


def test_build_refuses_a_campaign_until_all_its_saved_work_is_collected(explaining, small_release, tmp_path):
    def explanations():
        (part,) = build(tmp_path / "out", datasets=["vqa-x"], splits=["train"], sources=sources).parts
        return part.counts.explanations - small_release.part("vqa-x", "train").counts.explanations

    sources, entries = [small_release.path, explaining.path], [(n, 1, f"thing {n} is plain", {}) for n in range(2)]
    with pytest.raises(VqaxError, match="no collected explanations or masks"):
        explanations()
    collect(explaining.path, exports=write_export(explaining, tmp_path / "early.json", entries[:1]))
    assert explanations() == 1
    History(explaining).add_file(write_export(explaining, tmp_path / "late.json", entries), bool)  # as `status` does
    with pytest.raises(VqaxError, match="saved work that its results lack"):
        explanations()
    collect(explaining.path, offline=True)
    assert explanations() == 2


def test_rebuilding_from_upstream_never_drops_collected_work(explaining, small_sources, tmp_path):
    collect(explaining.path, exports=[write_export(explaining, tmp_path / "e.json", [(0, 1, "a thing is plain", {})])])
    options = {"datasets": ["vqa-x"], "splits": ["train"]}
    digest = build(out := tmp_path / "out", sources=[small_sources, explaining.path], **options).digest
    with pytest.raises(VqaxError, match="vqa-x/train: 1 explanation"):
        build(out, sources=str(small_sources), **options)
    for keeper in (out, explaining.path):
        assert build(out, sources=[small_sources, keeper], **options).digest == digest


def test_another_projects_export_is_not_saved(explaining, shared):
    with pytest.raises(VqaxError, match="no task of this campaign"):
        collect(explaining.path, exports=[shared / "label-studio/textarea.json"])
    assert not History(explaining).tasks


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("min_words = 3", "min_words = 200", "above its maximum"), ('"explain"', '"point"', "cannot change its kind")],
)
def test_settings_that_would_reject_everything_are_refused(explaining, old, new, message):
    settings = explaining.path / "campaign.toml"
    settings.write_text(settings.read_text().replace(old, new))
    with pytest.raises(VqaxError, match=message):
        collect(explaining.path, offline=True)
