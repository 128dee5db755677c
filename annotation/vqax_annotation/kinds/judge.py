"""`--kind judge`: people compare a model's explanation with a person's, without knowing which is which."""

import re
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from random import Random

from vqax_annotation.campaign import Campaign, Item
from vqax_annotation.judgement import Judgement, judgement_of
from vqax_annotation.kinds.definition import (
    UNREADABLE,
    Candidates,
    Filters,
    Kind,
    Offer,
    Reading,
    Screen,
    Submission,
    packaged_screen,
)
from vqax_annotation.labelstudio.regions import parse_regions
from vqax_annotation.wording import Wording
from vqax_annotation.work import Review
from vqax_tools.io.spreadsheet import write_csv
from vqax_tools.metrics.options import ReadingOptions
from vqax_tools.schema import Row, words

# A rating says what the generated explanation is, beside the person's.
_WORSE = -1
_EQUIVALENT = 0
_BETTER = 1
_RATING_NAMES = {_WORSE: "worse", _EQUIVALENT: "equivalent", _BETTER: "better"}

# Traces of a model's tokenizer: "is n't", "<unk>", and "-lrb-" for a bracket.
_SPACE_IN_CONTRACTION = re.compile(r" (?=n't\b|'(?:s|re|ve|ll|d|m)\b)", re.IGNORECASE)
_SPECIAL_TOKEN = re.compile(r"<\w+>|-[lr][rsc]b-", re.IGNORECASE)
_LEADING_BECAUSE = re.compile(r"^\W*because\b", re.IGNORECASE)


def blind(sentence: str) -> str:
    """Bare words, since capitals, punctuation and spacing would tell a model's sentence from a person's.

    >>> blind("because it 's a <unk> two-storey bus ."), blind("It's a two storey bus!")
    ("it's a two storey bus", "it's a two storey bus")
    """
    sentence = sentence.replace("\u2019", "'")
    sentence = _SPACE_IN_CONTRACTION.sub("", sentence)
    sentence = _LEADING_BECAUSE.sub(" ", sentence)
    sentence = _SPECIAL_TOKEN.sub(" ", sentence)
    return " ".join(words(sentence.replace("-", " ")))


def _candidates(offer: Offer) -> Candidates:
    """A row needs a person's explanation and the model's. One of a wrong answer would give the model away."""
    from vqax_tools.evaluate.predictions import read_predictions
    from vqax_tools.metrics.accuracy import Grader

    selection = offer.selection
    options = ReadingOptions(
        captions=selection.captions,
        id_column=selection.id_column,
        answer_column=selection.answer_column,
        explanation_column=selection.explanation_column,
        text_column=selection.text_column,
    )
    predictions = read_predictions(
        Path(selection.predictions or ""),
        offer.release,
        offer.dataset,
        offer.split,
        offer.rows,
        partial=True,
        options=options,
    )

    rule = offer.release.info(offer.dataset).answer_rule
    grader = Grader.for_answers(rule, predictions.decisions.values(), offer.rows.values())

    def explains_true_answer(row: Row) -> bool:
        if predictions.explains == "true" or not predictions.decisions:
            return True
        return grader.is_true(predictions.decisions.get(row.id, ""), row)

    def make_item(row: Row, random: Random) -> Item:
        return Item(offer.split, row, human=random.choice(row.explanations), generated=predictions.explanations[row.id])

    filters: Filters = {
        "without a person's explanation": lambda row: bool(row.explanations),
        "without a generated explanation": lambda row: bool(predictions.explanations.get(row.id)),
        "with a wrong predicted answer": explains_true_answer,
    }
    return Candidates(filters, make_item, predictions.notes)


def _screen(item: Item, wording: Wording) -> Screen:
    return packaged_screen("judge.xml", "judge.html")


def _generated_side(campaign: Campaign, item: Item) -> str:
    """Either "a" or "b". It comes from the campaign's secret, so nothing on the server tells."""
    number = int(campaign.token("side", item.row.id), 16)
    return "a" if number % 2 == 0 else "b"


def _task_text(campaign: Campaign, item: Item) -> dict[str, str]:
    generated = blind(item.generated or "")
    human = blind(item.human or "")
    if _generated_side(campaign, item) == "a":
        return {"a": generated, "b": human}
    return {"a": human, "b": generated}


def _read(campaign: Campaign, submissions: Sequence[Submission]) -> list[Reading]:
    return [_read_rating(campaign, submission) for submission in submissions]


def _read_rating(campaign: Campaign, submission: Submission) -> Reading:
    regions = parse_regions(submission.result)
    if regions is None:
        return UNREADABLE
    choices = []
    for region in regions:
        choices += [choice.lower() for choice in region.value.choices or ()]
    if choices == ["tie"]:
        return Reading(_EQUIVALENT)
    if choices == [_generated_side(campaign, submission.item)]:
        return Reading(_BETTER)
    if choices in (["a"], ["b"]):
        return Reading(_WORSE)
    return Reading(None, "no valid choice")


def _same_ratings(item: Item, ratings: Sequence[int]) -> list[float]:
    return [float(first == second) for first, second in combinations(ratings, 2)]


def _alpha(review: Review) -> dict[str, float]:
    from vqax_annotation.krippendorff import krippendorff_alpha

    alpha = krippendorff_alpha(review.accepted_values())
    return {} if alpha is None else {"krippendorff_alpha": alpha}


def _judgement(review: Review) -> Judgement | None:
    """An item passes if most of its judges rate the generated explanation as equivalent or better."""
    campaign = review.campaign
    passed = []
    for token in review.finished:
        panel_size = campaign.annotators_needed(campaign.items[token])
        panel = review.accepted[token][:panel_size]  # surplus judges must not change the rule
        in_favour = sum(work.value != _WORSE for work in panel)
        passed.append(in_favour > panel_size / 2)
    return judgement_of(passed) if passed else None


def _write_results(review: Review, folder: Path) -> None:
    table = []
    for token, item in review.campaign.items.items():
        for work in review.accepted.get(token, ()):
            table.append((item.row.id, review.pseudonym(work), _RATING_NAMES[work.value], item.generated, item.human))
    write_csv(folder / "ratings.csv", ("id", "judge", "generated is", "generated", "human"), table)


JUDGE = Kind(
    name="judge",
    counts={"test": 250},
    annotators={"train": 3, "val": 3, "test": 3},
    options=("predictions", "captions", "id_column", "answer_column", "explanation_column", "text_column"),
    required_options=("predictions",),
    candidates=_candidates,
    screen=_screen,
    task_text=_task_text,
    read=_read,
    similarity_name="same_rating",
    similarities=_same_ratings,
    further_agreement=_alpha,
    judgement=_judgement,
    write_results=_write_results,
)
