"""`--kind explain`: people finish the sentence "The answer is ... because"."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from random import Random

from vqax_annotation.campaign import Campaign, Item
from vqax_annotation.contributions import write_contributions
from vqax_annotation.kinds.definition import (
    UNREADABLE,
    Candidates,
    Kind,
    Offer,
    Reading,
    Screen,
    Submission,
    packaged_screen,
)
from vqax_annotation.labelstudio.regions import parse_regions
from vqax_annotation.settings import Rules
from vqax_annotation.wording import Wording
from vqax_annotation.work import Review
from vqax_tools.release.contributions import Contribution
from vqax_tools.schema import MAX_TEXT_LENGTH, Row, words

_FILLER_WORDS = frozenset(
    "a an the is are was were be it it's its he she they this that there there's because answer person doing of so "
    "yes no not i can see says said".split()
)
# Some people type again the beginning of the sentence that the screen shows, or only its last word.
_RETYPED_LEAD = re.compile(r"^(?:the (?:answer is|person is doing) .{0,120}?)?because\b[\s.,:]*", re.IGNORECASE)
# Thai, Japanese and Chinese, which are written without spaces.
_UNSPACED_CHARACTER = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")
# One person may fairly say "it has a long neck" of several giraffes.
_ALLOWANCE_FOR_ONE_ANSWER = 3


def _candidates(offer: Offer) -> Candidates:
    """With `--pairs`, a row needs its complement: the same question about another photo, with another answer."""
    if not offer.selection.pairs:
        return Candidates({}, lambda row, random: Item(offer.split, row))

    def complement(row: Row) -> Row | None:
        return offer.rows.get(row.complement_id or "")

    def has_complement(row: Row) -> bool:
        other = complement(row)
        return bool(other and other.answer and offer.has_photo(other))

    def make_item(row: Row, random: Random) -> Item:
        return Item(offer.split, row, contrast=complement(row))

    return Candidates({"without a complement": has_complement}, make_item)


def _screen(item: Item, wording: Wording) -> Screen:
    template_file = "explain-pairs.xml" if item.contrast else "explain.xml"
    return packaged_screen(template_file, f"explain-{wording.name}.html")


def _read(campaign: Campaign, submissions: Sequence[Submission]) -> list[Reading]:
    rules = campaign.settings.rules
    readings = [_read_sentence(submission, rules) for submission in submissions]
    for index in _pasted(submissions, readings, rules):
        readings[index] = Reading(readings[index].value, "pasted across items")
    return readings


def _read_sentence(submission: Submission, rules: Rules) -> Reading:
    regions = parse_regions(submission.result)
    if regions is None:
        return UNREADABLE
    typed_words = []
    for region in regions:
        for text in region.value.texts:
            typed_words += text.split()
    sentence = _RETYPED_LEAD.sub("", " ".join(typed_words))
    return Reading(sentence, _problem(sentence, submission.item.row, rules))


def _problem(sentence: str, row: Row, rules: Rules) -> str | None:
    """What is wrong with one explanation, if anything.

    >>> row = Row(id="1", question="Is it cold?", answer="yes")
    >>> _problem("yes it is cold", row, Rules())
    'repeats the question or answer'
    >>> _problem("snow covers the street", row, Rules()) is None
    True
    """
    written = words(sentence)
    if not written:
        return "blank text"
    length = len(written)
    if not sentence.isascii():
        length += len(_UNSPACED_CHARACTER.findall(sentence)) // 2  # a word is taken to be two characters
    if length < rules.min_words:
        return "too short"
    if length > rules.max_words or len(sentence) > MAX_TEXT_LENGTH:
        return "too long"
    given = words(f"{row.question or ''} {row.answer}")
    new_words = set(written).difference(_FILLER_WORDS, given)
    if len(new_words) < rules.min_new_words:
        return "repeats the question or answer"
    return None


def _pasted(submissions: Sequence[Submission], readings: Sequence[Reading], rules: Rules) -> list[int]:
    """The indices of the otherwise good sentences that their author used for too many items."""
    uses: dict[tuple[int, str], list[int]] = defaultdict(list)
    for index, reading in enumerate(readings):
        if not reading.problem:
            sentence = reading.value.lower().rstrip(".!")
            uses[submissions[index].author, sentence].append(index)

    pasted = []
    for indices in uses.values():
        limit = rules.max_items_per_sentence
        if len(indices) <= limit:
            continue
        rows = [submissions[index].item.row for index in indices]
        if len({row.answer for row in rows}) == 1:
            limit *= _ALLOWANCE_FOR_ONE_ANSWER
        if len({row.id for row in rows}) > limit:
            pasted += indices
    return pasted


def _word_overlaps(item: Item, sentences: Sequence[str]) -> list[float]:
    """Jaccard's index: the words that two sentences share, as a share of the words that either has.

    >>> _word_overlaps(Item("test", Row(id="1")), ["a red bus", "A big bus."])
    [0.5]
    """
    vocabularies = [set(words(sentence)) for sentence in sentences]
    return [len(first & second) / len(first | second) for first, second in combinations(vocabularies, 2)]


def _write_results(review: Review, folder: Path) -> None:
    write_contributions(review, folder, _contribution)


def _contribution(item: Item, sentences: dict[str, str]) -> Contribution:
    return Contribution(item.row.id, item.split, explanations=sentences)


EXPLAIN = Kind(
    name="explain",
    counts={"train": 100, "val": 100, "test": 100},
    annotators={"train": 1, "val": 3, "test": 3},
    takes_pools=True,
    done_column="explanations",
    options=("pairs",),
    candidates=_candidates,
    screen=_screen,
    read=_read,
    similarity_name="word_overlap",
    similarities=_word_overlaps,
    write_results=_write_results,
)
