"""Penn Treebank tokens as COCO's caption evaluation makes them: Stanford's 3.4.1 rules, lower-cased, no punctuation.

>>> tokenize("It cannot be 3 o'clock (the sun's out).")
"it can not be 3 o'clock -lrb- the sun 's out -rrb-"
"""

import re
from functools import lru_cache

from vqax_tools.metrics.ptb_lexer import is_abbreviation, lex

_DROPPED = frozenset(["''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";", ""])
_RUN_TOGETHER = frozenset(["cannot", "gonna", "gotta", "lemme", "gimme", "wanna"])
_BREAKS = re.compile("[\t\n\r\x0b\x0c\u2028\u2029]")
# Few rules look past a space. Text is cut at all other spaces, so that each distinct piece is lexed once.
_MAY_SPAN_SPACES = re.compile(r"[\d).] [\d.]|<|(?<![A-Za-z]{2})\.\s+[A-Z]")
_PIECE = re.compile(r"(?:<[^<>]{1,300}>|[^ ]|(?<=[\d).]) (?=[\d.])|(?<=[A-Za-z]\.)(?<![A-Za-z]{2}\.) +(?=[A-Z<]))+")


def tokenize(text: str) -> str:
    """Tokens joined by spaces. A token with a space inside, such as `3 1/2`, has a no-break space there."""
    if not text.isprintable():
        text = _BREAKS.sub(" ", text)
    pieces = _PIECE.findall(text) if _MAY_SPAN_SPACES.search(text) else text.split(" ")
    return " ".join(filter(None, map(_tokenize_piece, pieces)))


@lru_cache(maxsize=1 << 17)
def _tokenize_piece(piece: str) -> str:
    word = piece[:-1] if piece.endswith((",", ";", ":", ".")) and not is_abbreviation(piece) else piece
    if word.isascii() and word.isalpha() and word.lower() not in _RUN_TOGETHER:
        return word.lower()
    return " ".join(token for token in map(str.lower, lex(piece)) if token not in _DROPPED)
