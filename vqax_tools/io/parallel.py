"""Threads for work that releases the GIL: hashing, decoding and I/O."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# In a container, a process may use fewer cores than the machine has.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_WORKERS = min(CORES, 8)
_CHUNK_BYTES = 2 << 20
_READ_AHEAD_BYTES = 32 << 20
_SMALLEST_ITEM_BYTES = 64 << 10  # so that a chunk of tiny items is not a long one


@dataclass
class _Chunk(Generic[T]):
    """The items that a thread takes at once."""

    items: list[T]
    weight: int


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Lists of `size` items. The last may be shorter.

    >>> list(batched("abc", 2))
    [['a', 'b'], ['c']]
    """
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def thread_map(work: Callable[[T], R], items: Iterable[T], workers: int = _WORKERS, batch: int = 1) -> Iterator[R]:
    """An ordered map that, unlike `Executor.map`, reads only a little ahead, so that memory stays flat.

    A thread takes `batch` items at a time, which pays where one item is little work.

    >>> list(thread_map(str.upper, "abc"))
    ['A', 'B', 'C']
    """
    chunks = (_Chunk(some, weight=1) for some in batched(items, batch))
    return _map_chunks(work, chunks, workers, max_weight=2 * workers + 1)


def thread_map_by_size(work: Callable[[T], R], items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[R]:
    """`thread_map` for results that may be large, such as photos. It reads ahead by bytes, and not by items."""
    return _map_chunks(work, _chunks_by_size(items, size_of), _WORKERS, max_weight=_READ_AHEAD_BYTES)


def _chunks_by_size(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[_Chunk[T]]:
    chunk: _Chunk[T] = _Chunk([], weight=0)
    for item in items:
        chunk.items.append(item)
        chunk.weight += max(size_of(item), _SMALLEST_ITEM_BYTES)
        if chunk.weight >= _CHUNK_BYTES:
            yield chunk
            chunk = _Chunk([], weight=0)
    yield chunk


def _map_chunks(work: Callable[[T], R], chunks: Iterable[_Chunk[T]], workers: int, max_weight: int) -> Iterator[R]:
    def work_on_all(items: list[T]) -> list[R]:
        return [work(item) for item in items]

    pool = ThreadPoolExecutor(workers)
    pending: deque[tuple[int, Future[list[R]]]] = deque()
    pending_weight = 0
    try:
        for chunk in chunks:
            while pending and pending_weight + chunk.weight > max_weight:
                weight, results = pending.popleft()
                pending_weight -= weight
                yield from results.result()
                del results  # or they would stay in memory beside the next ones
            pending.append((chunk.weight, pool.submit(work_on_all, chunk.items)))
            pending_weight += chunk.weight
        while pending:
            _, results = pending.popleft()
            yield from results.result()
    finally:
        pool.shutdown(cancel_futures=True)
