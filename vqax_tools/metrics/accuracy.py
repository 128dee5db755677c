"""VQA accuracy (Antol et al. 2015), and plain accuracy for activities."""

import re
from collections.abc import Sequence
from functools import lru_cache

_NUMBERS = {word: str(n) for n, word in enumerate("zero one two three four five six seven eight nine ten".split())}
_NUMBERS["none"] = "0"
_ARTICLES = ("a", "an", "the")
_MARKS = re.compile(r"""[;/\[\]"{}()=+\\_\-><@`,?!]""")
# The official table restores one missing apostrophe in these. Its entries with a capital I never apply.
_CONTRACTIONS = """
ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't he'd he'd've
he's how'd how'll how's isn't it'd it'd've it'll ma'am mightn't mightn't've might've mustn't must've needn't not've
o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've somebody'd somebody'd've somebody'll
somebody's someone'd someone'd've someone'll someone's something'd something'd've something'll that's there'd
there'd've there're there's they'd they'd've they'll they're they've 'twas wasn't we'd've we've weren't what'll
what're what's what've when's where'd where's where've who'd who'd've who'll who's who've why'll why're why's won't
would've wouldn't wouldn't've y'all y'all'll y'all'd've you'd you'd've you'll you're you've
"""
_RESTORED = {
    word[:at] + word[at + 1 :]: word for word in _CONTRACTIONS.split() for at, mark in enumerate(word) if mark == "'"
}


@lru_cache(maxsize=1 << 16)
def normalize_answer(answer: str) -> str:
    """As the official VQA script: no case, punctuation or articles; digits for number words; apostrophes restored."""
    text = " ".join(answer.split())
    has_thousands = re.search(r"\d,\d", text)
    # A mark that anywhere stands beside a space vanishes. Any other separates words.
    plain = _MARKS.sub(
        lambda mark: "" if has_thousands or f"{mark[0]} " in text or f" {mark[0]}" in text else " ", text
    )
    words = re.sub(r"\.(?!\d)", "", plain).lower().split()
    return " ".join(_RESTORED.get(word) or _NUMBERS.get(word, word) for word in words if word not in _ARTICLES)


def vqa_accuracy(answer: str, given: Sequence[str]) -> float:
    """The mean, over the ways of leaving one annotator out, of min(1, matches / 3)."""
    matches = list(map(normalize_answer, given)).count(normalize_answer(answer))
    return (matches * min(1, (matches - 1) / 3) + (len(given) - matches) * min(1, matches / 3)) / len(given)


def short_label(activity: str) -> str:
    """NLX-GPT cuts each activity at its first comma."""
    return activity.partition(",")[0]


def is_true_answer(answer: str, true: str) -> bool:
    """Whether `answer` is the majority's answer or the activity, in full or in its short form."""
    return normalize_answer(answer) in (normalize_answer(true), normalize_answer(short_label(true)))
