"""Builds from the real files."""

import csv
import json
import shutil
import tarfile

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from tests.support.helpers import all_rows, cli, cli_json, edit_json, tree, write_json
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.io.masks import decode_mask
from vqax_tools.release.check import check
from vqax_tools.release.read import Release
from vqax_tools.release.stats import stats

pytestmark = pytest.mark.slow


def test_test_split_equals_its_source(shared, tmp_path):
    report = cli_json("build", "--split", "test", "--sources", shared / "vqax", "--images", "link", cwd=tmp_path)
    source = json.loads((shared / "vqax/Annotations/test_exp_anno.json").read_text())
    assert {row.id: row.explanations for row in Release(tmp_path / "release").rows("vqa-x", "test")} == source
    assert (report["rows"], report["parts"][0]["counts"]["explanations"]) == (1968, 5904)


def test_published_blemishes_are_findings_and_do_not_fail(text_release):
    report = check(text_release)
    by_code = {finding.code: finding for finding in report.findings}
    assert report.ok
    assert len(by_code["leaked-image"].ids) == 48
    assert by_code["damaged-text"].ids == ["186073000"]


def test_stats_match_the_published_table(text_release):
    table = {s.split: (s.images, s.questions, s.explanations) for s in stats(text_release).splits}
    assert (table["val"], table["test"]) == ((1431, 1459, 4377), (1921, 1968, 5904))
    assert "5,904" in cli("stats", text_release.path).stdout


def test_load_dataset_returns_photos_and_never_stale_text(shared, tmp_path, load):
    sources = shutil.copytree(shared / "vqax-photos", tmp_path / "sources", copy_function=shutil.copyfile)
    build(tmp_path / "release", splits=["test"], sources=[sources, shared / "coco"])
    rows = load(tmp_path / "release", "vqa-x", split="test")
    first = rows[0]
    assert len(rows) == 325
    assert first["image"].tobytes() == Image.open(sources / "Images/val2014" / first["image_file"]).tobytes()
    assert len({row["image_id"] for row in rows.remove_columns("image") if row["descriptions"]}) == 34

    edit_json(sources / "Annotations/test_exp_anno.json", lambda texts: texts.update({first["id"]: ["it changed"]}))
    build(tmp_path / "release", splits=["test"], sources=[sources, shared / "coco"], replace=True)
    assert load(tmp_path / "release", "vqa-x", split="test")[0]["explanations"] == ["it changed"]


@pytest.mark.parametrize("packing", ["zip", "gztar", "tar", "nested", "2017 names"])
def test_placement_does_not_change_a_byte(shared, photo_release, tmp_path, packing):
    moved = tmp_path / "my files"
    if packing == "2017 names":
        moved.mkdir()
        for path in (shared / "vqax-photos").rglob("*.*"):
            shutil.copyfile(path, moved / path.name.removeprefix("COCO_val2014_"))
    elif packing == "nested":
        with tarfile.open(moved := tmp_path / "outer.tgz", "w:gz", compresslevel=1) as outer:
            outer.add(shutil.make_archive(tmp_path / "inner", "zip", shared / "vqax-photos"), "a/b/inner.zip")
    else:
        moved = shutil.make_archive(moved, packing, shared / "vqax-photos")
    build(tmp_path / "release", splits=["test"], sources=[shared / "coco", moved])
    assert tree(tmp_path / "release") == tree(photo_release.path)


def test_two_different_files_for_one_role_are_both_named(shared, tmp_path):
    with pytest.raises(VqaxError, match=r"vqax/Annotations/test_exp.* and .*vqax-photos/Annotations/test_exp"):
        build(tmp_path / "release", splits=["test"], sources=[shared / "vqax", shared / "vqax-photos"])


def test_nlxgpt_builds_alone_and_yields_to_the_original(shared, text_release, tmp_path):
    original = list(text_release.rows("vqa-x", "test"))
    alone = build(tmp_path / "alone", splits=["test"], sources=[shared / "nlxgpt"], images="link")
    for row, expected in zip(Release(alone.out).rows("vqa-x", "test"), original, strict=True):
        assert (row.id, row.question, row.answer) == (expected.id, expected.question, expected.answer)
        assert row.explanations == [text.lower().replace(".", "") for text in expected.explanations]
    sources = [shared / "nlxgpt", shared / "vqax/Annotations/test_exp_anno.json"]
    both = Release(build(tmp_path / "both", splits=["test"], sources=sources, images="link").out)
    assert [row.explanations for row in both.rows("vqa-x", "test")] == [row.explanations for row in original]


def test_linked_release_gets_its_photos_back(shared, photo_release, tmp_path):
    build(tmp_path / "linked", sources=[photo_release.path], images="link")
    joined = build(tmp_path / "joined", sources=[tmp_path / "linked", shared / "vqax-photos/Images"])
    assert joined.digest == photo_release.digest


def test_vqa_pool(shared, tmp_path):
    pool = Release(build(tmp_path / "pool", datasets=["vqa"], splits=["train"], sources=[shared / "vqax"]).out)
    assert (pool.parts()[0].counts.rows, pool.parts()[0].embedded) == (60_000, False)


def write_mpii(path, frames):
    """The struct as upstream has it, with an unlabelled row and person rectangles whose fields vary."""
    none = np.empty((0, 0))
    fields = [(name, object) for name in ("image", "annorect", "frame_sec", "vididx")]
    annolist = [({"name": f["image"]}, {"x1": 1} if n % 2 else none, 7, n // 4 + 1) for n, f in enumerate(frames)]
    acts = [(f["cat_name"], f["act_name"], 1) for f in frames]
    release = {
        "annolist": np.array([*annolist, ({"name": "999999999.jpg"}, none, none, none)], fields)[None],
        "act": np.array([*acts, (none, none, -1)], [(n, object) for n in ("cat_name", "act_name", "act_id")])[:, None],
        "video_list": np.array([f"youtube{n:04d}" for n in range(len(frames))], object)[None],
    }
    savemat(path, {"RELEASE": release}, do_compression=True)


def test_actx_over_real_frames(shared, tmp_path, load):
    present = {path.name for path in (shared / "mpii/images").iterdir()}
    with (shared / "mpii/activities.csv").open() as table:
        frames = sorted((f for f in csv.DictReader(table) if f["image"] in present), key=lambda f: f["image"])[:40]
    records = {
        f"k{n:02d}": {"iid": f["image"][:-4], "ans": f["act_name"], "exp": "he is"} for n, f in enumerate(frames)
    }
    write_json(tmp_path / "in/textual/exp_test_split.json", records)
    write_mpii(tmp_path / "in/mpii_human_pose_v1_u12_1.mat", frames)
    width, height = Image.open(shared / "mpii/images" / frames[0]["image"]).size
    (planes := np.zeros((3, height, width), np.float32))[:, 10:50, 20:90] = [[[1]], [[0.5]], [[0.2]]]
    (tmp_path / "in/visual/test").mkdir(parents=True)
    np.save(tmp_path / "in/visual/test/k00.npy", planes)
    (tmp_path / "in/descriptions.csv").write_text(f"Image;Sentence\n{int(frames[0]['image'][:-4])};A man stands.\n")

    sources = [tmp_path / "in", shared / "mpii"]
    release = Release(build(tmp_path / "release", datasets=["act-x", "mpii"], sources=sources).out)
    rows = {row.id: row for row in all_rows(release)["act-x", "test"]}
    assert [rows[key].answer for key in records] == [f["act_name"] for f in frames]
    assert (rows["k05"].category, rows["k05"].video_id) == (frames[5]["cat_name"], "youtube0001")
    assert (rows["k00"].descriptions, rows["k00"].question) == (["A man stands."], None)
    assert [decode_mask(mask)[20, 30] for mask in rows["k00"].masks] == [255, 128, 51]
    assert load(release.path, "act-x-pointing", split="test")["id"] == ["k00"]
    assert release.part("mpii", "train").findings[0].ids == ["999999999"]
    assert check(release).ok

    repackaged = {"answers": "skiing", "image_id": frames[0]["image"][:-4], "image_name": frames[0]["image"]}
    write_json(tmp_path / "nlx/actX_train.json", {"k": repackaged | {"explanation": ["he has skis"]}})
    (row,) = Release(build(tmp_path / "other", sources=[tmp_path / "nlx", shared / "mpii"]).out).rows("act-x", "train")
    assert (row.answer, row.answers, row.width) == ("skiing", [], width)
