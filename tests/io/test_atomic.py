"""Replacing a folder respects its permissions, and whoever stands in it."""

import os
import shlex
import shutil
import stat
import subprocess

import pytest

from tests.support.helpers import CLI, tree
from vqax_tools.build import build
from vqax_tools.errors import VqaxError
from vqax_tools.io import permissions
from vqax_tools.io.atomic import write_file
from vqax_tools.release.read import Release


@pytest.fixture
def folder(small_release, tmp_path):
    return shutil.copytree(small_release.path, tmp_path / "release")


def mode_and_group(path):
    return stat.S_IMODE(path.stat().st_mode), path.stat().st_gid


def test_rebuild_keeps_modes_and_groups(folder, edited, small_release):
    group = 4321 if os.geteuid() == 0 else os.getgroups()[-1]
    (folder / "mine").mkdir()
    modes = {"": 0o2750, "vqa-x": 0o700, "mine": 0o711, "manifest.json": 0o640, "vqa-x/test-00000.parquet": 0o600}
    for name, mode in modes.items():
        os.chown(folder / name, -1, group)
        (folder / name).chmod(mode)
    assert build(folder, sources=[edited.path], replace=True).digest != small_release.digest
    assert {name: mode_and_group(folder / name) for name in modes} == {name: (modes[name], group) for name in modes}


def test_replaced_file_keeps_its_mode_and_a_read_only_one_stays(tmp_path):
    file = tmp_path / "file"
    file.touch(0o600)
    write_file(file, "new")
    assert (file.read_text(), mode_and_group(file)[0]) == ("new", 0o600)
    file.chmod(0o400)
    with pytest.raises(VqaxError, match="is read-only"):
        write_file(file, "newer")


@pytest.mark.parametrize(("name", "mode"), [("", 0o555), ("vqa-x", 0o555), ("mine", 0o000), ("mine/deep", 0o500)])
def test_folder_that_cannot_be_replaced_whole_is_refused_first(folder, small_sources, tmp_path, name, mode):
    (folder / "mine/deep").mkdir(parents=True)
    (folder / "mine/deep/notes.txt").write_text("mine")
    before = tree(folder)
    (folder / name).chmod(mode)
    with pytest.raises(VqaxError, match="is read-only, so nothing was written"):
        build(folder, sources=[small_sources])
    (folder / name).chmod(0o755)
    assert tree(folder) == before
    assert not list(tmp_path.glob(".release.vqax.new"))
    build(folder, sources=[small_sources])


def test_subfolder_that_cannot_be_read_is_refused_first(folder, small_sources, monkeypatch):
    def access(path, mode):  # root may read anything, so the system's answer to others is played
        return path.name != "mine" or mode == os.W_OK

    (folder / "mine").mkdir()
    monkeypatch.setattr(permissions.os, "access", access)
    with pytest.raises(VqaxError, match="mine cannot be read"):
        build(folder, sources=[small_sources])


@pytest.mark.slow
def test_shell_still_stands_in_the_folder_that_was_built(small_sources, edited, tmp_path):
    (tmp_path / "here").mkdir()
    build_here = shlex.join([*CLI, "build", "--replace", "--out", ".", "--sources"])
    script = f"{build_here} {small_sources} && touch mine && {build_here} {edited.path} && cat mine manifest.json"
    done = subprocess.run(["sh", "-c", script], cwd=tmp_path / "here", capture_output=True, text=True)
    digest = Release(tmp_path / "here").digest
    assert f'"digest": "{digest}"' in done.stdout, done.stderr


def test_folder_above_the_current_one_is_not_replaced(folder, small_sources, monkeypatch):
    monkeypatch.chdir(folder / "vqa-x")
    with pytest.raises(VqaxError, match="the current folder is inside it"):
        build("..", sources=[small_sources])


def test_users_file_with_the_name_of_a_new_shard_is_not_replaced(small_sources, tmp_path):
    build(tmp_path / "release", sources=[small_sources], splits=["test"])
    (tmp_path / "release/vqa-x/train-00000.parquet").write_text("mine")
    with pytest.raises(VqaxError, match="the build needs its name"):
        build(tmp_path / "release", sources=[small_sources])
    assert (tmp_path / "release/vqa-x/train-00000.parquet").read_text() == "mine"
