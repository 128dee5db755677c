"""Choosing items from a release or a pool."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from random import Random

from vqax_annotation.campaign import SETTINGS, Campaign, Item
from vqax_annotation.settings import Kind
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import predicted_dataset, read_predictions
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.metrics.accuracy import is_true_answer
from vqax_tools.release.read import Release
from vqax_tools.schema import EXPLAINED, EXPLAINED_FORM, POOLS, SPLITS, TEXT_COLUMNS, Dataset, Row, Split

TRIVIAL_TYPES = ("how many", "what color", "what is the color", "what number", "what time")
_DEFAULT_COUNTS: dict[Kind, dict[Split, int]] = {
    "explain": dict.fromkeys(SPLITS, 100),
    "point": {"val": 100, "test": 100},
    "judge": {"test": 250},
}
_POOL_SPLIT: dict[str, dict[Split, str]] = {
    "vqa": {"train": "train", "val": "val", "test": "val"},
    "mpii": dict.fromkeys(SPLITS, "train"),
}
_NEW_ITEMS = "New items come from a pool, which `build --dataset vqa` or `--dataset mpii` adds."
_Filter = Callable[[Row], object]


@dataclass(frozen=True)
class Selection:
    """Where items come from, and which are wanted."""

    release: PathLike
    dataset: Dataset | None = None
    """By default a pool for `explain`, if the release has one, and otherwise its explained dataset."""
    counts: Mapping[Split, int] = field(default_factory=dict)
    count: int | None = None
    """For each of the kind's usual splits that `counts` does not name."""
    seed: int = 0
    min_agreement: int = 7
    """How many of VQA's ten annotators must have given the answer."""
    trivial_types: Sequence[str] = TRIVIAL_TYPES
    skip: Sequence[PathLike] = ()
    """Further releases and campaigns whose items are taken, and whose splits bind."""
    again: bool = False
    """Also take items that already have this kind of annotation."""
    pairs: bool = False
    predictions: PathLike | None = None
    photos: Sequence[PathLike] = ()
    download: bool = False


def source_dataset(kind: Kind, selection: Selection, release: Release) -> Dataset:
    pools = [name for name in POOLS if release.parts(name)]
    if kind == "explain" and not selection.dataset and pools:
        if len(pools) > 1:
            raise VqaxError(f"{release.path} holds both the vqa and the mpii pool. Choose one with --dataset.")
        return pools[0]
    dataset = predicted_dataset(selection.predictions, release, selection.dataset)
    if kind != "explain" and dataset not in EXPLAINED:
        raise VqaxError(f"A {kind} campaign needs explained rows. Use --dataset {EXPLAINED_FORM[dataset]}.")
    return dataset


def select(
    kind: Kind, selection: Selection, release: Release, dataset: Dataset, has_photo: _Filter, notes: list[str]
) -> list[Item]:
    """The same release and seed give the same items. What was left out, and why, goes into `notes`."""
    if (kind == "judge") != bool(selection.predictions):
        raise VqaxError("A judge campaign needs --predictions, and the other kinds take none.")
    if selection.pairs and kind != "explain":
        raise VqaxError("--pairs is for explain campaigns.")
    stored = {split: _POOL_SPLIT.get(dataset, {}).get(split, split) for split in SPLITS}
    usual = {
        split: selection.count or n for split, n in _DEFAULT_COUNTS[kind].items() if release.has(dataset, stored[split])
    }
    counts = {**(usual if selection.count or not selection.counts else {}), **selection.counts}
    for split in counts:
        if kind == "explain" and not release.has(dataset, stored[split]):
            raise VqaxError(f"{release.path} has no {dataset}/{stored[split]}. {_NEW_ITEMS}")
    done, split_of = _earlier_work(kind, selection, release, EXPLAINED_FORM[dataset])
    columns = (*TEXT_COLUMNS, "masks")
    rows = {name: {r.id: r for r in release.rows(dataset, name, columns)} for name in {stored[s] for s in counts}}
    items: list[Item] = []
    for split in [split for split in SPLITS[::-1] if split in counts]:  # test first, as it has the fewest to pick from
        own, random = rows[stored[split]], Random(f"{selection.seed} {split}")
        filters: dict[str, _Filter] = {"have no photo": has_photo}
        generated: dict[str, str] = {}
        if selection.predictions:
            generated = _comparable(selection.predictions, release, dataset, split, own)
            filters["have no prediction that explains the true answer"] = partial(_has_text, generated)
        elif not selection.again:
            filters["are already annotated"] = lambda row: row.id not in done
        if dataset not in EXPLAINED:
            filters |= _worth_explaining(selection)
        if selection.pairs:
            filters["have no complement"] = partial(_has_complement, own, has_photo)
        chosen: list[Row] = []
        for row in _in_turn(
            _passing(own.values(), filters, split, notes), random, balanced=EXPLAINED_FORM[dataset] == "act-x"
        ):
            if len(chosen) < counts[split] and (dataset in EXPLAINED or _claim(split_of, row, split)):
                chosen.append(row)
        if len(chosen) < counts[split]:
            notes.append(f"{split}: only {len(chosen):,} items qualify, not {counts[split]:,}.")
        for row in chosen:
            item = Item(split, row, contrast=own[row.complement_id] if selection.pairs and row.complement_id else None)
            if generated:
                item.generated, item.human = generated[row.id], random.choice(row.explanations)
            items.append(item)
    if not items:
        remedies = [_NEW_ITEMS] * (kind == "explain" and dataset in EXPLAINED) + ["See --again, --photos and --count."]
        raise VqaxError(" ".join([f"No item of {release.path} qualifies.", *notes, *remedies]))
    return items


def _has_text(generated: Mapping[str, str], row: Row) -> bool:
    return bool(generated.get(row.id))


def _has_complement(rows: Mapping[str, Row], has_photo: _Filter, row: Row) -> bool:
    return bool((other := rows.get(row.complement_id or "")) and has_photo(other))


def _worth_explaining(selection: Selection) -> dict[str, _Filter]:
    trivial = tuple(selection.trivial_types)
    return {
        "have too little agreement": lambda r: not r.answers or r.answers.count(r.answer) >= selection.min_agreement,
        "are trivial": lambda row: not (row.question_type or "").startswith(trivial),
    }


def _passing(rows: Iterable[Row], filters: Mapping[str, _Filter], split: str, notes: list[str]) -> list[Row]:
    kept, left_out = [], Counter[str]()
    for row in rows:
        if reason := next((reason for reason, passes in filters.items() if not passes(row)), None):
            left_out[reason] += 1
        else:
            kept.append(row)
    if left_out:
        notes.append(f"{split}: left out " + ", ".join(f"{n:,} that {reason}" for reason, n in left_out.items()) + ".")
    return kept


def _in_turn(rows: list[Row], random: Random, *, balanced: bool) -> Iterable[Row]:
    """In a random order and, if `balanced`, one of each activity at a time."""
    random.shuffle(rows)
    by_answer = defaultdict(list)
    for row in rows:
        by_answer[row.answer if balanced else ""].append(row)
    return filter(None, chain.from_iterable(zip_longest(*by_answer.values())))


def _claim(split_of: dict[str, set[str]], row: Row, split: str) -> bool:
    """Bind a row's image and video to `split`, unless another split has either."""
    if any(split_of[key] - {split} for key in _groups(row)):
        return False
    for key in _groups(row):
        split_of[key].add(split)
    return True


def _groups(row: Row) -> list[str]:
    return [f"image {row.image_id}", *([f"video {row.video_id}"] if row.video_id else [])]


def _earlier_work(
    kind: Kind, selection: Selection, release: Release, dataset: Dataset
) -> tuple[set[str], dict[str, set[str]]]:
    """The ids that have this kind of annotation, and the splits that each image and video is in."""
    done: set[str] = set()
    split_of: dict[str, set[str]] = defaultdict(set)
    for path in (release.path, *as_paths(selection.skip)):
        if (path / SETTINGS).is_file():
            other = Campaign(path)
            items = other.items.values() if other.settings.dataset == dataset else ()
            found = [(item.split, item.row, other.settings.kind == kind) for item in items]
        else:
            holder, columns = Release(path), ("image_id", "video_id", "mask_annotators")
            placed = ((p.split, row) for p in holder.parts(dataset) for row in holder.rows(dataset, p.split, columns))
            found = [(split, row, kind == "explain" or bool(row.mask_annotators)) for split, row in placed]
        for split, row, is_done in found:
            if is_done:  # an activity is known by its frame in the pool, but by any key in ACT-X
                done |= {row.id} if dataset == "vqa-x" else {row.id, row.image_id}
            for key in _groups(row):
                split_of[key].add(split)
    return done, split_of


def _comparable(
    path: PathLike, release: Release, dataset: Dataset, split: Split, rows: dict[str, Row]
) -> dict[str, str]:
    """Generated explanations of the true answer. One of a wrong answer would give itself away."""
    found = read_predictions(Path(path), release, dataset, split, rows, partial=True)
    if found.explains == "true" or not found.answers:
        return found.explanations
    return {
        key: text for key, text in found.explanations.items() if is_true_answer(found.answers[key], rows[key].answer)
    }
