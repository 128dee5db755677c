"""The tokenizer on hostile text. `test_text_metrics.py` holds it to the reference."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.chat_text import FRAGMENTS, THAI, looping_texts
from vqax_tools.metrics import ptb_lexer
from vqax_tools.metrics.ptb import tokenize
from vqax_tools.metrics.ptb_rules import RULES

# Where a pattern can match in two ways, the time doubles with each repeat of these.
AMBIGUOUS = [THAI, "า" * 200 + "'", "า." * 200 + "'", "1" + "า" * 200 + ".a", "a" + "-non-u.s." * 200 + " a.,"]


@pytest.mark.slow
def test_ambiguous_text_does_not_hang():
    """In a process of its own, because a pattern that backtracks for years holds the interpreter."""
    program = f"from vqax_tools.metrics.ptb import tokenize; list(map(tokenize, {AMBIGUOUS!a}))"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300)


@given(st.text() | st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_any_text_gives_tokens_with_single_spaces(text):
    tokens = tokenize(text)
    assert not tokens or all(tokens.split(" "))


def test_dead_ends_change_no_token(monkeypatch):
    texts = [start + loop * 3 + end for start, loop, end in looping_texts(1000, seed=0)]
    with_dead_ends = [list(ptb_lexer.lex(text)) for text in texts]
    monkeypatch.setattr(ptb_lexer, "RULES", [rule._replace(dead_end=None) for rule in RULES])
    assert [list(ptb_lexer.lex(text)) for text in texts] == with_dead_ends


class CountingPattern:
    def __init__(self, pattern):
        self.pattern = pattern
        self.tries = 0

    def match(self, text, position):
        self.tries += 1
        return self.pattern.match(text, position)


@pytest.mark.parametrize(
    ("loop", "end", "part_of_rule"),
    [
        ("a,", "-", "(?:-(?:"),
        ("a%", "@", "*@"),
        ("a%.", "c", "com|net"),
        ("www.%", "", "(?i:www)"),
        ("1a.", "", "jpeg"),
        ("<!a", "", "<[!?]"),
    ],
)
def test_a_rule_that_reads_to_the_end_and_fails_does_so_once(monkeypatch, loop, end, part_of_rule):
    compile_pattern = ptb_lexer._compile
    counted = {
        rule.pattern: CountingPattern(compile_pattern(rule.pattern)) for rule in RULES if part_of_rule in rule.pattern
    }
    monkeypatch.setattr(ptb_lexer, "_compile", lambda pattern: counted.get(pattern) or compile_pattern(pattern))
    list(ptb_lexer.lex(loop * 200 + end))
    assert 1 <= sum(pattern.tries for pattern in counted.values()) <= 5
