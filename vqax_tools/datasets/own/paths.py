"""Finding the files that a user's table names."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from vqax_tools.io.archives import SourceFile, on_disk
from vqax_tools.io.photo_names import image_key
from vqax_tools.release.photos import with_own_ending


class FileFinder:
    """Looks among the sources, which may be archives, and then on the disk."""

    def __init__(self, files: Sequence[SourceFile]) -> None:
        self._by_path: dict[str, SourceFile] = {}
        self._by_loose_path: dict[str, list[SourceFile]] = defaultdict(list)
        self._by_name: dict[str, list[SourceFile]] = defaultdict(list)
        self._folders: set[str] = set()
        self.looked_elsewhere = False
        for file in files:
            path = posixpath.normpath(file.label)
            self._by_path[path] = file
            self._by_loose_path[_loose(path)].append(file)
            self._by_name[image_key(_loose(file.name))].append(file)
            self._folders.add(_loose(posixpath.dirname(path)))

    def at_path(self, typed: str, beside: str) -> SourceFile | None:
        """The file at a path that is typed in the file `beside`. Letter case matters only where it has to."""
        path = _joined(typed, beside)
        if path in self._by_path:
            return self._by_path[path]
        self.looked_elsewhere |= _loose(posixpath.dirname(path)) not in self._folders
        if _is_file(path):
            self.looked_elsewhere = True
            return on_disk(Path(path))
        alike = self._by_loose_path.get(_loose(path), [])
        return alike[0] if len(alike) == 1 else None

    def by_name(self, typed: str, beside: str) -> list[SourceFile]:
        """Files elsewhere with this name, for a bare name or a path from another machine.

        If the path's folder is here and lacks the file, then the file is missing: a namesake would be another one.
        """
        is_bare_name = "/" not in typed.replace("\\", "/")
        folder = posixpath.dirname(_joined(typed, beside))
        if not is_bare_name and _loose(folder) in self._folders:
            return []
        namesakes = with_own_ending(self._by_name.get(image_key(_loose(typed)), []), typed)
        # Of several, those in a folder of the same name as the path's are meant.
        ending = "/" + _loose(posixpath.basename(folder)) + "/"
        in_such_a_folder = [
            file for file in namesakes if _loose(file.label).removesuffix(_loose(file.name)).endswith(ending)
        ]
        return namesakes if is_bare_name or not in_such_a_folder else in_such_a_folder


def _joined(typed: str, beside: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), typed.replace("\\", "/")))


def _loose(path: str) -> str:
    """Windows and macOS ignore letter case, and macOS spells accents in another way."""
    return unicodedata.normalize("NFC", path).lower()


def _is_file(path: str) -> bool:
    try:
        return Path(path).is_file()
    except (OSError, ValueError):  # a cell that is too long for a path, or holds a NUL
        return False
