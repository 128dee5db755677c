"""Where pycocoevalcap keeps the jars and tables that we read. None of its code is imported."""

from importlib.util import find_spec
from pathlib import Path

from vqax_tools.errors import VqaxError


def reference_file(relative: str) -> Path:
    spec = find_spec("pycocoevalcap")
    for folder in (spec and spec.submodule_search_locations) or ():
        if (path := Path(folder, relative)).exists():
            return path
    raise VqaxError(f"pycocoevalcap/{relative} is not installed. Run: pip install pycocoevalcap==1.2")
