"""scripts/vqax-tools, with a real venv and pip. The package is a stand-in, since the real extras take minutes."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.helpers import ROOT, cli

pytestmark = pytest.mark.slow

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "stand-in"
version = "0"
scripts = { vqax-tools = "stand_in:main" }
"""


def test_half_made_environment_is_mended(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    (tmp_path / "stand_in.py").write_text("def main(): print('it runs')")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)

    def run():
        environment = os.environ | {"PYTHON": sys.executable}
        return subprocess.run([tmp_path / "scripts/vqax-tools"], env=environment, capture_output=True, text=True)

    assert run().stdout == "it runs\n"
    assert run().stderr == ""  # nothing is installed twice
    (tmp_path / ".venv/bin/vqax-tools").unlink()
    assert run().stdout == "it runs\n"


def test_command_installs_the_extra_that_it_lacks_and_runs(small_release, tmp_path):
    # The "installer" removes what hides an installed library.
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/tomli_w.py").write_text("raise ModuleNotFoundError(name='tomli_w')")
    installer = tmp_path / "install"
    installer.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/asked\nrm -r {tmp_path}/hidden\n')
    installer.chmod(0o755)
    path = os.pathsep.join([str(tmp_path / "hidden"), sysconfig.get_path("purelib")])
    command = ["campaign", "create", tmp_path / "c", "--kind", "point", "--release", small_release.path]
    command += ["--dataset", "vqa-x", "--no-launch"]
    assert 'pip install ".[annotation]"' in cli(*command, env={"PYTHONPATH": path}, code=1).stderr
    cli(*command, env={"PYTHONPATH": path, "VQAX_INSTALLER": str(installer)})
    assert (tmp_path / "asked").read_text() == "--editable .[annotation]\n"
    assert (tmp_path / "c/campaign.toml").exists()
