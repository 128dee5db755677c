"""Cutting text into tokens by the rules of `ptb_rules`. At each place the longest match wins.

>>> list(lex("isn't(5.5%)"))
['is', "n't", '-lrb-', '5.5', '%', '-rrb-']
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from vqax_tools.metrics.ptb_rules import RULES, Rule

_CUES = {rule.cue: re.compile(rule.cue) for rule in RULES}
_compile = cache(re.compile)


class _Matcher:
    """One rule at work on one text. It remembers how far the rule is known to fail."""

    def __init__(self, rule: Rule) -> None:
        self.spell = rule.spell
        self._pattern = _compile(rule.pattern)
        self._dead_end = _compile(rule.dead_end) if rule.dead_end else None
        self._fails_before = 0

    def match(self, text: str, position: int) -> re.Match[str] | None:
        if position < self._fails_before:
            return None
        match = self._pattern.match(text, position)
        if not match and self._dead_end:
            dead_end = self._dead_end.match(text, position)
            if dead_end:
                self._fails_before = dead_end.end()
        return match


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


def _rules_cued_by(piece: str) -> list[_Matcher]:
    cues = {cue for cue, pattern in _CUES.items() if pattern.search(piece)}
    return [_Matcher(rule) for rule in RULES if rule.cue in cues]


def _longest_match(rules: Sequence[_Matcher], text: str, position: int) -> tuple[_Matcher, re.Match[str]] | None:
    """Among equally long matches, the first rule's."""
    best = None
    best_end = -1
    for rule in rules:
        match = rule.match(text, position)
        if match and match.end() > best_end:
            best = (rule, match)
            best_end = match.end()
    return best
