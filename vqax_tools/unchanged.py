"""Remembering a build, so that repeating it with nothing changed costs only a look at the files' sizes and times."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vqax_tools.files import PathLike, cache_folder, write_file

_SECOND = 10**9


class BuildMemo:
    """Make it before the sources are read: a source that changes during the build then counts as changed."""

    def __init__(self, out: Path, options: object, sources: Sequence[PathLike], outputs: Sequence[Path]) -> None:
        self._outputs = [out, *outputs]
        self._file = cache_folder("builds") / hashlib.sha256(bytes(out.resolve())).hexdigest()[:32]
        stamps = list(_stamps([*map(Path, sources), Path(__file__).parent], skipped=out.resolve()))
        self._inputs = repr([options, stamps])
        # A file could change again, unseen, within the tick of the file system's clock in which it last changed.
        newest = max(changed for *_, changed in stamps)
        self._settled = time.time_ns() - newest > (_SECOND // 50 if newest % _SECOND else 2 * _SECOND)

    def recall(self) -> bytes | None:
        key, _, report = (self._file.read_bytes() if self._file.is_file() else b"").partition(b"\n")
        return report if key and key == self._key() else None

    def remember(self, report: bytes) -> None:
        if self._settled:
            write_file(self._file, self._key() + b"\n" + report)

    def _key(self) -> bytes:
        return hashlib.sha256(ascii([self._inputs, list(_stamps(self._outputs))]).encode()).hexdigest().encode()


def _stamps(roots: Iterable[Path], skipped: Path | None = None) -> Iterator[tuple[str, int, int, int]]:
    """The time of the last change of status is among them, because programs can set the other times back."""
    for root in roots:
        paths, seen = [str(root.resolve())] if root.is_file() else [], set[Path]()
        for folder, folders, names in os.walk(root.resolve(), followlinks=True):
            if (real := Path(folder).resolve()) in seen or (real == skipped and seen):
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
            paths += [f"{folder}/{name}" for name in sorted(names) if not name.startswith(".")]
        for path in paths:
            try:
                status = os.stat(path)  # noqa: PTH116  (a Path for each of 100,000 photos costs more than the call)
            except OSError:
                continue
            yield path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
