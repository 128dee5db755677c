"""Progress bars, on standard error and only when a person is watching."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def progress_bar(label: str, total: int | None, *, in_bytes: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn() if in_bytes else progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def track(items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
    """Yield `items`, with a bar that counts them."""
    with progress_bar(label, total) as advance:
        for item in items:
            yield item
            advance(1)
