"""Signs that a column is in a form that the parser does not know, and would get a plausible but wrong score.

Each function returns the sign in words, or None.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from vqax_tools.evaluate.reading.forms import is_short
from vqax_tools.evaluate.reading.known import Known
from vqax_tools.metrics.accuracy import normalize_answer

_SUSPICIOUS_SHARE = 0.3
_ENOUGH_ROWS = 20
_SHARE_OF_A_FORMULA = 0.9
_SHARE_AMONG_PEOPLE = 0.1
_WORD = re.compile(r"\w+")
_YES = re.compile(r"(?<![a-z])yes(?![a-z])", re.IGNORECASE)
_STRUCTURE = re.compile(r"[{}|]|</\w{1,20}>|\\n")


def answers_in_explanations(explanations: Mapping[str, str], known: Known) -> str | None:
    """People hardly ever begin an explanation with its answer, or say "yes" in it."""
    beginning_with_answer = []
    for_yes = []
    for row_id, text in explanations.items():
        answer = known.rows[row_id].answer.lower()
        if answer and text.lower().startswith(f"{answer} "):
            beginning_with_answer.append(text)
        if answer == "yes":
            for_yes.append(text)
    if _are_many(beginning_with_answer, len(explanations)):
        return f"many explanations begin with the answer, as {beginning_with_answer[0][:80]!r} does"
    saying_yes = [text for text in for_yes if _YES.search(text)]
    if len(for_yes) >= _ENOUGH_ROWS and _are_many(saying_yes, len(for_yes)):
        return f"many explanations hold the answer, as {saying_yes[0][:80]!r} does"
    return None


def structure_in_explanations(explanations: Mapping[str, str]) -> str | None:
    structured = [text for text in explanations.values() if _STRUCTURE.search(text)]
    if _are_many(structured, len(explanations)):
        return f"many explanations hold markup, as {structured[0][:80]!r} does"
    return None


def formula_in_explanations(explanations: Mapping[str, str], known: Known) -> str | None:
    """A word with which nearly all explanations begin or end, though they differ and people's do not, is a label."""
    texts = [text for text in explanations.values() if text]
    if len(set(texts)) < max(_ENOUGH_ROWS, len(texts) / 2):
        return None
    for verb, position in {"begin": 0, "end": -1}.items():
        word, count = _words_at(position, texts).most_common(1)[0]
        if count < _SHARE_OF_A_FORMULA * len(texts):
            continue
        references = [row.explanations[0] for row in known.rows.values() if row.explanations]
        if _words_at(position, references)[word] <= _SHARE_AMONG_PEOPLE * len(references):
            return f"nearly all explanations {verb} with {word!r}, as {texts[0][:80]!r} does"
    return None


def words_around_answers(answers: Mapping[str, str], known: Known) -> str | None:
    """A sentence, or the true answer with other words around it, would score 0."""
    wordy = []
    sentences = [text for text in answers.values() if not is_short(text) and text and not known.is_answer(text)]
    if len(sentences) > max(1, len(answers) / 2):
        return f"most answers are sentences, as {sentences[0][:80]!r} is"
    for row_id, text in answers.items():
        true_answer = known.rows[row_id].answer
        is_narrower_label = text.startswith(f"{true_answer}, ")
        if not true_answer or is_narrower_label or known.is_answer(text):
            continue
        if f" {normalize_answer(true_answer)} " in f" {' '.join(_WORD.findall(normalize_answer(text)))} ":
            wordy.append(text)
    if _are_many(wordy, len(answers)):
        return f"many answers have other words around them, as {wordy[0][:80]!r} has"
    return None


def _are_many(texts: list[str], total: int) -> bool:
    return len(texts) > max(1, _SUSPICIOUS_SHARE * total)


def _words_at(position: int, texts: Iterable[str]) -> Counter[str]:
    return Counter((_WORD.findall(text.lower()) or [""])[position] for text in texts)
