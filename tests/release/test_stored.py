"""What users stored with each format version opens whole. tests/stored holds generated samples; never remake them."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.helpers import all_rows, edit_json
from tests.support.own_dataset import Kitchen, noise_photo
from vqax_annotation import settings
from vqax_annotation.collect import collect
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release import contributions, manifest, validation
from vqax_tools.release.card_edits import card_edits
from vqax_tools.release.check import check
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def stored(tmp_path):
    """Version 1 of everything."""
    return shutil.copytree(STORED / "v1", tmp_path / "stored")


@pytest.fixture
def stored_2(tmp_path):
    """A release and a campaign's results. Campaigns' settings, checkpoints and reports have no version 2."""
    return shutil.copytree(STORED / "v2", tmp_path / "stored-2")


@pytest.mark.slow  # it imports torch
def test_the_current_version_of_each_format_has_a_sample():
    from vqax_baselines import checkpoint

    def stored_version(path):
        return json.loads((STORED / path).read_text())["format_version"]

    assert stored_version("v2/release/manifest.json") == manifest.FORMAT_VERSION
    assert stored_version("v2/results/campaign-results.json") == contributions.FORMAT_VERSION
    assert stored_version("v1/release/validation.json") == validation.FORMAT_VERSION
    assert settings.FORMAT_VERSION == 1
    assert checkpoint.FORMAT_VERSION == 1


@pytest.mark.slow  # `load_dataset` imports torch
def test_release(stored, tmp_path, load):
    release = Release(stored / "release")
    assert check(release).ok
    assert current_validation(release).verdict == "inconclusive"
    assert len(load(release.path, "act-x-pointing", split="test")[0]["masks"]) == 3
    assert diff(release, build(tmp_path / "again", sources=[release.path]).out).splits == []


def test_release_of_version_2(stored_2, tmp_path):
    release = Release(stored_2 / "release")
    report = check(release)
    assert report.ok
    assert [(finding.code, finding.ids) for finding in report.findings] == [("removed-photo", ["2"])]

    rows = all_rows(release)
    assert [len(row.masks) for row in rows["act-x", "test"]] == [3, 3]
    corrected, without_photo = rows["kitchen-x", "train"]
    (with_masks,) = rows["kitchen-x", "test"]
    assert corrected.explanations == ["it steams", "it glows red"]
    assert (without_photo.image, without_photo.explanations) == (None, ["it has a handle"])
    assert (len(with_masks.masks), with_masks.extra) == (2, {"room": "scullery"})
    assert release.info("kitchen-x").license == "cc0-1.0"
    assert [split.name for split in release.manifest.changes.splits] == ["kitchen-x/train"]

    again = Release(build(tmp_path / "again", sources=[release.path]).out)
    assert all_rows(again) == rows
    assert again.manifest.corrections == release.manifest.corrections
    assert card_edits(release) is None


@pytest.mark.slow  # `load_dataset` imports torch
def test_release_of_version_2_loads(stored_2, load):
    kitchen = load(stored_2 / "release", "kitchen-x")
    assert list(kitchen["train"]["room"]) == ["galley", "pantry"]
    assert kitchen["train"][0]["image"].size == (64, 48)
    assert kitchen["train"][1]["image"] is None
    assert len(load(stored_2 / "release", "kitchen-x-pointing", split="test")[0]["masks"]) == 2


def test_corrections_of_version_2_still_find_their_old_values(stored_2, tmp_path):
    """They know those only by fingerprints, so the way of taking these is part of the format."""
    upstream = Kitchen(tmp_path)
    upstream.write("vqax-generated.txt", "")
    upstream.write("photos/b.jpg", noise_photo(9))  # its bytes depend on Pillow, so let its name be all that tells
    build(upstream.out, sources=[stored_2 / "release", upstream.folder])
    rows = upstream.rows()
    assert rows["1"].explanations == ["it steams", "it glows red"]
    assert not rows["2"].has_photo


def test_results_of_version_2(stored_2, tmp_path):
    joined = Release(build(tmp_path / "joined", sources=[stored_2 / "release", stored_2 / "results"]).out)
    rows = {row.id: row for row in joined.rows("act-x", "test")}
    assert rows["030000001"].explanations[-1] == "a generated sentence about it"
    assert rows["030000001"].explanation_annotators == [None, None, None, "annotator-c8c7c241"]


def test_campaign(stored, tmp_path):
    before = build(tmp_path / "before", sources=[stored / "release", stored / "campaign"])
    assert collect(stored / "campaign", offline=True).rejected == {"too short": 1}
    assert build(tmp_path / "after", sources=[stored / "release", stored / "campaign"]).digest == before.digest
    assert [list(split.columns) for split in diff(stored / "release", before.out).splits] == [
        ["explanations", "explanation_annotators"]
    ]


@pytest.mark.slow
def test_checkpoint(stored, tmp_path, monkeypatch):
    from vqax_baselines.predict import predict

    monkeypatch.setenv("VQAX_FLOAT32", "1")
    predict(stored / "run", stored / "release", tmp_path / "out", backbone=str(stored / "backbone"), device="cpu")
    made, expected = (
        path.read_text().splitlines() for path in (tmp_path / "out/predictions.jsonl", stored / "predictions.jsonl")
    )
    assert list(map(json.loads, made)) == list(map(json.loads, expected))


def test_newer_campaigns_and_reports_say_so(stored, tmp_path):
    settings = stored / "campaign/campaign.toml"
    settings.write_text("new_setting = 1\n" + settings.read_text().replace("format_version = ", "format_version = 9"))
    for file in ("campaign/results/campaign-results.json", "release/validation.json"):
        edit_json(stored / file, lambda document: document.update(format_version=99, dataset=None))
    for attempt in (
        lambda: collect(stored / "campaign", offline=True),
        lambda: build(tmp_path / "out", sources=[stored / "campaign"]),
        lambda: current_validation(Release(stored / "release")),
    ):
        with pytest.raises(VqaxError, match=r"format version 9\d.*Upgrade"):
            attempt()
