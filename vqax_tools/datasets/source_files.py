"""The annotation files among a build's sources, each known by the role that its name gives it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from vqax_tools.io.archives import SourceFile, read_agreed
from vqax_tools.io.decoding import printable
from vqax_tools.release.manifest import SourceEntry

T = TypeVar("T")


class LoadedFile:
    """A file's content. It is hashed on another thread while the caller parses it."""

    def __init__(self, data: bytes, label: str, name: str) -> None:
        self.data = data
        self.label = label
        self._name = printable(name)
        hasher = ThreadPoolExecutor(1)
        self._digest = hasher.submit(hashlib.sha256, data)
        hasher.shutdown(wait=False)

    def entry(self) -> SourceEntry:
        """The file as the manifest records it: by name only, since a release holds no local path."""
        return SourceEntry(self._name, self._digest.result().hexdigest())


class SourceFiles:
    """Those of `files` whose names match one of `file_roles`. See `Dataset.file_roles`."""

    def __init__(self, files: Iterable[SourceFile], file_roles: Mapping[str, str]) -> None:
        self._file_roles = file_roles
        self._by_role: dict[str, list[SourceFile]] = {}
        self._parsed: dict[object, Any] = {}
        self.unknown: list[SourceFile] = []
        for file in files:
            role = self._role_of(file.name)
            if role:
                self._by_role.setdefault(role, []).append(file)
            else:
                self.unknown.append(file)

    def plus(self, more: Iterable[SourceFile]) -> "SourceFiles":
        known = [file for files in self._by_role.values() for file in files]
        return SourceFiles([*known, *more], self._file_roles)

    def has(self, role: str) -> bool:
        return role in self._by_role

    def roles(self, prefix: str) -> list[str]:
        """The roles that are present and start with `prefix`."""
        return sorted(role for role in self._by_role if role.startswith(prefix))

    def load(self, role: str) -> LoadedFile:
        """The file that has this role. If several have, they must be the same."""
        files = self._by_role[role]
        return LoadedFile(read_agreed(files), files[0].label, min(file.name for file in files))

    def parse_once(self, role: str, parse: Callable[[LoadedFile], T]) -> T:
        """For a file that is slow to parse, and that every split needs."""
        if (role, parse) not in self._parsed:
            self._parsed[role, parse] = parse(self.load(role))
        return self._parsed[role, parse]

    def _role_of(self, name: str) -> str | None:
        for pattern, role in self._file_roles.items():
            match = re.fullmatch(pattern, name.lower())
            if match:
                return role.format(*match.groups())
        return None
