"""Concurrent, resumed and verified HTTP downloads."""

import queue
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from vqax_tools import __version__
from vqax_tools.errors import VqaxError
from vqax_tools.io.progress import progress_bar
from vqax_tools.io.proxies import tidy_proxy_settings

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
FIRST_ANSWER_SECONDS = 7.0
"""A host that has not answered at all by then counts as unreachable. One that has answered gets more patience."""
_ATTEMPTS_WITHOUT_ANSWER = 3
_CONNECTIONS = 16
_GIVE_UP_AFTER_FAILURES = 32
_HEADERS = {"User-Agent": f"vqax-tools/{__version__}", "Accept-Encoding": "identity"}


@dataclass(frozen=True)
class Download:
    url: str
    target: Path
    is_intact: Callable[[Path], bool]
    max_bytes: int

    @property
    def host(self) -> str:
        """Without any user name and password, since it goes into messages."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def shown_url(self) -> str:
        return urlsplit(self.url)._replace(netloc=self.host).geturl()


class DownloadsStopped(VqaxError):
    """A host cannot be reached, or so many downloads failed that trying the rest would be pointless."""


class _Failed(Exception):
    """One download failed for good."""


class _Retry(Exception):
    def __init__(self, cause: str, pause: float = 0) -> None:
        super().__init__(cause)
        self.pause = pause


def download_all(downloads: Sequence[Download], label: str, *, in_bytes: bool) -> dict[Download, str]:
    """Fetch whatever is not already intact, and return why each failed download failed.

    The progress bar counts bytes or, without `in_bytes`, files.
    """
    failures = {}
    total = None if in_bytes else len(downloads)
    with _new_client() as client, progress_bar(label, total, in_bytes=in_bytes) as advance:
        downloader = _Downloader(client, on_bytes=advance if in_bytes else lambda size: None)
        try:
            for download, failure in downloader.run(downloads):
                if failure:
                    failures[download] = f"{download.shown_url}: {failure}"
                if len(failures) >= _GIVE_UP_AFTER_FAILURES:
                    raise DownloadsStopped(f"{len(failures)} downloads failed, such as {failures[download]}.")
                if not in_bytes:
                    advance(1)
        finally:
            downloader.stop()
    return failures


def _new_client() -> httpx.Client:
    tidy_proxy_settings()
    limits = httpx.Limits(max_keepalive_connections=_CONNECTIONS)
    try:
        return httpx.Client(headers=_HEADERS, follow_redirects=True, timeout=30, limits=limits)
    except (httpx.InvalidURL, ValueError) as error:
        raise VqaxError(
            f"The proxy settings cannot be used: {error}. Correct ALL_PROXY, HTTP_PROXY, HTTPS_PROXY or NO_PROXY."
        ) from None


class _Downloader:
    """Runs downloads on daemon threads, so that neither Ctrl-C nor an error has to wait for a stalled connection."""

    def __init__(self, client: httpx.Client, on_bytes: Callable[[int], None]) -> None:
        self._client = client
        self._on_bytes = on_bytes
        self._stopped = threading.Event()
        self._first_asked_at: dict[str, float] = {}
        self._hosts_that_answered: set[str] = set()
        self._waiting: queue.SimpleQueue[Download] = queue.SimpleQueue()
        self._finished: queue.SimpleQueue[tuple[Download, Exception | None]] = queue.SimpleQueue()

    def run(self, downloads: Sequence[Download]) -> Iterator[tuple[Download, str | None]]:
        """Yield each download as it ends, with the cause if it failed."""
        for download in downloads:
            self._waiting.put(download)
        for _ in range(min(_CONNECTIONS, len(downloads))):
            threading.Thread(target=self._work, daemon=True).start()
        for _ in downloads:
            download, error = self._next_finished()
            if error and not isinstance(error, _Failed):
                raise error
            yield download, str(error) if error else None

    def stop(self) -> None:
        self._stopped.set()

    def _next_finished(self) -> tuple[Download, Exception | None]:
        # The deadline is watched here, because no timeout of the client covers the look-up of a host's name.
        while True:
            for host, asked_at in list(self._first_asked_at.items()):
                if host not in self._hosts_that_answered and time.monotonic() - asked_at > FIRST_ANSWER_SECONDS:
                    raise DownloadsStopped(f"Cannot reach {host}: no answer in {FIRST_ANSWER_SECONDS:g} seconds.")
            try:
                return self._finished.get(timeout=0.1)
            except queue.Empty:
                continue

    def _work(self) -> None:
        while not self._stopped.is_set():
            try:
                download = self._waiting.get_nowait()
            except queue.Empty:
                return
            try:
                self._fetch(download)
                self._finished.put((download, None))
            except Exception as error:  # `run` raises it on the caller's thread
                self._finished.put((download, error))

    def _fetch(self, download: Download) -> None:
        if download.target.exists() and download.is_intact(download.target):
            return
        download.target.parent.mkdir(parents=True, exist_ok=True)
        part_file = download.target.with_name(download.target.name + ".part")
        failed_attempts = 0
        most_bytes = 0
        while not self._stopped.is_set():
            try:
                self._transfer(download, part_file)
                if not download.is_intact(part_file):
                    part_file.unlink()
                    raise _Retry("the server sent the wrong bytes")
                part_file.replace(download.target)
                return
            except httpx.InvalidURL as error:
                raise DownloadsStopped(f"{download.shown_url} is not a valid address: {error}.") from None
            except (_Retry, httpx.RequestError) as error:
                # A connection that keeps dropping but gets further each time is not failing.
                if _size_of(part_file) > most_bytes:
                    most_bytes = _size_of(part_file)
                else:
                    failed_attempts += 1
                self._give_up_or_pause(download, error, failed_attempts)

    def _give_up_or_pause(self, download: Download, error: Exception, failed_attempts: int) -> None:
        cause = str(error) or type(error).__name__
        if download.host not in self._hosts_that_answered and failed_attempts >= _ATTEMPTS_WITHOUT_ANSWER:
            raise DownloadsStopped(f"Cannot reach {download.host}: {cause}.")
        if failed_attempts >= ATTEMPTS:
            raise _Failed(f"{cause} ({ATTEMPTS} tries)")
        pause = FIRST_PAUSE_SECONDS * 2**failed_attempts * random.uniform(0.25, 0.75)
        if isinstance(error, _Retry):
            pause = max(pause, error.pause)
        self._stopped.wait(min(pause, MAX_PAUSE_SECONDS))

    def _transfer(self, download: Download, part_file: Path) -> None:
        """Continue `part_file` from where it ends."""
        start = _size_of(part_file)
        headers = {"Range": f"bytes={start}-"} if start else {}
        self._first_asked_at.setdefault(download.host, time.monotonic())
        with self._client.stream("GET", download.url, headers=headers) as response:
            self._hosts_that_answered.add(download.host)
            if start and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # nothing is lacking
            _require_success(response)
            is_continuation = response.status_code == httpx.codes.PARTIAL_CONTENT
            with part_file.open("ab" if is_continuation else "wb") as file:
                for chunk in response.iter_bytes():
                    if self._stopped.is_set():
                        raise _Failed("stopped")
                    file.write(chunk)
                    self._on_bytes(len(chunk))
                    if file.tell() > download.max_bytes:
                        file.truncate(0)
                        raise _Failed(f"larger than the limit of {download.max_bytes >> 20:,} MiB")


def _require_success(response: httpx.Response) -> None:
    status = response.status_code
    if status in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS) or response.is_server_error:
        retry_after = response.headers.get("Retry-After", "")
        raise _Retry(f"the server answered {status}", pause=float(retry_after) if retry_after.isdigit() else 0)
    if not response.is_success:
        raise _Failed(f"the server answered {status}")


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
