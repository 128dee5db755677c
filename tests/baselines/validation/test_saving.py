"""Where the verdict goes. The stored release is too small to train on, so these are fast."""

import errno
import json
import shutil

import pytest
from typer.testing import CliRunner

from tests.baselines.support import STORED
from tests.support.helpers import rewrite, tree
from vqax_baselines.validation import can_save, command, saving, validate
from vqax_tools.cli import app
from vqax_tools.errors import VqaxError
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation

pytestmark = pytest.mark.slow
BACKBONE = str(STORED / "backbone")


@pytest.fixture
def folder(tmp_path):
    """A release of format version 1, with its reports."""
    return shutil.copytree(STORED / "release", tmp_path / "release")


def meanwhile(monkeypatch, action):
    """Do `action` once validation has begun."""
    check = command.check

    def check_then_act(release):
        result = check(release)
        monkeypatch.setattr(command, "check", check)
        action()
        return result

    monkeypatch.setattr(command, "check", check_then_act)


def test_our_own_reports_are_replaced_whichever_version_wrote_them(folder):
    stored = (folder / "validation.json").read_text()
    assert validate(folder, backbone=BACKBONE).not_saved is None
    assert (folder / "validation.json").read_text() == stored.replace("1 images are", "1 image is")
    assert "1 image is too few" in (folder / "validation.md").read_text()
    validate(folder, backbone=BACKBONE, seed=7)
    assert current_validation(Release(folder)).seed == 7


@pytest.mark.parametrize("name", [".", "validation.json", "validation.md"])
def test_a_read_only_release_is_refused_first_unless_nothing_is_saved(folder, monkeypatch, name):
    (folder / name).chmod(0o555)
    before = tree(folder)
    with monkeypatch.context() as patch:
        patch.delattr(command, "check")
        with pytest.raises(VqaxError, match=r"read-only.*--no-save"):
            validate(folder, backbone=BACKBONE)
    assert not can_save(Release(folder))
    done = CliRunner().invoke(app, ["validate", str(folder), "--backbone", BACKBONE, "--no-save"])
    assert done.exit_code == 3
    assert "inconclusive" in done.stdout
    assert tree(folder) == before
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    ("name", "text"), [("validation.md", "# How we validated\n"), ("validation.json", '[{"id": 1}]')]
)
def test_a_persons_file_is_left_alone(folder, name, text):
    (folder / name).write_text(text)
    before = tree(folder)
    with pytest.raises(VqaxError, match=f"{name} is not as `validate` wrote it"):
        validate(folder, backbone=BACKBONE)
    assert tree(folder) == before
    assert (current_validation(Release(folder)) is None) == (name == "validation.json")


@pytest.mark.parametrize("is_stamped", [False, True])
def test_a_persons_remark_in_our_report_is_left_alone(folder, is_stamped):
    if is_stamped:
        validate(folder, backbone=BACKBONE)
    report = folder / "validation.md"
    report.write_text(report.read_text().replace("## act-x", "Ask Kim about these.\n\n## act-x"))
    with pytest.raises(VqaxError, match="left alone"):
        validate(folder, backbone=BACKBONE)


def test_a_file_saved_meanwhile_is_left_alone(folder, monkeypatch):
    meanwhile(monkeypatch, lambda: (folder / "validation.md").write_text("mine"))
    assert "left alone" in validate(folder, backbone=BACKBONE).not_saved
    assert (folder / "validation.md").read_text() == "mine"


def test_the_verdict_is_printed_when_the_disk_is_full(folder, monkeypatch):
    def full_disk(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(saving, "write_file", full_disk)
    done = CliRunner().invoke(app, ["validate", str(folder), "--backbone", BACKBONE, "--json"])
    assert done.exit_code == 1
    assert json.loads(done.stdout)["verdict"] == "inconclusive"
    assert "was not saved" in done.stderr
    assert "No space left" in done.stderr


def test_a_report_is_not_saved_over_a_newer_versions(folder, tmp_path, monkeypatch):
    old = Release(folder)
    new = rewrite(old, tmp_path / "new", lambda parts: parts["vqa-x", "train"].pop())
    validate(new, backbone=BACKBONE)
    new_files = tree(new.path)

    def rebuild():
        folder.rename(tmp_path / "retired")
        new.path.rename(folder)

    meanwhile(monkeypatch, rebuild)
    report = validate(old, backbone=BACKBONE)
    assert report.digest == old.digest
    assert "was rebuilt" in report.not_saved
    assert tree(folder) == new_files


def test_a_rebuild_with_the_same_rows_keeps_the_report(folder, monkeypatch):
    manifest = folder / "manifest.json"
    meanwhile(monkeypatch, lambda: manifest.write_text(manifest.read_text() + "\n"))
    assert validate(folder, backbone=BACKBONE, seed=7).not_saved is None
    assert current_validation(Release(folder)).seed == 7
