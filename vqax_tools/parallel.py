"""Threads for work that releases the GIL: hashing, decoding and I/O."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def thread_map(work: Callable[[T], R], items: Iterable[T], workers: int = min(CORES, 8), batch: int = 1) -> Iterator[R]:
    """An ordered map that, unlike `Executor.map`, reads only a little ahead, so that memory stays flat."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[list[R]]] = deque()
    try:
        for chunk in batched(items, batch):
            pending.append(pool.submit(list, map(work, chunk)))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
