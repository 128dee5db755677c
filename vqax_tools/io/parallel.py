"""Threads for work that releases the GIL: hashing, decoding and I/O."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# In a container, a process may use fewer cores than the machine has.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Lists of `size` items. The last may be shorter.

    >>> list(batched("abc", 2))
    [['a', 'b'], ['c']]
    """
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def thread_map(work: Callable[[T], R], items: Iterable[T], workers: int = min(CORES, 8), batch: int = 1) -> Iterator[R]:
    """An ordered map that, unlike `Executor.map`, reads only a little ahead, so that memory stays flat.

    A thread takes `batch` items at a time, which pays where one item is little work.

    >>> list(thread_map(str.upper, "abc"))
    ['A', 'B', 'C']
    """

    def work_on_all(chunk: list[T]) -> list[R]:
        return [work(item) for item in chunk]

    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[list[R]]] = deque()
    try:
        for chunk in batched(items, batch):
            pending.append(pool.submit(work_on_all, chunk))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
