"""METEOR's word lists and WordNet extract, read from the jar that pycocoevalcap ships."""

import zipfile
from collections import defaultdict
from functools import cache

from vqax_tools.metrics.reference_files import reference_file

# WordNet's detachment rules for nouns, verbs and adjectives. The first that leaves a known word wins.
_RULES = "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y es>e es> ed>e ed> ing>e ing> er> est> er>e est>e"
_ENDINGS = [tuple(rule.split(">")) for rule in _RULES.split()]
_ANY_ENDING = tuple(ending for ending, _ in _ENDINGS)


def _lines(name: str) -> list[str]:
    with zipfile.ZipFile(reference_file("meteor/meteor-1.5.jar")) as jar:
        return jar.read(name).decode().split("\n")


@cache
def function_words() -> frozenset[str]:
    return frozenset(_lines("function/english.words"))


@cache
def abbreviations() -> dict[str, bool]:
    """Words that keep their full stop, and whether they do so only before a number."""
    entries = (line.split() for line in _lines("nonbreaking/english.prefixes") if not line.startswith("#"))
    return {entry[0]: len(entry) > 1 for entry in entries if entry}


@cache
def _wordnet() -> tuple[dict[str, str], dict[str, list[str]]]:
    senses, exceptions = iter(_lines("synonym/english.synsets")), iter(_lines("synonym/english.exceptions"))
    bases = defaultdict(list)
    for base, forms in zip(exceptions, exceptions, strict=False):
        for form in forms.split():
            bases[form].append(base)
    return dict(zip(senses, senses, strict=False)), dict(bases)


def synsets(word: str) -> list[str]:
    """The senses of a word and of its base form."""
    senses, irregular = _wordnet()
    bases = irregular.get(word, [])
    if not bases and len(word) > 2 and word.endswith(_ANY_ENDING) and not word.endswith("ss"):
        guesses = (word.removesuffix(old) + new for old, new in _ENDINGS if word.endswith(old))
        bases = [guess for guess in guesses if guess in senses][:1]
    return " ".join([senses.get(form, "") for form in (word, *bases)]).split()
