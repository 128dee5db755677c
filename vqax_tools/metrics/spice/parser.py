"""From sentences to their tuples, by the reference scorer's parser, which is Stanford CoreNLP and a set of patterns.

Parsing is nearly all of SPICE's time. So each distinct sentence is parsed once and kept in the user's cache, batch by
batch: an interrupted run goes on where it stopped, and a run that meets no new sentence does not start Java.
"""

import json
import subprocess
import tempfile
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import IO

from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.files import cache_folder
from vqax_tools.io.parallel import CORES, batched
from vqax_tools.io.progress import progress_bar
from vqax_tools.metrics.spice.java import REMEDY, parser_command
from vqax_tools.metrics.spice.scene_graph import WordTuple
from vqax_tools.metrics.text_cache import TextCache

MAX_WORDS = 200
"""The tokenizer drops full stops, so a text is parsed as one sentence, in a time that grows with its length cubed."""
MAX_CHARACTERS = 2000
_LONG_WORDS = 60  # a longer text takes so much memory that it is parsed alone
_BATCH_SIZE = 200
_MAX_BATCH_SECONDS = 900
_THREADS = min(CORES, 8)
_RESULT_PREFIX = b"tuples "  # Java itself may print warnings among the results
_SHOWN_CHARACTERS = 60
_SHOWN_LOG_LINES = 5


def parse(sentences: Iterable[str]) -> dict[str, list[WordTuple]]:
    """The tuples of each tokenized sentence."""
    distinct = list(dict.fromkeys(sentences))
    _require_short(distinct)
    cache = TextCache(cache_folder("spice") / "tuples-1.sqlite")
    as_json = {"": b"[]"} | cache.read(distinct)
    new = [sentence for sentence in distinct if sentence not in as_json]
    if new:
        command = [*parser_command(), str(_THREADS)]
        with progress_bar("Parsing for SPICE", len(new)) as advance, closing(_run(command, _batches(new))) as results:
            for parsed in results:
                cache.write(parsed)
                as_json |= parsed
                advance(len(parsed))
    return {sentence: list(map(tuple, json.loads(as_json[sentence]))) for sentence in distinct}


def _require_short(sentences: Sequence[str]) -> None:
    too_long = [text for text in sentences if len(text) > MAX_CHARACTERS or len(text.split()) > MAX_WORDS]
    if too_long:
        raise VqaxError(
            f"SPICE parses up to {MAX_WORDS} words and {MAX_CHARACTERS:,} characters, and "
            f"{counted(len(too_long), 'explanation is', 'explanations are')} longer, such as "
            f"{too_long[0][:_SHOWN_CHARACTERS]!r}... Shorten such explanations, or leave spice out of --metrics."
        )


def _batches(sentences: Sequence[str]) -> list[list[str]]:
    short = [sentence for sentence in sentences if len(sentence.split()) <= _LONG_WORDS]
    long = [sentence for sentence in sentences if len(sentence.split()) > _LONG_WORDS]
    return [*batched(short, _BATCH_SIZE), *batched(long, 1)]


def _run(command: Sequence[str], batches: Sequence[list[str]]) -> Generator[dict[str, bytes], None, None]:
    """For each batch as it is done, the tuples of each of its sentences as JSON."""
    with tempfile.TemporaryFile() as requests, tempfile.TemporaryFile() as log:
        for batch in batches:
            requests.write(json.dumps(batch).encode() + b"\n")
        requests.seek(0)
        with subprocess.Popen(command, stdin=requests, stdout=subprocess.PIPE, stderr=log) as java:
            assert java.stdout
            try:
                results = _result_lines(java.stdout, log)
                for batch in batches:
                    line = _next_in_time(results, java)
                    if line is None:
                        raise _failure(java.wait(), log, batch)
                    as_json = [json.dumps(tuples).encode() for tuples in json.loads(line)]
                    yield dict(zip(batch, as_json, strict=True))
            finally:
                java.kill()


def _next_in_time(results: Iterator[bytes], java: subprocess.Popen[bytes]) -> bytes | None:
    """None if Java has ended, or was ended because it took too long."""
    deadline = threading.Timer(_MAX_BATCH_SECONDS, java.kill)
    deadline.start()
    try:
        return next(results, None)
    finally:
        deadline.cancel()


def _result_lines(output: IO[bytes], log: IO[bytes]) -> Iterator[bytes]:
    """Other lines, and one that was cut off, go to the log."""
    for line in output:
        if line.startswith(_RESULT_PREFIX) and line.endswith(b"\n"):
            yield line.removeprefix(_RESULT_PREFIX)
        else:
            log.write(line)
            log.flush()


def _failure(exit_code: int, log: IO[bytes], batch: Sequence[str]) -> VqaxError:
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    messages = [line[:300] for line in lines if line.strip() and not line.startswith("\t")]  # not the call stack
    heading = (
        f"SPICE's parser stopped with exit code {exit_code}, in a batch of {counted(len(batch), 'sentence')} "
        f"that starts with {batch[0][:_SHOWN_CHARACTERS]!r}. Java's last messages:"
    )
    remedy = (
        f"It needs up to 4 GiB of free memory, and is stopped if a batch takes {_MAX_BATCH_SECONDS // 60} minutes. "
        f"The next run goes on from here. If Java is at fault: {REMEDY}"
    )
    return VqaxError("\n  ".join([heading, *messages[-_SHOWN_LOG_LINES:]]) + f"\n{remedy}")
