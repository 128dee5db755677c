"""Writing CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from vqax_tools.io.atomic import replacing_file

# A formula, also behind white space and in full-width signs, or a first character that a spreadsheet swallows.
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n']")
_CONSTANT = re.compile(r"\s*(true|false|#[a-z/0]+[!?]?)\s*", re.IGNORECASE)
# Longer numbers are shown, and saved again, as 1.23E+11.
_HARMLESS_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")
# The only letters that numbers, dates and times have.
_WORDS_IN_VALUES = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?|[ap]m?|[etz]"
)


def would_be_changed(text: str) -> bool:
    """Whether a spreadsheet would run this text, or turn it into a number, a date or a time that reads otherwise.

    >>> [would_be_changed(text) for text in ("=1+1", "1/2", "10:30 am", "1e5", "007", "42", "2 dogs")]
    [True, True, True, True, True, False, False]
    """
    if _FORMULA.match(text) or _CONSTANT.fullmatch(text):
        return True
    if not re.search(r"\d", text) or _HARMLESS_INTEGER.fullmatch(text):
        return False
    words = re.findall(r"[^\W\d]+", text.lower())
    return all(_WORDS_IN_VALUES.fullmatch(word) for word in words)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run or change gets a leading apostrophe. The byte-order mark is for Excel."""
    with replacing_file(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_guarded, header))
        for row in rows:
            writer.writerow(map(_guarded, row))


def _guarded(value: object) -> object:
    if isinstance(value, str) and would_be_changed(value):
        return "'" + value
    return value
