"""Cutting text into tokens by the rules of `ptb_rules`. At each place the longest match wins.

>>> list(lex("isn't(5.5%)"))
['is', "n't", '-lrb-', '5.5', '%', '-rrb-']
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from vqax_tools.metrics.ptb_rules import RULES

_CUES = {rule.cue: re.compile(rule.cue) for rule in RULES}
_compile = cache(re.compile)


class _CompiledRule(NamedTuple):
    pattern: re.Pattern[str]
    spell: Callable[[str], str]


def lex(piece: str) -> Iterator[str]:
    """The tokens of a piece of text. What no rule matches is punctuation or unknown, and is left out."""
    rules = _rules_cued_by(piece)
    text = piece + "  "  # some rules look at the two characters after their token
    position = 0
    while position < len(piece):
        found = _longest_match(rules, text, position)
        if found is None:
            position += 1
            continue
        rule, match = found
        has_context = match.lastgroup == "after"
        end = match.start("after") if has_context else match.end()
        yield rule.spell(text[position:end])
        position = end


def _rules_cued_by(piece: str) -> list[_CompiledRule]:
    cues = {cue for cue, pattern in _CUES.items() if pattern.search(piece)}
    return [_CompiledRule(_compile(rule.pattern), rule.spell) for rule in RULES if rule.cue in cues]


def _longest_match(
    rules: Sequence[_CompiledRule], text: str, position: int
) -> tuple[_CompiledRule, re.Match[str]] | None:
    """Among equally long matches, the first rule's."""
    best = None
    best_end = -1
    for rule in rules:
        match = rule.pattern.match(text, position)
        if match and match.end() > best_end:
            best = (rule, match)
            best_end = match.end()
    return best
