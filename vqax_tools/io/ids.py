"""Ids that have been through a spreadsheet."""

import re
from collections.abc import Collection

from vqax_tools.errors import VqaxError
from vqax_tools.io.tables import cell_text

_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")
_FORMATTED_NUMBER = re.compile(
    r"""
    ( \d+ | \d{1,3} (?: [,.\ \u00a0\u202f'] \d{3} )+ )  # digits, perhaps in groups of three
    (?: [.,] 00? )?                                     # perhaps with decimals that are zero
    """,
    re.VERBOSE,
)


def clean_id(value: object, where: str) -> str:
    """The id in a cell, as it was typed. Only an `IdMatcher` can know whether "1.100" stands for 1100."""
    text = cell_text(value, where, "the id").strip()
    if not text:
        raise VqaxError(f"{where}: the id is empty. Fill it in or remove the row.")
    if _ROUNDED.fullmatch(text):
        raise VqaxError(f"{where}: a spreadsheet rounded the id to {text}. Format the column as text and save again.")
    return text


class IdMatcher:
    """Finds known ids even after a spreadsheet formatted them as numbers.

    >>> matcher = IdMatcher({"015601864", "1.100"})
    >>> matcher.find("15,601,864.00"), matcher.find("1.100"), matcher.find("7")
    ('015601864', '1.100', None)
    """

    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        # None marks a number that two known ids share, such as 01 and 001.
        self._by_number: dict[str, str | None] = {}
        for known_id in known:
            if known_id.isdigit():
                number = known_id.lstrip("0")
                self._by_number[number] = None if number in self._by_number else known_id

    def find(self, typed: str) -> str | None:
        """The known id that `typed` stands for, if there is exactly one."""
        if typed in self._known:
            return typed
        number = _FORMATTED_NUMBER.fullmatch(typed)
        if not number:
            return None
        digits = re.sub(r"\D", "", number[1])
        if digits in self._known:
            return digits
        return self._by_number.get(digits.lstrip("0"))
