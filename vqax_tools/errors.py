"""Errors that users can act on."""

from collections.abc import Iterable
from itertools import islice


class VqaxError(Exception):
    """Bad input or a failed step. The message names the file, the record, the cause and the remedy."""


def first_few(values: Iterable[object], limit: int = 5) -> str:
    """List the start of a possibly long collection for a message."""
    shown = [str(value)[:200] for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def require_known_version(found: int, newest: int, where: object) -> None:
    """Refuse stored data that a later version of the toolkit wrote."""
    if found > newest:
        raise VqaxError(
            f"{where} has format version {found}, but this vqax-tools reads up to {newest}. Upgrade vqax-tools."
        )


def require_choice(name: str, value: object, choices: Iterable[object]) -> None:
    options = list(choices)
    if value not in options:
        raise VqaxError(f"Unknown {name} {value!r}. Choose from {', '.join(map(str, options))}.")
