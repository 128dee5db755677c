"""METEOR's own second round of tokenizing, which the reference scorer applies to the PTB tokens.

>>> normalize("a well-known u.s. team 's 3,000 fans")
['a', 'well', 'known', 'us', 'team', "'", 's', '3,000', 'fans']
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from vqax_tools.metrics.meteor.lexicon import abbreviations

_LETTERS = "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u017e\u0400-\u0527\u1d00-\u1d7f\ua640-\ua66e\ua67e-\ua697"
_ALNUM = f"0-9{_LETTERS}"
_PLAIN_TEXT = re.compile("[a-z0-9 ]*")
_ELLIPSIS_DOT = "\ue000"  # a private character that stands in for these dots, so that they are not taken for stops


def _hide_ellipsis(dots: re.Match[str]) -> str:
    return f" {_ELLIPSIS_DOT * len(dots[0])} "


# Each pattern is replaced in turn.
_REPLACEMENTS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # Most marks stand alone.
    (rf"([^{_ALNUM} .'`,\u2018\u2019-])", r" \1 "),
    (r"\.{2,}", _hide_ellipsis),
    # So does a comma, except between digits.
    (r"([^0-9]),([^0-9])", r"\1 , \2"),
    (r"([0-9]),([^0-9])", r"\1 , \2"),
    (r"([^0-9]),([0-9])", r"\1 , \2"),
    # Quotes and dashes get one spelling each.
    ("[`\u2018\u2019]", "'"),
    ("[\u201c\u201d]|''", ' " '),
    ("\u2013", "-"),
    ("--", "-"),
    # A hyphen within a word becomes a space.
    (rf"([{_ALNUM}.])-([{_ALNUM}])", r"\1 \2"),
    # An apostrophe stands alone, except that within a word it starts a new one.
    (rf"([^{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
    (rf"([^{_ALNUM}])'([{_LETTERS}])", r"\1 ' \2"),
    (rf"([{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
    (rf"([{_LETTERS}])'([{_LETTERS}])", r"\1 '\2"),
    (r"([0-9])'(s)", r"\1 '\2"),
]
_compile = cache(re.compile)  # on first use, since plain text needs none of them


def normalize(text: str) -> list[str]:
    """The words that METEOR sees in a tokenized sentence."""
    if _PLAIN_TEXT.fullmatch(text):
        return text.split()
    text = f" {text} "
    for pattern, replacement in _REPLACEMENTS:
        text = _compile(pattern).sub(replacement, text)
    words = [word for word in text.split(" ") if word]
    words = [_place_full_stop(word, next_word) for word, next_word in pairwise([*words, ""])]
    return " ".join(words).replace(_ELLIPSIS_DOT, ".").split()


def _place_full_stop(word: str, next_word: str) -> str:
    """An acronym loses its stops and an abbreviation keeps its stop. A stop that ends a sentence stands alone."""
    if len(word) < 2 or not word.endswith("."):
        return word
    body = word[:-1]
    is_acronym = "." in body and _compile(f"[{_LETTERS}]").search(body)
    if is_acronym:
        return word.replace(".", "")
    sentence_goes_on = "a" <= next_word[:1] <= "z"
    if sentence_goes_on or _is_abbreviation(body, next_word):
        return word
    return f"{body} ."


def _is_abbreviation(word: str, next_word: str) -> bool:
    if word not in abbreviations():
        return False
    only_before_number = abbreviations()[word]
    return "0" <= next_word[:1] <= "9" or not only_before_number
