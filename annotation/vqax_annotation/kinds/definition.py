"""What a kind of campaign is.

The command line imports every kind to list them. So a kind's file imports NumPy, Arrow and the like only inside
the functions that use them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from vqax_annotation.campaign import Campaign, Item
from vqax_annotation.judgement import Judgement
from vqax_annotation.selection import Selection
from vqax_annotation.wording import Wording
from vqax_annotation.work import Review
from vqax_tools.schema import Row, Split

if TYPE_CHECKING:
    from vqax_tools.release.read import Release

Filters = Mapping[str, Callable[[Row], bool]]
"""Tests that a row must pass, by the words that describe the rows which fail, as in "3 rows without a photo"."""

_TEMPLATES = Path(__file__).parents[1] / "templates"


class Offer(NamedTuple):
    """The rows from which the items of one split are chosen."""

    release: "Release"
    dataset: str
    split: Split
    rows: Mapping[str, Row]
    """By id."""
    selection: Selection
    has_photo: Callable[[Row], bool]


class Candidates(NamedTuple):
    """Which rows of an offer a kind can use, and how."""

    filters: Filters
    make_item: Callable[[Row, Random], Item]
    """Called for each chosen row, with the seeded generator of its split."""
    notes: Sequence[str] = ()


class Screen(NamedTuple):
    """What annotators see."""

    template: str
    """Label Studio's XML. It can show $image, $question, $answer, $lead and all of `Kind.task_text`."""
    instructions: str
    """HTML."""


class Submission(NamedTuple):
    """What one person submitted for one item."""

    item: Item
    author: int
    result: msgspec.Raw
    """Label Studio's JSON, which `labelstudio.regions.parse_regions` reads."""


class Reading(NamedTuple):
    """What a submission says, and what is wrong with it."""

    value: Any
    problem: str | None = None
    """The reason for rejecting it, such as "too short"."""


UNREADABLE = Reading(None, "unreadable result")


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One thing to ask of annotators, from choosing the items to writing the results."""

    name: str
    """As typed after `--kind`."""

    # Choosing items
    counts: Mapping[Split, int]
    """The splits that get items by default, and how many each."""
    annotators: Mapping[Split, int]
    """How many people work on an item by default, for every split."""
    max_annotators: int = 1000
    takes_pools: bool = False
    """Whether its work gives a pool's rows what they need to join their dataset."""
    done_column: str | None = None
    """The column that is not empty in the rows of a release that already have such work."""
    options: tuple[str, ...] = ()
    """The fields of `Selection` that it takes, of those that are not for every kind."""
    required_options: tuple[str, ...] = ()
    """Those of `options` that it cannot do without. With any, it cannot take a table of items."""
    candidates: Callable[[Offer], Candidates] | None = None
    """By default it can use every row that has an answer and a photo."""
    advice: Callable[[Sequence[Item], Mapping[Split, int]], list[str]] | None = None
    """Notes for the owner, given the chosen items and the numbers of annotators."""

    # Showing them
    screen: Callable[[Item, Wording], Screen]
    """Given the campaign's first item."""
    task_text: Callable[[Campaign, Item], dict[str, str]] | None = None
    """Further text for the template. Every annotator can read it."""
    needs_a_region: bool = False
    """Whether the editor refuses to submit until something is drawn. That also blocks typed text."""

    # Reviewing the work
    read: Callable[[Campaign, Sequence[Submission]], list[Reading]]
    """One reading for each submission. It gets them all at once, since a rule may compare several."""
    similarity_name: str
    similarities: Callable[[Item, Sequence[Any]], list[float]]
    """How alike each two of an item's values are, from 0 to 1, in the order of `itertools.combinations`."""
    further_agreement: Callable[[Review], dict[str, float]] | None = None
    """Measures of agreement besides the mean similarity, by name."""
    judgement: Callable[[Review], Judgement | None] | None = None
    """For a kind that judges a model: what the judges found."""
    write_results: Callable[[Review, Path], None]
    """Writes the accepted work into an empty folder, whose files `collect` then puts into results/."""


def packaged_screen(template_file: str, instructions_file: str) -> Screen:
    """A screen from two files in templates/."""
    template = (_TEMPLATES / template_file).read_text(encoding="utf-8")
    instructions = (_TEMPLATES / instructions_file).read_text(encoding="utf-8")
    return Screen(template, instructions)
