"""Keeping what was slow to compute for a sentence, such as its parse, in the user's cache.

It is an SQLite file, so a crash loses at most the last write, and several processes can share it. Each value has a
checksum. A damaged value counts as missing, and a damaged file is started afresh.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from vqax_tools.errors import VqaxError

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 60
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"


class TextCache:
    """Bytes by text. The file's name should change whenever the meaning of its values does."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, texts: Iterable[str]) -> dict[str, bytes]:
        """The values of those texts that have one."""
        keys = {text: _key(text) for text in texts}

        def select(database: sqlite3.Connection) -> dict[str, bytes]:
            found = {}
            for text, key in keys.items():
                for checksum, value in database.execute("SELECT checksum, value FROM entries WHERE key = ?", [key]):
                    if isinstance(value, bytes) and zlib.crc32(value) == checksum:
                        found[text] = value
            return found

        return self._run(select)

    def write(self, values: Mapping[str, bytes]) -> None:
        """Store all of these values, or none."""
        rows = [(_key(text), zlib.crc32(value), value) for text, value in values.items()]
        if rows:
            self._run(lambda database: database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows))

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            try:
                return self._in_transaction(work)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in _DAMAGED:
                    raise
            self._path.unlink(missing_ok=True)
            return self._in_transaction(work)
        except sqlite3.DatabaseError as error:
            raise VqaxError(
                f"The cache {self._path} cannot be used: {error}. "
                "Check its permissions and the free space, or set VQAX_CACHE to another folder."
            ) from None

    def _in_transaction(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with closing(sqlite3.connect(self._path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
            database.execute(_SCHEMA)
            return work(database)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
