"""Choosing a campaign's items from a release: filter each split's rows, shuffle them, and take the first."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from vqax_annotation.campaign import Item
from vqax_annotation.earlier_work import EarlierWork, earlier_work
from vqax_annotation.kinds.definition import Candidates, Filters, Kind, Offer
from vqax_annotation.pool_splits import assign_splits
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError, counted
from vqax_tools.evaluate.predictions import predicted_dataset
from vqax_tools.io.files import as_paths
from vqax_tools.release.read import Release
from vqax_tools.schema import SPLITS, TEXT_COLUMNS, DatasetInfo, Row, Split

_POOL_OPTIONS = {"min_agreement": "--min-agreement", "trivial_types": "--trivial-type"}


class Choice(NamedTuple):
    items: list[Item]
    notes: list[str]
    """What was left out, and why."""


def source_dataset(kind: Kind, selection: Selection, release: Release) -> DatasetInfo:
    """The dataset or the pool that the items come from."""
    if kind.takes_pools and release.pools and not selection.dataset:
        if len(release.pools) > 1:
            raise VqaxError(f"{release.path} holds the pools {' and '.join(release.pools)}. Choose one with --dataset.")
        return release.info(release.pools[0])
    info = release.info(
        predicted_dataset(selection.predictions, release, selection.dataset, id_column=selection.id_column)
    )
    if info.is_pool and not kind.takes_pools:
        raise VqaxError(f"--kind {kind.name} cannot take the pool {info.name}. Use --dataset {info.explained_name}.")
    return info


def choose_items(
    kind: Kind, selection: Selection, release: Release, info: DatasetInfo, has_photo: Callable[[Row], bool]
) -> Choice:
    """The items that `selection` asks for, out of the dataset or pool `info`.

    Raises:
        VqaxError: The release lacks a split that was asked for, or no row qualifies.
    """
    counts = _counts(kind, selection, release, info)
    earlier = earlier_work(kind, info, release, as_paths(selection.skip))
    rows_by_split = {}
    for source_split in {_source_split(info, split) for split in counts}:
        rows = release.rows(info.name, source_split, (*TEXT_COLUMNS, "masks"))
        rows_by_split[source_split] = {row.id: row for row in rows}

    items = []
    notes = earlier.notes + _notes_on_idle_options(selection, info)
    for split in reversed(SPLITS):
        if split in counts:
            offer = Offer(release, info.name, split, rows_by_split[_source_split(info, split)], selection, has_photo)
            choice = _choose_for_split(kind, offer, counts[split], earlier)
            items += choice.items
            notes += choice.notes
    if not items:
        raise VqaxError(" ".join([f"No item of {release.path} qualifies.", *notes, _remedy(kind, info)]))
    return Choice(items, notes)


def _source_split(info: DatasetInfo, split: Split) -> Split:
    """Where the release keeps the rows for `split`. For instance, VQA-X's test rows come from VQA's val."""
    return info.pool_splits.get(split, split)


def _counts(kind: Kind, selection: Selection, release: Release, info: DatasetInfo) -> dict[Split, int]:
    """How many items each split gets. Counts for single splits, on their own, switch the other splits off."""
    counts = {}
    if selection.count or not selection.counts:
        for split, default in kind.counts.items():
            if release.has(info.name, _source_split(info, split)):
                counts[split] = selection.count or default
    counts.update(selection.counts)
    if not counts:
        raise VqaxError(
            f"{release.path} has no {' or '.join(kind.counts)} split of {info.name}. "
            "Name the split that you want, as in --count train=50."
        )
    return counts


def _choose_for_split(kind: Kind, offer: Offer, count: int, earlier: EarlierWork) -> Choice:
    info = offer.release.info(offer.dataset)
    if kind.candidates:
        candidates = kind.candidates(offer)
    else:
        candidates = Candidates({}, lambda row, random: Item(offer.split, row))
    filters = {**_general_filters(offer, info, earlier), **candidates.filters}
    rows, left_out = _apply_filters(offer.rows.values(), filters)

    random = Random(f"{offer.selection.seed} {offer.split}")
    random.shuffle(rows)
    if not info.has_questions:
        rows = _answers_in_turn(rows)
    items = [candidates.make_item(row, random) for row in rows[:count]]

    notes = list(candidates.notes)
    if left_out:
        reasons = [f"{counted(number, 'row')} {reason}" for reason, number in left_out.items()]
        notes.append(f"{offer.split}: left out {', '.join(reasons)}.")
    is_default_count = not offer.selection.count and offer.split not in offer.selection.counts
    if len(rows) < count:
        notes.append(f"{offer.split}: {counted(len(rows), 'row qualifies', 'rows qualify')}, not {count:,}.")
    elif len(rows) > count and is_default_count:
        notes.append(f"{offer.split}: took {count:,} of the {len(rows):,} rows that qualify. --count takes more.")
    return Choice(items, notes)


def _general_filters(offer: Offer, info: DatasetInfo, earlier: EarlierWork) -> Filters:
    """The filters that do not depend on the kind of campaign."""
    selection = offer.selection
    filters: dict[str, Callable[[Row], bool]] = {}
    if info.is_pool:
        split_of_row = _splits_of_pool_rows(offer, info, earlier.known_splits)
        filters["whose image or video is for another split"] = lambda row: split_of_row.get(row.id) == offer.split
    filters["without an answer"] = lambda row: bool(row.answer)
    filters["without a photo"] = offer.has_photo
    if not selection.again:
        filters["already annotated"] = lambda row: row.id not in earlier.done_ids
    if info.is_pool:
        trivial_types = tuple(selection.trivial_types)
        filters["with too little agreement"] = lambda row: _is_agreed(row, selection.min_agreement)
        filters["with a trivial question"] = lambda row: not (row.question_type or "").startswith(trivial_types)
    return filters


def _splits_of_pool_rows(offer: Offer, info: DatasetInfo, known_splits: Mapping[str, set[Split]]) -> dict[str, Split]:
    source_split = _source_split(info, offer.split)
    sharing = [split for split in SPLITS if _source_split(info, split) == source_split]
    return assign_splits(list(offer.rows.values()), sharing, known_splits)


def _is_agreed(row: Row, min_agreement: int) -> bool:
    return not row.answers or row.answers.count(row.answer) >= min_agreement


def _apply_filters(rows: Iterable[Row], filters: Filters) -> tuple[list[Row], Counter[str]]:
    """The rows that pass, and how many did not, each counted under the first filter that it failed."""
    kept = []
    left_out: Counter[str] = Counter()
    for row in rows:
        for reason, passes in filters.items():
            if not passes(row):
                left_out[reason] += 1
                break
        else:
            kept.append(row)
    return kept, left_out


def _answers_in_turn(rows: Sequence[Row]) -> list[Row]:
    """A row of each answer, then a second of each, and so on. Any beginning of the list is then balanced.

    >>> rows = [Row(id="1", answer=answer) for answer in ("ski", "ski", "ski", "row", "row")]
    >>> [row.answer for row in _answers_in_turn(rows)]
    ['ski', 'row', 'ski', 'row', 'ski']
    """
    by_answer = defaultdict(list)
    for row in rows:
        by_answer[row.answer].append(row)
    in_turn = []
    for one_of_each in zip_longest(*by_answer.values()):
        in_turn += [row for row in one_of_each if row is not None]
    return in_turn


def _notes_on_idle_options(selection: Selection, info: DatasetInfo) -> list[str]:
    notes = []
    if selection.download and not info.downloads_photos:
        notes.append(f"--download had no effect: the photos of {info.name} have no download.")
    for name in selection.changed_options():
        if name in _POOL_OPTIONS and not info.is_pool:
            notes.append(f"{_POOL_OPTIONS[name]} had no effect: it is for pools, and {info.name} is not one.")
    return notes


def _remedy(kind: Kind, info: DatasetInfo) -> str:
    remedy = "See --again, --photos and --count."
    if kind.takes_pools and not info.is_pool:
        remedy += " New items come from rows without an explanation, or from a pool that `build --dataset` adds."
    return remedy
