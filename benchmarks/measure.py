"""Timing whole processes and functions. Run the benchmarks from the repository root, on an idle machine."""

import contextlib
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    mebibytes: int


def run(command, repeats=3, before=lambda: None, codes=(0,), **options):
    """Median wall time, and the largest total of resident memory that the process and its children reached."""
    times, peak = [], 0
    for _ in range(repeats):
        before()
        with tempfile.TemporaryFile() as log:
            started = time.perf_counter()
            process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
                with contextlib.suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                    process.wait(0.03)
            times.append(time.perf_counter() - started)
            if process.returncode not in codes:
                log.seek(0)
                raise RuntimeError(log.read().decode())
    return Cost(statistics.median(times), peak >> 20)


def timed(function, repeats=3, before=lambda: None):
    times = []
    for _ in range(repeats):
        before()
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return statistics.median(times)
