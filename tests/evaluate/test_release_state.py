"""Scores are those of the one release that their signature names, and say when it is flawed."""

import shutil

import pytest

from tests.evaluate.own_releases import own_release, own_row
from tests.support.helpers import rewrite
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import command
from vqax_tools.evaluate.report import render_reports

PERFECT = [{"id": "1", "answer": "pan", "explanation": "it has a long handle"}]


@pytest.fixture
def copy(small_release, tmp_path):
    return shutil.copytree(small_release.path, tmp_path / "release")


def test_leakage_is_reported(score_as_named, tmp_path):
    splits = {"train": [own_row("0", image_id="42")], "test": [own_row("1", image_id="42")]}
    report = score_as_named(PERFECT, own_release(tmp_path / "leaky", splits))
    warning = (
        "The release fails `vqax-tools check`, so scores may mislead: kitchen-x: 1 image is in both train and test."
    )
    assert report.notes[0] == warning
    assert warning in render_reports([report])


def test_a_mere_warning_is_not_reported(score_as_named, tmp_path):
    splits = {"val": [own_row("0", image_id="42")], "test": [own_row("1", image_id="42")]}
    release = own_release(tmp_path / "release", splits)
    assert [finding.severity for finding in release.manifest.findings] == ["warning"]
    assert "vqax-tools check" not in " ".join(score_as_named(PERFECT, release).notes)


@pytest.mark.parametrize("split", ["test", "train"])
@pytest.mark.parametrize("damage", ["edited", "swapped", "deleted"])
def test_a_shard_that_is_not_the_manifests_is_refused(records, score_as_named, small_release, copy, split, damage):
    shard = copy / small_release.part("vqa-x", split).shards[0].path
    if damage == "edited":  # it keeps its size, and is still valid Parquet
        shard.write_bytes(shard.read_bytes().replace(b"parquet-cpp-arrow", b"parquet-cpp-ARROW"))
    elif damage == "swapped":
        shutil.copyfile(copy / small_release.part("vqa-x", "val").shards[0].path, shard)
    else:
        shard.unlink()
    with pytest.raises(VqaxError, match=f"is damaged: vqa-x/{shard.name}"):
        score_as_named(records, copy)


def test_a_rebuild_during_scoring_changes_nothing(records, score_as_named, small_release, copy, tmp_path, monkeypatch):
    def reword(parts):
        for row in parts["vqa-x", "test"] + parts["vqa-x", "train"]:
            row.explanations = [records[0]["explanation"]] * len(row.explanations)

    expected = score_as_named(records, copy)
    rewrite(small_release, tmp_path / "rebuilt", reword)
    open_release = command.open_release

    def open_then_replace(path):
        release = open_release(path)
        shutil.rmtree(copy)
        (tmp_path / "rebuilt").rename(copy)
        return release

    with monkeypatch.context() as patch:
        patch.setattr(command, "open_release", open_then_replace)
        assert score_as_named(records, copy) == expected
    afterwards = score_as_named(records, copy)
    assert afterwards.cider != expected.cider
    assert afterwards.signature != expected.signature


def test_scoring_does_not_read_photos(records, score_as_named, copy):
    for shard in copy.glob("vqa-x/*.parquet"):
        content = shard.read_bytes()
        assert b"JFIF" in content
        shard.write_bytes(content.replace(b"JFIF", b"XXXX"))  # reading them would fail their checksum
    assert score_as_named(records, copy) == score_as_named(records)
