"""METEOR's word lists and WordNet extract, read from the jar that pycocoevalcap ships."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from vqax_tools.metrics.reference_files import reference_file

# WordNet's rules for getting from an inflected word to its base: an ending, and what takes its place.
_NOUN_RULES = [("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("men", "man")]
_VERB_RULES = [("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")]
_ADJECTIVE_RULES = [("er", ""), ("est", ""), ("er", "e"), ("est", "e")]
_RULES = _NOUN_RULES + _VERB_RULES + _ADJECTIVE_RULES
_ENDINGS = tuple(ending for ending, _ in _RULES)


@cache
def function_words() -> frozenset[str]:
    """Words such as "the" and "is", which weigh less than others."""
    return frozenset(_lines("function/english.words"))


@cache
def abbreviations() -> dict[str, bool]:
    """Words that keep their full stop, and for each whether it does so only before a number."""
    only_before_number = {}
    for line in _lines("nonbreaking/english.prefixes"):
        if line.strip() and not line.startswith("#"):
            word, *remark = line.split()  # the only remark is #NUMERIC_ONLY#
            only_before_number[word] = bool(remark)
    return only_before_number


def synsets(word: str) -> list[str]:
    """WordNet's numbers for the senses of a word and of its base forms.

    >>> set(synsets("cars")) >= set(synsets("car")) and bool(set(synsets("car")) & set(synsets("automobile")))
    True
    """
    senses_of_word = _senses_of_word()
    senses = []
    for form in (word, *_base_forms(word)):
        senses += senses_of_word.get(form, "").split()
    return senses


def _base_forms(word: str) -> list[str]:
    """Those that WordNet lists for an irregular word, or else the first known word that a rule gives."""
    irregular_bases = _irregular_bases().get(word)
    if irregular_bases:
        return irregular_bases
    if len(word) <= 2 or word.endswith("ss") or not word.endswith(_ENDINGS):
        return []
    for ending, replacement in _RULES:
        if word.endswith(ending):
            base = word.removesuffix(ending) + replacement
            if base in _senses_of_word():
                return [base]
    return []


@cache
def _senses_of_word() -> dict[str, str]:
    """The senses stay one string, with spaces between them, because few of the words are ever looked up."""
    return dict(_line_pairs("synonym/english.synsets"))


@cache
def _irregular_bases() -> dict[str, list[str]]:
    bases_of_form = defaultdict(list)
    for base, forms in _line_pairs("synonym/english.exceptions"):
        for form in forms.split():
            bases_of_form[form].append(base)
    return dict(bases_of_form)


def _line_pairs(name: str) -> Iterator[tuple[str, str]]:
    """For a file in which a line with a word is followed by a line about it."""
    lines = _lines(name)
    return zip(lines[0::2], lines[1::2], strict=False)


def _lines(name: str) -> list[str]:
    with zipfile.ZipFile(reference_file("meteor/meteor-1.5.jar")) as jar:
        return jar.read(name).decode().split("\n")
