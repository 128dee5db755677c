r"""The ways in which one text can be cut into an answer and an explanation.

A text that marks its parts, with JSON, labels or "the answer is", has one cut. Other prose may have several, and
`parsing` chooses between them by looking at the whole column.

>>> cuts_of("**Answer:** yes\n**Explanation:** it is wet", is_answer=lambda text: False)
[Cut(form='labels', answer='yes', explanation='it is wet', is_marked=True)]
>>> [cut.answer for cut in cuts_of("Yes. It is wet because it rains", is_answer=lambda text: False)]
['Yes. It is wet', 'Yes', 'It is wet because it rains']
"""

import re
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from vqax_tools.evaluate.reading.headers import role_of
from vqax_tools.evaluate.reading.wrappers import parse_literal

IsAnswer = Callable[[str], bool]
"""Whether a text is an answer to some row of the split."""

BECAUSE = "because"
ANSWER_LAST = "answer-last"
MAX_WORDS_OF_ANSWER = 4  # unless the split knows it
_MAX_ANSWER_LENGTH = 200
_MAX_COMMAS_IN_ANSWER = 4
_MAX_WORDS_OF_PREAMBLE = 3

_MARKUP = re.compile(
    r"""
    \*{2,3} | (?<!\w)__ | __(?!\w) | ```\w{0,12} | ` | </?(?:b|i|em|strong|p|response|output|result)>
    | ^[ ]{0,8} (?: \#{1,6} | [-*•>] | [1-9][.)](?=[ ]\D{1,20}:) ) [ ]   # what a line begins with
    | ^-{3,80}$
    """,
    re.VERBOSE | re.MULTILINE,
)
_EMPHASIS = re.compile(r"\$?\\boxed\{(?:\\text\{)?([^{}]{1,200})\}{1,2}\$?|(?<!\w)[*_]([^*_\n]{1,2000})[*_](?!\w)")

_ANSWER_NAME = r"(?:(?:final|short|correct|predicted)[ _])?answer|conclusion|prediction"
_EXPLANATION_NAME = (
    r"(?:(?:short|brief)[ _])?explanation|long[ _]answer|reasoning|reason|rationale|justification|evidence|thought"
    r"|(?:here's[ ])?why|because"
)
_OTHER_NAME = r"question|confidence|certainty|note|summary|caption"
_TAG = re.compile(rf"[<\[](/?)({_ANSWER_NAME}|{_EXPLANATION_NAME}|{_OTHER_NAME})[>\]]:?", re.IGNORECASE)
_LABEL = re.compile(
    rf"""
    (?<!\w) ["']? (?:(?:the|my)[ ])?
    (?: (?P<answer>{_ANSWER_NAME}|^A(?=:)) | (?P<explanation>{_EXPLANATION_NAME}|^E(?=:)) | {_OTHER_NAME}|^Q(?=:) )
    (?: ["']? [ ]? [:\uff1a=] | (?P<heading>\??[ ]{{0,2}}$|[ ]-[ ]) )
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_SO = r"(?:so|therefore|thus|hence|in conclusion|which means|that is why)"
_ANSWER_IS = re.compile(
    rf"\b(?:{_SO},? )?(?:the|my) (?:(?:final|correct|short|best|most likely) )?answer "
    r"(?:to (?:the|this|your) question )?(?:is|would be)\b:?",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"""
    \s{0,9} (?: (?:sure|certainly|of\ course|okay) [!,.]
    | here(?:'s|\ is|\ are) \ [^\n:.]{1,60} [:.]
    | (?:based\ on|looking\ at|according\ to|judging\ (?:by|from)) \ (?:the|this) \ (?:image|picture|photo) ,
    | i\ (?:think|believe|would\ say) \b (?=[^\n]{1,40}\bbecause\b) ) \s{1,9}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FAREWELL = re.compile(r"(?<=[.!\n]) ?(?:(?:I )?hope (?:this|that) helps|let me know if|feel free to ask)", re.I)
_LEAD_IN = re.compile(
    r"""
    (?: (?:(?:this\ is|that\ is|that's|it\ is|it's|i\ (?:can\ tell|know|say|think)(?:\ this|\ that|\ so)?)\ )? because
    | the\ reason\ is(?:\ that|\ because)? ) \b [:,]? \s{0,9}
    """,
    re.VERBOSE | re.IGNORECASE,
)

# What may stand between an answer and its explanation. A comma may also stand within the answer.
_SEPARATORS = {
    BECAUSE: re.compile(r"\bbecause\b", re.IGNORECASE),
    "line": re.compile(r"\n"),
    "sentence": re.compile(r"[.!] "),
    "dash": re.compile(r" (?:--?|[-=]>|→|/) |[\u2013\u2014|\t;]|: "),
    "bracket": re.compile(r" \((?=.{1,2000}\)\.?$)"),
    "since": re.compile(r"\b(?:since|as)\b"),
}
_COMMA = re.compile(", ")
_BEFORE_LAST_WORDS = re.compile(rf"(?:\n|[.!] |(?:,| -|;) (?={_SO}\b)| (?:[-=]>|→) )(?:{_SO},? )?", re.IGNORECASE)
_AROUND_ANSWER = " \t\r\n,.:;!-\u2013\u2014|\"'“”({}"


class Cut(NamedTuple):
    form: str
    answer: str
    explanation: str
    is_marked: bool = False
    """Whether the text itself says which part is which. Then either part may be empty."""


def cuts_of(text: str, is_answer: IsAnswer) -> list[Cut]:
    """The possible cuts, the likeliest first. None for a text that is all of a piece."""
    cut = _json_cut(text)
    if cut:
        return [cut]
    text = _without_courtesies(without_markup(text))
    cut = _labelled_cut(text, is_answer) or _announced_cut(text, is_answer)
    if cut:
        return [cut]
    return [*_answer_first_cuts(text, is_answer), *_answer_last_cuts(text)]


def without_markup(text: str) -> str:
    """Without Markdown, simple HTML and LaTeX's box."""
    text = _MARKUP.sub("", text.replace("\r\n", "\n"))
    return _EMPHASIS.sub(lambda match: match[1] or match[2], text).strip()


def without_lead_in(explanation: str) -> str:
    """Without words such as "This is because", which only join it to the answer."""
    lead_in = _LEAD_IN.match(explanation)
    return explanation[lead_in.end() :] if lead_in else explanation


def is_short(answer: str) -> bool:
    return 1 <= len(answer.split()) <= MAX_WORDS_OF_ANSWER


def _without_courtesies(text: str) -> str:
    for _ in range(2):  # "Sure! Here is my answer:"
        preamble = _PREAMBLE.match(text)
        if preamble:
            text = text[preamble.end() :]
    return _FAREWELL.split(text, maxsplit=1)[0].strip()


def _json_cut(text: str) -> Cut | None:
    """From an object anywhere in the text, as in a fenced block."""
    start = text.find("{")
    fields = parse_literal(text[start : text.rfind("}") + 1]) if start >= 0 else None
    if not isinstance(fields, dict):
        return None
    parts: list[tuple[str, str | None, str]] = []
    for key, value in fields.items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        items = value if isinstance(value, list) else [value]
        words = " ".join(str(item) for item in items if isinstance(item, str | int | float))
        parts.append((str(key), role_of(str(key)), without_markup(words)))
    answer = _best_part(parts, "answer")
    explanation = _best_part(parts, "explanation")
    if answer is None and explanation is None:
        return None
    return Cut("json", answer or "", _tidy_explanation(explanation or ""), is_marked=True)


def _best_part(parts: list[tuple[str, str | None, str]], role: str) -> str | None:
    """Of (name, role, text): the first with the role, but "Explanation" before "Reasoning", and a final answer."""
    with_role = [(name.lower(), text) for name, its_role, text in parts if its_role == role]
    for wanted in ("final", f"^{role}", ""):
        for name, text in with_role:
            if re.search(wanted, name):
                return text
    return None


def _labelled_cut(text: str, is_answer: IsAnswer) -> Cut | None:
    """From "Answer: ... Explanation: ..." in either order, or the same with headings or tags. One label is enough."""
    text = _TAG.sub(lambda tag: "\n" if tag[1] else f"\n{tag[2]}:", text).strip()
    labels = [label for label in _LABEL.finditer(text) if _is_label(label)]
    if not labels:
        return None
    ends = [label.start() for label in labels[1:]] + [len(text)]
    parts: list[tuple[str, str | None, str]] = []
    for label, end in zip(labels, ends, strict=True):
        role = next((role for role in ("answer", "explanation") if label[role]), None)
        parts.append((label[0], role, text[label.end() : end].strip()))
    unlabelled = text[: labels[0].start()].strip()
    answer = _best_part(parts, "answer")
    explanation = _best_part(parts, "explanation")

    if answer is None and explanation is None:
        # Only labels such as "Confidence:", which end the part that matters.
        cut = _sure_cut(unlabelled, is_answer)
        return cut._replace(form="labels", is_marked=True) if cut.explanation else None
    if answer is None:
        answer = unlabelled
        unlabelled = ""
    cut = _announced_cut(answer, is_answer) or _sure_cut(answer, is_answer)
    explanation = explanation or cut.explanation or unlabelled
    return Cut("labels", cut.answer, _tidy_explanation(explanation), is_marked=True)


def _is_label(label: re.Match[str]) -> bool:
    """Without a colon, it must begin a line."""
    begins_line = label.start() == 0 or label.string[label.start() - 1] == "\n"
    return label["heading"] is None or begins_line


def _announced_cut(text: str, is_answer: IsAnswer) -> Cut | None:
    """From "The answer is X. REASON" or "REASON. So the answer is X"."""
    announcement = _ANSWER_IS.search(text)
    if not announcement:
        return None
    before = text[: announcement.start()].strip()
    cut = _sure_cut(text[announcement.end() :].strip(), is_answer)
    if not is_short(cut.answer) and not is_answer(cut.answer):  # "the answer is written on the big sign"
        return None
    if cut.explanation and len(before.split()) <= _MAX_WORDS_OF_PREAMBLE:
        before = ""
    explanation = f"{_tidy_explanation(before)} {cut.explanation}".strip()
    return Cut("answer-is", cut.answer, explanation, is_marked=True)


def _sure_cut(text: str, is_answer: IsAnswer) -> Cut:
    """Cut a text that is known to begin with its answer, and may have nothing else."""
    whole = Cut("", _tidy_answer(text), "")
    if is_answer(whole.answer):
        return whole
    cuts = _answer_first_cuts(text, is_answer)
    known = [cut for cut in cuts if is_answer(cut.answer) and len(cut.explanation.split()) > 1]
    short = [cut for cut in cuts if is_short(cut.answer) and len(cut.explanation.split()) > 1]
    if known:
        return known[0]
    return min(short, key=lambda cut: len(cut.answer), default=whole)


def _answer_first_cuts(text: str, is_answer: IsAnswer) -> list[Cut]:
    cuts = []
    for form, separator in _SEPARATORS.items():
        # An answer is short, so a separator is sought only near the start.
        match = separator.search(text) if form == "bracket" else separator.search(text, 0, _MAX_ANSWER_LENGTH)
        if match and (form == BECAUSE or match.start() <= _MAX_ANSWER_LENGTH):
            cuts.append(_cut_at(match, form))
    # A label such as "skiing, downhill" goes on past a comma, so the longest known answer is taken.
    commas = islice(_COMMA.finditer(text, 0, _MAX_ANSWER_LENGTH), _MAX_COMMAS_IN_ANSWER)
    at_commas = [_cut_at(match, "comma") for match in commas]
    known = [cut for cut in at_commas if is_answer(cut.answer)]
    return cuts + (known[-1:] or at_commas[:1])


def _cut_at(separator: re.Match[str], form: str) -> Cut:
    answer = _tidy_answer(separator.string[: separator.start()])
    rest = separator.string[separator.end() :].strip()
    if form == BECAUSE:
        return Cut(form, answer, rest)
    if form == "bracket":
        rest = rest.removesuffix(".").removesuffix(")")
    return Cut(form, answer, _tidy_explanation(rest))


def _answer_last_cuts(text: str) -> list[Cut]:
    """From "REASON. Yes." or "REASON, so yes"."""
    separators = list(_BEFORE_LAST_WORDS.finditer(text))
    if not separators:
        return []
    last = separators[-1]
    return [Cut(ANSWER_LAST, _tidy_answer(text[last.end() :]), _tidy_explanation(text[: last.start()]))]


def _tidy_answer(text: str) -> str:
    """A leading point or minus belongs to a number."""
    answer = text.rstrip(_AROUND_ANSWER).strip()
    return answer if re.match(r"[-.]\d", answer) else answer.lstrip(_AROUND_ANSWER)


def _tidy_explanation(text: str) -> str:
    trimmed = text.strip(" \t\r\n,;|}").lstrip(":-\u2013\u2014 ")
    return " ".join(without_lead_in(trimmed).split())
