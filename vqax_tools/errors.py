"""Errors that users can act on, and helpers for wording them."""

from collections.abc import Iterable
from itertools import islice

_MAX_VALUE_LENGTH = 200


class VqaxError(Exception):
    """Bad input or a failed step. The message names the file, the record, the cause and the remedy."""


class Conflict(VqaxError):
    """Two sources disagree. Unlike a bad row, this cannot be skipped."""


def first_few(values: Iterable[object], limit: int = 5) -> str:
    """List the start of a possibly long collection for a message.

    >>> first_few(range(100), 3)
    '0, 1, 2, ...'
    """
    shown = [str(value)[:_MAX_VALUE_LENGTH] for value in islice(values, limit + 1)]
    if len(shown) > limit:
        shown[limit] = "..."
    return ", ".join(shown)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """A number with the words that agree with it. The plural is by default the singular with an "s".

    >>> counted(1, "row"), counted(1968, "row"), counted(2, "row has", "rows have")
    ('1 row', '1,968 rows', '2 rows have')
    """
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or singular + 's'}"


def require_known_version(found: int, newest: int, where: object) -> None:
    """Refuse stored data that a later version of the toolkit wrote."""
    if found > newest:
        raise VqaxError(
            f"{where} has format version {found}, but this vqax-tools reads up to {newest}. Upgrade vqax-tools."
        )


def require_choice(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among `choices`, and list those."""
    options = list(choices)
    if value not in options:
        listed = ", ".join(map(str, options))
        raise VqaxError(f"Unknown {name} {value!r}. Choose from {listed}.")
