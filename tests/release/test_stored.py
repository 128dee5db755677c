"""What users stored with each format version opens whole. tests/stored holds generated samples; never remake them."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.helpers import edit_json
from vqax_annotation.collect import collect
from vqax_baselines.predict import predict
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.release.check import check
from vqax_tools.release.diff import diff
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation


@pytest.fixture(params=sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_release(stored, tmp_path, load):
    release = Release(stored / "release")
    assert check(release).ok
    assert current_validation(release).verdict == "inconclusive"
    assert len(load(release.path, "act-x-pointing", split="test")[0]["masks"]) == 3
    assert diff(release, build(tmp_path / "again", sources=[release.path]).out).splits == []


def test_campaign(stored, tmp_path):
    before = build(tmp_path / "before", sources=[stored / "release", stored / "campaign"])
    assert collect(stored / "campaign", offline=True).rejected == {"too short": 1}
    assert build(tmp_path / "after", sources=[stored / "release", stored / "campaign"]).digest == before.digest
    assert [list(split.columns) for split in diff(stored / "release", before.out).splits] == [
        ["explanations", "explanation_annotators"]
    ]


def test_checkpoint(stored, tmp_path, monkeypatch):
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
