"""Builds from generated sources, sound and broken."""

import io
import json
import os
import resource
import shutil
import time

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from tests.support.helpers import LFS_POINTER, all_rows, cli, cli_json, edit_json, picture, tree, write_json
from vqax_tools.build import InvalidRows, build
from vqax_tools.datasets.vqa import VQA
from vqax_tools.errors import VqaxError
from vqax_tools.io import atomic as files
from vqax_tools.io.decoding import printable
from vqax_tools.io.masks import decode_mask
from vqax_tools.release import shards
from vqax_tools.release.check import check
from vqax_tools.release.read import Release

ROW = "30000000000"
PHOTO = "VQA-X/Images/val2014/COCO_val2014_000030000000.jpg"
MASK = f"VQA-X/visual/test/{ROW}.npy"
TEXT = "VQA-X/Annotations/test_exp_anno.json"
TRAIN_QUESTIONS = "VQA-X/Questions/v2_OpenEnded_mscoco_train2014_questions.json"


def test_sample_has_everything_and_says_that_it_is_generated(tmp_path, load):
    cli("build", "--sample", "--split", "test", cwd=tmp_path)
    release = Release(tmp_path / "sample-release")
    assert release.manifest.generated
    assert "This data is generated" in (release.path / "README.md").read_text()
    for dataset in ("vqa-x", "act-x"):
        pointing = load(release.path, f"{dataset}-pointing", split="test")
        assert 0 < len(pointing) < len(load(release.path, dataset, split="test"))
        assert [mask.size for mask in pointing[0]["masks"]] == [pointing[0]["image"].size] * 3
        assert {len(texts) for texts in load(release.path, dataset, split="test")["descriptions"]} == {2}
    assert cli_json("check", release.path) == {"ok": True, "digest": release.digest, "rows": 230, "findings": []}


def cut(path):
    path.write_bytes(path.read_bytes()[:-300])


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


FAULTS = {
    "question is missing": lambda s: edit_json(s / TEXT, lambda texts: texts.update({"7": ["it is lost"]})),
    "wrong shape: Expected": lambda s: edit_json(s / TEXT, lambda texts: texts.update({ROW: [None]})),
    "no explanation": lambda s: edit_json(s / TEXT, lambda texts: texts.update({ROW: []})),
    "longer than the limit": lambda s: edit_json(s / TEXT, lambda texts: texts.update({ROW: ["a " * 9000]})),
    "surrogate": lambda s: edit_json(s / TEXT, lambda texts: texts.update({ROW: ["half \ud83d"]})),
    "jpg is missing": lambda s: (s / PHOTO).unlink(),
    "photo is cut off": lambda s: cut(s / PHOTO),
    "not a readable image": lambda s: (s / PHOTO).write_text("<html>404</html>"),
    "limit of 32 annotators": lambda s: np.save(s / MASK, np.ones((33, 224, 256), bool)),
    "limit of 200 characters": lambda s: edit_json(s / TEXT, lambda texts: texts.update({"7" * 201: ["it is long"]})),
    "unprintable characters": lambda s: edit_json(s / TEXT, lambda texts: texts.update({"7\ud83d": ["it is half"]})),
    "photo is a Git LFS pointer": lambda s: (s / PHOTO).write_bytes(LFS_POINTER),
    "mask is a Git LFS pointer": lambda s: (s / MASK).write_bytes(LFS_POINTER),
    "limit of 256 MiB": lambda s: os.truncate(s / PHOTO, 2 << 30),
    "limit of 2 GiB": lambda s: os.truncate(s / MASK, 2 << 30),
    "not RGB": lambda s: np.save(s / MASK, np.ones((224, 256, 3))),
    "its image has 224 rows": lambda s: np.save(s / MASK, np.ones((3, 256, 224))),
    "pickled": lambda s: np.save(s / MASK, np.array([{}])),
    "negative": lambda s: np.save(s / MASK, np.full((3, 224, 256), np.nan)),
    "mask is cut off": lambda s: (s / MASK).write_bytes(npy(np.ones((3, 224, 256)))[:-9]),
    "limit of 1 GiB": lambda s: (s / MASK).write_bytes(
        npy(np.ones((3, 1, 1))).replace(b"1, 1), }        ", b"99999, 99999), }")
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_bad_rows_stop_the_build_or_are_listed(sources, out, cause):
    before = tree(out)
    FAULTS[cause](sources)
    with pytest.raises(InvalidRows, match=f"(?s)rows? cannot be built.*{cause}.*--skip-invalid") as raised:
        build(out, sources=[sources], splits=["test"])
    assert tree(out) == before

    build(out, sources=[sources], splits=["test"], skip_invalid=True, replace=True)
    part = Release(out).part("vqa-x", "test")
    assert [entry.id for entry in part.rejected] == [printable(entry.id) for entry in raised.value.rejected]
    assert part.counts.rows + len(part.rejected) == len(json.loads((sources / TEXT).read_text()))
    assert str(sources) not in (out / "manifest.json").read_text()


@pytest.mark.parametrize(
    "name", [TEXT, "VQA-X/Annotations/captions_val2014.json", "ACT-X/mpii_human_pose_v1_u12_1.mat"]
)
def test_truncated_file_is_named(sources, out, name):
    cut(sources / name)
    assert f"{name} is cut off" in cli("build", "--sources", sources, "--out", out, "--skip-invalid", code=1).stderr


@pytest.mark.parametrize("name", [TEXT, "VQA-X/Annotations/captions_val2014.json", "ACT-X/descriptions.csv", "a.zip"])
def test_git_lfs_pointer_is_named_as_one(sources, out, name):
    (sources / name).write_bytes(LFS_POINTER)
    with pytest.raises(VqaxError, match=f"{name} is a Git LFS pointer"):
        build(out, sources=[sources])


def test_lone_surrogate_in_any_field_is_a_bad_row(tmp_path):
    record = {"question": "Why?", "answers": ["a", "a"], "image_id": 1, "image_name": "1.jpg", "explanation": "it is"}
    for change in ({"answers": ["a", "a", "\ud83d"]}, {"image_name": "\ud83d.jpg"}, {"image_id": "\ud83d"}):
        source = write_json(tmp_path / "vqaX_test.json", {"1": record | change, "2": record})
        report = build(tmp_path / "release", sources=[source], images="link", skip_invalid=True)
        assert [entry.id for entry in report.parts[0].rejected] == ["1"]


@pytest.mark.slow
def test_folder_names_that_are_not_utf8(small_sources, small_release, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    shutil.copytree(small_sources, folder / "sources")
    (folder / "sources" / os.fsdecode(b"notes-\xe9.txt")).touch()
    for is_unchanged in (False, True):
        time.sleep(0.05)
        report = cli_json("build", "--sources", folder / "sources", "--out", folder / "release")
        assert (report["digest"], report["unchanged"]) == (small_release.digest, is_unchanged)
    cli("check", folder / "release")
    cli("export", folder / "release", "--format", "csv", "--out", folder / "csv", "--json")


def test_test_images_in_train_fail_the_command(sources, out):
    edit_json(sources / TRAIN_QUESTIONS, lambda file: file["questions"][0].update(image_id=30000000))
    arguments = ["build", "--sources", sources, "--out", out, "--replace"]
    for _ in range(2):  # the second build is skipped as unchanged
        time.sleep(0.05)
        assert "error: vqa-x: 1 image is in both train and test" in cli(*arguments, code=1).stdout


@pytest.mark.parametrize("is_re_encoded", [False, True])
def test_picture_that_the_upstream_collection_holds_twice_is_only_a_warning(sources, tmp_path, is_re_encoded):
    twin = sources / "VQA-X/Images/train2014/COCO_train2014_000010000000.jpg"
    if is_re_encoded:
        Image.open(sources / PHOTO).save(twin, quality=75)
    else:
        shutil.copyfile(sources / PHOTO, twin)
    assert build(tmp_path / "release", sources=[sources]).ok
    report = check(tmp_path / "release")
    assert report.ok
    assert [(finding.code, finding.ids) for finding in report.findings] == [("leaked-content", ["30000000"])]


def test_masks_of_activities_may_be_named_by_their_frame(sources, small_release, tmp_path):
    text = sources / "ACT-X/textual/exp_test_split.json"
    write_json(text, {f"{key}_1": record for key, record in json.loads(text.read_text()).items()})
    report = build(tmp_path / "release", datasets=["act-x"], splits=["test"], sources=[sources / "ACT-X"])
    assert report.parts[0].counts.masks == small_release.part("act-x", "test").counts.masks > 0


def test_repeated_key_is_not_dropped(sources, out):
    (sources / TEXT).write_text(f'{{"{ROW}": ["one"], "{ROW}": ["two"]}}')
    with pytest.raises(VqaxError, match=f"1 repeated key: {ROW}"):
        build(out, sources=[sources])


def test_mask_at_another_scale_is_scaled_and_reported(sources, out):
    (planes := np.zeros((3, 112, 128), bool))[:, :56] = True
    (sources / MASK).unlink(missing_ok=True)
    np.savez_compressed((sources / MASK).with_suffix(".npz"), planes)
    report = build(out, sources=[sources], replace=True)
    mask = decode_mask(next(Release(out).rows("vqa-x", "test", ["masks"], pointing=True)).masks[0])
    assert (mask.shape, mask[:112].min(), mask[112:].max()) == ((224, 256), 255, 0)
    assert [(finding.code, finding.ids) for finding in report.findings] == [("scaled-mask", [ROW])]


@pytest.mark.parametrize(
    "photo",
    [
        picture((256, 224), "L"),
        picture((256, 224), "CMYK"),
        picture((256, 224), kind="PNG"),
        picture((224, 256), orientation=6),
        picture((256, 224)) + b"trailer",
    ],
    ids=["grey", "cmyk", "png", "rotated", "trailing bytes"],
)
def test_unusual_photos_keep_their_bytes_and_fit_their_masks(sources, out, load, photo):
    (sources / PHOTO).write_bytes(photo)
    build(out, sources=[sources], splits=["test"], replace=True)
    assert next(row.image for row in all_rows(Release(out))["vqa-x", "test"] if row.id == ROW) == photo
    assert next(row["image"].size for row in load(out, "vqa-x", split="test") if row["id"] == ROW) == (256, 224)
    assert check(out).ok


def test_building_one_split_keeps_other_splits_and_own_files(sources, out):
    (out / "vqa-x/notes.txt").write_text("mine")
    before = tree(out)
    edit_json(sources / TEXT, lambda texts: texts.update({ROW: [*texts[ROW], "it is new"]}))
    build(out, sources=[sources], datasets=["vqa-x"], splits=["test"])
    changed = {name for name, content in tree(out).items() if before[name] != content}
    assert tree(out).keys() == before.keys()
    assert {name[:10] for name in changed if "/" in name} == {"vqa-x/test"}
    assert check(out).ok


def test_one_more_row_leaves_distant_shards_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(shards, "MIN_SHARD_BYTES", 3000)

    def contents(name, ids):
        shards.write_part(tmp_path / name, VQA.info, "train", [shards.Row(id=str(n)) for n in ids], embedded=False)
        return set(tree(tmp_path / name).values())

    before, after = contents("before", range(1, 3000)), contents("after", range(3000))
    assert len(before) > 10
    assert len(after - before) == 1


def test_refusals_leave_the_folder_alone(sources, out, tmp_path):
    before = tree(tmp_path)
    with pytest.raises(VqaxError, match="is not a release"):
        build(sources, sample=True)
    with pytest.raises(VqaxError, match="cannot mix modes"):
        build(out, sources=[sources], splits=["test"], images="link")
    with pytest.raises(VqaxError, match="holds generated data"):
        build(out, sources=[sources / "VQA-X"])
    with pytest.raises(VqaxError, match="ACT-X has no known download"):
        build(out, datasets=["act-x"])
    with files.exclusive(out):
        assert "Another vqax-tools process" in cli("build", "--sample", "--out", out, code=1).stderr
    assert {name: data for name, data in tree(tmp_path).items() if not name.endswith(".lock")} == before


def test_full_disk_keeps_the_old_release(sources, out):
    before = tree(out)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))  # noqa: E731
    assert "free space" in cli("build", "--sources", sources, "--out", out, code=1, preexec_fn=limit).stderr
    assert tree(out) == before


def test_swap_without_atomic_exchange_recovers_from_a_crash(sources, out, monkeypatch):
    monkeypatch.setattr(files, "_exchange", lambda *folders: False)
    before = tree(out)
    out.rename(out.with_name(".release.vqax.old"))
    build(out, sources=[sources], splits=["test"])
    assert tree(out) == before


def test_another_photo_under_the_same_name_is_not_joined(small_release, sources, tmp_path):
    build(tmp_path / "linked", sources=[small_release.path], images="link")
    (sources / PHOTO).write_bytes(picture((256, 224)))
    with pytest.raises(InvalidRows, match="SHA-256 differs"):
        build(tmp_path / "joined", datasets=["vqa-x"], sources=[tmp_path / "linked", sources / "VQA-X/Images"])


def test_unchanged_rebuild_is_skipped_but_any_change_is_seen(sources, out, monkeypatch):
    time.sleep(0.05)
    first = build(out, sources=[sources])
    with monkeypatch.context() as patch:
        patch.delattr("vqax_tools.build.pipeline.discover")
        assert build(out, sources=[sources]) == replace(first, unchanged=True)
    (out / "vqa-x/train-00000.parquet").write_bytes(b"damaged")
    assert check(build(out, sources=[sources]).out).ok

    times = (sources / TEXT).stat()
    (sources / TEXT).write_bytes((sources / TEXT).read_bytes().replace(b" is ", b" IS "))
    os.utime(sources / TEXT, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert build(out, sources=[sources]).digest != first.digest


def test_look_alike_files_are_not_taken_for_sources(sources, small_release, tmp_path):
    for name in ("dataset_description.json", "captions_val2014_results.json"):
        (sources / name).write_text("[1]")
    (sources / "000030000000.png").write_bytes(picture(kind="PNG"))
    np.save(sources / f"ACT-X/visual/test/{ROW}.npy", np.ones((3, 224, 256)))
    assert build(tmp_path / "out", sources=[sources]).digest == small_release.digest


def test_generated_and_real_sources_do_not_mix(sources, small_release, tmp_path):
    with pytest.raises(VqaxError, match="cannot join real data"):
        build(tmp_path / "out", sources=[small_release.path, sources / "VQA-X"])
