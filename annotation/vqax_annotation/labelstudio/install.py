"""Installing Label Studio. Its pins conflict with ours, so it gets a virtual environment of its own in the cache."""

import os
import subprocess
import sys
from pathlib import Path

import filelock

from vqax_tools.errors import VqaxError
from vqax_tools.io.files import cache_folder

VERSION = "1.23.2"
_ERROR_CHARACTERS_SHOWN = 800


def install_label_studio() -> Path:
    """The path of the `label-studio` program, which is installed if it is not yet."""
    folder = cache_folder("label-studio") / VERSION
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    finished_marker = folder / "installed"
    with filelock.FileLock(folder.with_name(f"{VERSION}.lock")):
        if not finished_marker.exists():
            print(f"Installing Label Studio {VERSION} into {folder} (1 GB, once).", file=sys.stderr)
            _run([sys.executable, "-m", "venv", str(folder)])
            _run([str(programs / "python"), "-I", "-m", "pip", "install", f"label-studio=={VERSION}"])
            finished_marker.touch()
    return programs / "label-studio"


def _run(command: list[str]) -> None:
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0:
        cause = finished.stderr[-_ERROR_CHARACTERS_SHOWN:]
        raise VqaxError(f"Could not install Label Studio. Run again to resume.\n{cause}")
