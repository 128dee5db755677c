"""Concurrent, resumed and verified HTTP downloads."""

import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx

from vqax_tools import __version__
from vqax_tools.errors import VqaxError
from vqax_tools.progress import progress_bar

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
_CONNECTIONS = 16
_GIVE_UP_AFTER_FAILURES = 32


@dataclass(frozen=True)
class Download:
    url: str
    target: Path
    is_intact: Callable[[Path], bool]
    max_bytes: int


class _Retry(Exception):
    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


def download_all(downloads: Sequence[Download], label: str, *, in_bytes: bool) -> dict[Download, str]:
    """Fetch whatever is not already intact. Returns why each failed download failed."""
    failures: dict[Download, str] = {}
    stop = threading.Event()
    headers = {"User-Agent": f"vqax-tools/{__version__}", "Accept-Encoding": "identity"}
    limits = httpx.Limits(max_keepalive_connections=_CONNECTIONS)
    with (
        httpx.Client(headers=headers, follow_redirects=True, timeout=30, limits=limits) as client,
        progress_bar(label, None if in_bytes else len(downloads), in_bytes=in_bytes) as advance,
        ThreadPoolExecutor(_CONNECTIONS) as pool,
    ):

        def fetch(download: Download) -> None:
            try:
                _fetch(client, download, advance if in_bytes else lambda size: None, stop)
            except VqaxError as error:
                failures[download] = str(error)
                if len(failures) >= _GIVE_UP_AFTER_FAILURES:
                    raise VqaxError(
                        f"{len(failures)} downloads failed, such as {error}. Check the connection, or use --mirror."
                    ) from None
            advance(0 if in_bytes else 1)

        try:
            list(pool.map(fetch, downloads))
        finally:
            stop.set()
    return failures


def _fetch(client: httpx.Client, download: Download, advance: Callable[[int], None], stop: threading.Event) -> None:
    if download.target.exists() and download.is_intact(download.target):
        return
    download.target.parent.mkdir(parents=True, exist_ok=True)
    partial = download.target.with_name(download.target.name + ".part")
    failed = furthest = 0
    while not stop.is_set():
        try:
            _transfer(client, download, partial, advance, stop)
            if not download.is_intact(partial):
                partial.unlink()
                raise _Retry("the server sent the wrong bytes")
            partial.replace(download.target)
            return
        except (_Retry, httpx.RequestError) as error:
            reached = partial.stat().st_size if partial.exists() else 0
            # A connection that keeps dropping but gets further each time is not failing.
            failed, furthest = (failed if reached > furthest else failed + 1), max(reached, furthest)
            if failed >= ATTEMPTS:
                raise VqaxError(f"{download.url}: {error or type(error).__name__} ({ATTEMPTS} tries)") from None
            back_off = FIRST_PAUSE_SECONDS * 2**failed * random.uniform(0.25, 0.75)
            stop.wait(min(max(back_off, getattr(error, "pause", 0)), MAX_PAUSE_SECONDS))


def _transfer(
    client: httpx.Client, download: Download, partial: Path, advance: Callable[[int], None], stop: threading.Event
) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    with client.stream("GET", download.url, headers={"Range": f"bytes={have}-"} if have else {}) as response:
        status = response.status_code
        if have and status == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        if status in (408, 429) or status >= 500:
            pause = response.headers.get("Retry-After", "")
            raise _Retry(f"the server answered {status}", float(pause) if pause.isdigit() else 0)
        if not response.is_success:
            raise VqaxError(f"{download.url}: the server answered {status}")
        with partial.open("ab" if status == httpx.codes.PARTIAL_CONTENT else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                advance(len(chunk))
                if stop.is_set():
                    raise _Retry("stopped")
                if file.tell() > download.max_bytes:
                    file.truncate(0)
                    raise VqaxError(f"{download.url}: larger than the limit of {download.max_bytes >> 20:,} MiB")
