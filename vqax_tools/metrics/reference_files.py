"""Where pycocoevalcap keeps the jars and tables that we read. None of its code is imported."""

from importlib.util import find_spec
from pathlib import Path

from vqax_tools.errors import VqaxError


def reference_file(relative: str) -> Path:
    """The path of a file inside the installed package, such as "meteor/meteor-1.5.jar"."""
    package = find_spec("pycocoevalcap")
    folders = package.submodule_search_locations if package else None
    for folder in folders or ():
        path = Path(folder, relative)
        if path.exists():
            return path
    raise VqaxError(f"pycocoevalcap/{relative} is not installed. Run: pip install pycocoevalcap==1.2")
