r"""Removing what surrounds a model's words: lists saved as text, the prompt, reasoning, and special tokens.

>>> unwrap("['<think>Puddles?</think>\\nyes</s>']")
Unwrapped(text='yes', removed=('list', 'reasoning', 'tokens'))

Every pattern here and in `forms` bounds its repeats, so that time is linear in the text.
"""

import ast
import json
import re
import warnings
from typing import Any, NamedTuple

from vqax_tools.schema import MAX_TEXT_LENGTH

_MAX_LITERAL_LENGTH = 20 * MAX_TEXT_LENGTH  # room for a block of reasoning
_SAVED_LIST = re.compile(r"""\[{1,2}\s?["'{]|\(["']""")
_END_OF_PROMPT = re.compile(
    r"""
    \bASSISTANT: | ^(?:\#\#\#\ ?)?Assistant: | \[/INST\] | ^(?:assistant|model)\n
    | <\|im_start\|>assistant | <\|assistant\|> | <start_of_turn>model | assistant<\|end_header_id\|>
    """,
    re.VERBOSE | re.MULTILINE,
)
_THINKING = r"(?:think|thinking|thought|scratchpad)"
_START_OF_REASONING = re.compile(rf"[<\[◁]{_THINKING}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|>analysis", re.I)
_END_OF_REASONING = re.compile(rf"[<\[◁]/{_THINKING}[>\]▷]|<\|end_of_thought\|>|<\|channel\|>final", re.I)
# "<unk>" is not among these: it stands for a word that the model meant.
_SPECIAL_TOKEN = re.compile(
    r"""
    <[|\uff5c] [^<>\s]{1,40} [|\uff5c]>
    | </?(?i: s | pad | eos | bos | sos | start | end | (?:start|end)_of_\w{1,12} | extra_id_\d{1,3} )>
    | \[(?: CLS | SEP | PAD | EOS | BOS | END )\]
    """,
    re.VERBOSE,
)
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_PLACEHOLDERS = {"", "none", "nan", "null", "n/a", "na", "<na>", "#n/a", "[]", "-", "error"}
_FAILURE = "failed to obtain answer"  # what VLMEvalKit writes when a model raises


class Unwrapped(NamedTuple):
    text: str
    removed: tuple[str, ...]
    """The kinds of wrapper that it had."""


def unwrap(text: str) -> Unwrapped:
    """A text without any wrapper comes back exactly as it is."""
    removed = []
    steps = {"list": _only_item, "prompt": _after_prompt, "reasoning": _without_reasoning, "tokens": _without_tokens}
    for kind, step in steps.items():
        inner = step(text)
        if inner != text:
            removed.append(kind)
            text = inner.strip()
    return Unwrapped(text, tuple(removed))


def is_placeholder(text: str) -> bool:
    """Whether it stands where a program had nothing to write."""
    lowered = text.strip().lower()
    return lowered in _PLACEHOLDERS or lowered.startswith(_FAILURE)


def saved_list(text: str) -> list[Any] | None:
    """The items of a list that was saved as text, as pandas does."""
    items = parse_literal(text.strip()) if _SAVED_LIST.match(text) else None
    return list(items) if isinstance(items, list | tuple) else None


def parse_literal(text: str) -> Any:
    """JSON or a Python literal. None if it is neither."""
    if len(text) > _MAX_LITERAL_LENGTH:
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # about backslashes
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, OverflowError, RecursionError, MemoryError):
        return None


def _only_item(text: str) -> str:
    item: Any = saved_list(text)
    while isinstance(item, list) and len(item) == 1:
        item = item[0]
    return item if isinstance(item, str) else text


def _after_prompt(text: str) -> str:
    return _END_OF_PROMPT.split(text)[-1]


def _without_reasoning(text: str) -> str:
    """The opening mark may have been in the prompt, and the closing mark is missing if the model ran out of tokens."""
    kept = [_START_OF_REASONING.split(piece, maxsplit=1) for piece in _END_OF_REASONING.split(text)]
    if len(kept) > 1 and len(kept[0]) == 1:
        del kept[0]
    return "\n".join(pieces[0] for pieces in kept)


def _without_tokens(text: str) -> str:
    """A line break takes a token's place, since one may stand between the answer and the explanation."""
    return _SPECIAL_TOKEN.sub("\n", _TERMINAL_COLOUR.sub("", text))
