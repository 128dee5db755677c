"""METEOR's own second round of tokenizing, which the reference applies to the PTB tokens."""

import re
from functools import cache

from vqax_tools.metrics.meteor.lexicon import abbreviations

_LETTERS = "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u017e\u0400-\u0527\u1d00-\u1d7f\ua640-\ua66e\ua67e-\ua697"
_ALNUM = f"0-9{_LETTERS}"
_ELLIPSIS_DOT = "\ue000"
_PLAIN = re.compile("[a-z0-9 ]*")
_STEPS = [
    (rf"([^{_ALNUM} .'`,\u2018\u2019-])", r" \1 "),
    (r"\.{2,}", lambda dots: f" {_ELLIPSIS_DOT * len(dots[0])} "),
    (r"([^0-9]),([^0-9])", r"\1 , \2"),
    (r"([0-9]),([^0-9])", r"\1 , \2"),
    (r"([^0-9]),([0-9])", r"\1 , \2"),
    ("[`\u2018\u2019]", "'"),
    ("[\u201c\u201d]|''", ' " '),
    ("\u2013", "-"),
    ("--", "-"),
    (rf"([{_ALNUM}.])-([{_ALNUM}])", r"\1 \2"),
    (rf"([^{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
    (rf"([^{_ALNUM}])'([{_LETTERS}])", r"\1 ' \2"),
    (rf"([{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
    (rf"([{_LETTERS}])'([{_LETTERS}])", r"\1 '\2"),
    (r"([0-9])'(s)", r"\1 '\2"),
]
_compiled = cache(re.compile)


def normalize(text: str) -> list[str]:
    if _PLAIN.fullmatch(text):
        return text.split()
    text = f" {text} "
    for pattern, replacement in _STEPS:
        text = _compiled(pattern).sub(replacement, text)
    words = list(filter(None, text.split(" ")))
    text = " ".join(map(_place_full_stop, words, [*words[1:], ""]))
    return text.replace(_ELLIPSIS_DOT, ".").split()


def _place_full_stop(word: str, following: str) -> str:
    if len(word) < 2 or not word.endswith("."):
        return word
    body = word[:-1]
    if "." in body and _compiled(f"[{_LETTERS}]").search(body):
        return word.replace(".", "")
    only_before_numbers = abbreviations().get(body)
    if only_before_numbers is False or "a" <= following[:1] <= "z":
        return word
    return word if only_before_numbers and "0" <= following[:1] <= "9" else f"{body} ."
