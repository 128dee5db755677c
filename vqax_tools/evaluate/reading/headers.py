"""What a header hints at. A hint only says which columns to look at first; their content decides."""

import difflib
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

Role = Literal["answer", "explanation", "text"]
"""A "text" may be an answer, an explanation or both."""

# Columns are tried in this order.
NAMED = 0  # by the user
MARKED = 1  # as the model's: pred_answer
PLAIN = 2  # answer, output
SPARE = 3  # caption, reasoning
UNKNOWN = 4  # llava_13b

_ANSWER_WORDS = ("answer", "ans")
_EXPLANATION_WORDS = ("explanation", "explain", "expl", "exp")
_REASON_WORDS = ("rationale", "justification", "reason", "reasoning")
_MODEL_WORDS = set("pred preds predict predicted prediction predictions generated gen model output direct".split())
_OUTPUT_WORDS = set("text response responses completion generation reply result content filtered hypothesis".split())
_SPARE_OUTPUT_WORDS = {"caption", "sentence", "resps"}
_TRUTH_WORDS = set("gt gts true truth gold target ref refs reference references human correct choices doc".split())
_FACT_WORDS = set(
    """type id ids idx index name score scores confidence confidences prob probability logprob logprobs logits length
    len count time acc accuracy annotators difficult finish stop question prompt input instruction arguments image img
    path file url category split hash tokens role explains choice options hint""".split()
)
_TYPO_SIMILARITY = 0.85
_MAX_HEADER_LENGTH = 200


class Hint(NamedTuple):
    role: Role
    rank: int
    names_the_model: bool = False


@lru_cache(maxsize=4096)
def hint_of(header: str) -> Hint | None:
    """None for a header that names the truth, the model's input, or a fact about a prediction.

    >>> hint_of("answer_pred") == Hint("answer", MARKED, names_the_model=True)
    True
    >>> hint_of("gt_answer"), hint_of("answer_type")
    (None, None)
    """
    # In a nested field, such as "response.choices.message.content", the inner names say what it is.
    outer, _, inner = header.rpartition(".")
    own_words = set(header_words(inner))
    outer_words = set(header_words(outer))
    is_truth = bool((own_words | (outer_words - {"choices"})) & _TRUTH_WORDS)
    if is_truth or own_words & _FACT_WORDS or own_words == {"model"}:
        return None

    names_the_model = bool((own_words | outer_words) & _MODEL_WORDS)
    role = role_of(inner)
    if own_words == {"pred"}:  # PJ-X's answer
        role = "answer"
    if role and names_the_model:
        return Hint(role, MARKED, names_the_model=True)
    if role:
        is_spare = bool(outer) or _has_word_like(own_words, _REASON_WORDS)
        return Hint(role, SPARE if is_spare else PLAIN)
    if own_words & (_MODEL_WORDS | _OUTPUT_WORDS):
        return Hint("text", PLAIN, names_the_model=True)
    return Hint("text", SPARE if own_words & _SPARE_OUTPUT_WORDS else UNKNOWN)


def role_of(name: str) -> Literal["answer", "explanation"] | None:
    """Which of the two a header or a key of JSON names, if any."""
    words = header_words(name)
    if _has_word_like(words, _EXPLANATION_WORDS + _REASON_WORDS):
        return "explanation"
    if _has_word_like(words, _ANSWER_WORDS):
        return "answer"
    return None


@lru_cache(maxsize=4096)
def header_words(header: str) -> tuple[str, ...]:
    with_spaces_in_camel_case = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header[:_MAX_HEADER_LENGTH])
    return tuple(re.findall(r"[a-z]+", with_spaces_in_camel_case.lower()))


def _has_word_like(words: Collection[str], names: tuple[str, ...]) -> bool:
    return any(_is_like(word, names) for word in words)


@lru_cache(maxsize=4096)
def _is_like(word: str, names: tuple[str, ...]) -> bool:
    """One of the names, perhaps mistyped or, as in "predexplain", run together with another word."""
    is_close = bool(difflib.get_close_matches(word, names, cutoff=_TYPO_SIMILARITY))
    # A short name, such as "ans", is part of too many other words.
    is_contained = any(len(name) > 4 and name in word for name in names)
    return is_close or is_contained
