"""`validate` can pass, can fail for the right reason, and can decline to say. benchmarks/validation.py does more."""

import shutil

import pytest

from tests.support.faults import FAULTS, PHOTO, planted, shuffle
from tests.support.helpers import cli, cli_json
from vqax_baselines.validation import validate
from vqax_tools.build import build
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

pytestmark = [pytest.mark.slow, pytest.mark.downloads_model, pytest.mark.xdist_group("validation")]
SHORT = {"explain_steps": 120}


@pytest.fixture(scope="module")
def activities(tmp_path_factory):
    release = Release(build(tmp_path_factory.mktemp("activities") / "release", sample=True, datasets=["act-x"]).out)
    validate(release, changes=SHORT)
    return release


def test_clean_sample_passes(activities):
    report = current_validation(activities)
    assert [control.verdict for control in report.datasets[0].controls] == ["pass"] * 3
    assert (report.verdict, report.digest) == ("pass", activities.digest)
    assert "| image | pass |" in " ".join((activities.path / "validation.md").read_text().split())


@pytest.mark.parametrize("cause", FAULTS)
def test_planted_fault_is_named(activities, tmp_path, cause):
    release, _ = planted(activities, tmp_path, FAULTS[cause])
    report = validate(release, previous=activities.path, changes=SHORT)
    assert (report.verdict, report.causes) == ("fail", [cause])
    assert report.regressions[0] == "the verdict went from pass to fail"


def test_one_broken_split_fails_and_its_rows_top_the_suspects(activities, tmp_path):
    release, touched = planted(activities, tmp_path, shuffle(PHOTO, only=lambda split, row: split == "val"))
    (result,) = validate(release, changes=SHORT).datasets
    assert result.causes == ["photos"]
    assert result.controls[0].note.endswith("not in val")
    assert sum(("act-x", suspect.id) in touched for suspect in result.suspects[:20]) >= 17


def test_real_photos_pass_and_shuffled_ones_fail(photo_release, tmp_path):
    clean = cli_json("validate", shutil.copytree(photo_release.path, tmp_path / "clean"))
    assert clean["verdict"] == "pass"
    assert [control["verdict"] for control in clean["datasets"][0]["controls"]] == ["pass", "pass", "untested"]
    shuffled, _ = planted(photo_release, tmp_path / "shuffled", FAULTS["photos"])
    assert "fail (photos do not belong to their rows)" in cli("validate", shuffled.path, code=1).stdout


def test_too_little_data_is_inconclusive(small_sources, tiny_backbone, tmp_path):
    release = build(tmp_path / "release", splits=["test"], sources=[small_sources]).out
    options = ["--backbone", tiny_backbone, "--set", "explain_steps=5"]
    assert cli_json("validate", release, *options, code=3)["verdict"] == "inconclusive"
    assert tiny_backbone not in (tmp_path / "release/validation.json").read_text()
