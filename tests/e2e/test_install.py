"""The package as users get it: from a wheel and from a git URL, away from the checkout, without torch."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support.helpers import ROOT

pytestmark = pytest.mark.slow
# Runs the installed copy on this environment's libraries, but without its .pth link to the checkout or its extras.
RUN = """
import sys
sys.path[:0] = [sys.argv.pop(1), sys.argv.pop(1)]
sys.modules.update(dict.fromkeys(["torch", "transformers", "label_studio_sdk"]))
from vqax_tools.cli import main
main()
"""


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_copy_builds_the_sample(tmp_path, way):
    copy = shutil.copytree(ROOT, tmp_path / "clone", ignore=shutil.ignore_patterns(".*", "__pycache__", "*release-*"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if way == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, copy], check=True)
        (package,) = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"]):
            subprocess.run(["git", *step], cwd=copy, check=True, capture_output=True)
        package = f"git+{copy.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", package], check=True)
    shutil.rmtree(copy)

    def run(*args):
        command = [sys.executable, "-IS", "-c", RUN, tmp_path / "site", sysconfig.get_path("purelib"), *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert json.loads(run("build", "--split", "test", "--sample", "--json").stdout)["rows"] == 230
