"""Remembering a build, so that repeating it with nothing changed costs only a look at the files' sizes and times."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_tools.build.report import BuildReport
from vqax_tools.io.atomic import write_file
from vqax_tools.io.files import cache_folder

_OWN_CODE = Path(__file__).parents[1]
_SECOND_NS = 10**9
_FINE_TICK_NS = _SECOND_NS // 50
_COARSE_TICK_NS = 2 * _SECOND_NS  # FAT's


class _Stamp(NamedTuple):
    path: str
    size: int
    modified_ns: int
    status_changed_ns: int
    """Programs can set the time of modification back, but not this one."""


class BuildCache:
    """Make it before the sources are read: a source that changes during the build then counts as changed."""

    def __init__(self, out: Path, options: object, sources: Sequence[Path], other_outputs: Sequence[Path]) -> None:
        self._out = out
        self._outputs = [out, *other_outputs]
        self._file = cache_folder("builds") / hashlib.sha256(bytes(out.resolve())).hexdigest()[:32]
        stamps = list(_stamps([*sources, _OWN_CODE], skipped=out.resolve()))
        self._inputs = repr([options, stamps])
        self._inputs_have_settled = _is_long_ago(max(stamp.status_changed_ns for stamp in stamps))

    def recall(self) -> BuildReport | None:
        """The report of the last build into this folder, if its inputs and its outputs are all as they were."""
        if not self._file.is_file():
            return None
        key, _, stored = self._file.read_bytes().partition(b"\n")
        if key != self._key():
            return None
        report = msgspec.json.decode(stored, type=BuildReport)
        return msgspec.structs.replace(report, out=str(self._out), unchanged=True)

    def remember(self, report: BuildReport) -> None:
        if self._inputs_have_settled:
            stored = msgspec.json.encode(msgspec.structs.replace(report, out=""))  # it may be spelt otherwise next time
            write_file(self._file, self._key() + b"\n" + stored)

    def _key(self) -> bytes:
        state = ascii([self._inputs, list(_stamps(self._outputs))])
        return hashlib.sha256(state.encode()).hexdigest().encode()


def _is_long_ago(changed_ns: int) -> bool:
    """A file could change again, unseen, within the tick of the file system's clock in which it last changed."""
    has_fine_clock = changed_ns % _SECOND_NS != 0
    return time.time_ns() - changed_ns > (_FINE_TICK_NS if has_fine_clock else _COARSE_TICK_NS)


def _stamps(roots: Iterable[Path], skipped: Path | None = None) -> Iterator[_Stamp]:
    for root in roots:
        for path in _files_below(root.resolve(), skipped):
            try:
                status = os.stat(path)  # noqa: PTH116  (a Path for each of 100,000 photos costs more than the call)
            except OSError:
                continue
            yield _Stamp(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _files_below(root: Path, skipped: Path | None) -> Iterator[str]:
    """Without hidden files, and without the folder `skipped` unless that is the root itself."""
    if root.is_file():
        yield str(root)
    visited: set[Path] = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real_path = Path(folder).resolve()
        if real_path in visited or (real_path == skipped and real_path != root):
            subfolders.clear()
            continue
        visited.add(real_path)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__pycache__")))
        for name in sorted(names):
            if not name.startswith("."):
                yield f"{folder}/{name}"
