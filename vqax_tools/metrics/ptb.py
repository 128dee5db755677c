"""Penn Treebank tokens as COCO's caption evaluation makes them: Stanford's 3.4.1 rules, lower-cased, no punctuation.

>>> tokenize("It cannot be 3 o'clock (the sun's out).")
"it can not be 3 o'clock -lrb- the sun 's out -rrb-"

The lexer is slow, but few of its rules look past a space. So text is cut into pieces at all other spaces, each distinct
piece is lexed once, and a plain word is not lexed at all.
"""

import re
from functools import lru_cache

from vqax_tools.metrics.ptb_lexer import lex
from vqax_tools.metrics.ptb_rules import ABBREVIATION

SIGNATURE = "tok:ptb-3.4.1"

_DROPPED_TOKENS = frozenset(["''", "'", "``", "`", ".", "?", "!", ",", ":", "-", "--", "...", ";", ""])
_TWO_TOKEN_WORDS = frozenset(["cannot", "gonna", "gotta", "lemme", "gimme", "wanna"])
_TABS_AND_LINE_BREAKS = re.compile("[\t\n\r\x0b\x0c\u2028\u2029]")
_MAY_SPAN_SPACES = re.compile(
    r"""
      [\d).] [ ] [\d.]                # a fraction, a telephone number or an ellipsis
    | <                               # a tag
    | (?<![A-Za-z]{2}) \. \s+ [A-Z]   # an initial, or else the end of a sentence
    """,
    re.VERBOSE,
)
_PIECE = re.compile(
    r"""
    (?: <[^<>]{1,300}>                                        # a tag, with its spaces
      | [^ ]                                                  # anything but a space
      | (?<=[\d).]) [ ] (?=[\d.])                             # a space within a number or an ellipsis
      | (?<=[A-Za-z]\.) (?<![A-Za-z]{2}\.) [ ]+ (?=[A-Z<])    # spaces after an initial
    )+
    """,
    re.VERBOSE,
)


def tokenize(text: str) -> str:
    """Tokens joined by spaces. A token with a space inside, such as `3 1/2`, has a no-break space there."""
    if not text.isprintable():
        text = _TABS_AND_LINE_BREAKS.sub(" ", text)
    pieces = _PIECE.findall(text) if _MAY_SPAN_SPACES.search(text) else text.split(" ")
    tokenized_pieces = map(_tokenize_piece, pieces)
    return " ".join(filter(None, tokenized_pieces))  # a piece of mere punctuation leaves nothing


@lru_cache(maxsize=1 << 17)
def _tokenize_piece(piece: str) -> str:
    ends_in_punctuation = piece.endswith((",", ";", ":", ".")) and not ABBREVIATION.fullmatch(piece)
    word = piece[:-1] if ends_in_punctuation else piece
    if word.isascii() and word.isalpha() and word.lower() not in _TWO_TOKEN_WORDS:
        return word.lower()
    tokens = [token.lower() for token in lex(piece)]
    return " ".join(token for token in tokens if token not in _DROPPED_TOKENS)
