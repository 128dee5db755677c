"""What a release, and the releases and campaigns of `--skip`, already hold of a dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vqax_annotation.campaign import Campaign
from vqax_annotation.kinds.definition import Kind
from vqax_annotation.pool_splits import groups_of
from vqax_tools.release.contributions import CAMPAIGN_SETTINGS
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import DatasetInfo, Row, Split


class EarlierWork(NamedTuple):
    done_ids: set[str]
    """The rows that have this kind of annotation, or that a campaign is collecting it for."""
    known_splits: dict[str, set[Split]]
    """The splits that each image and video is in, by the names of `groups_of`."""
    notes: list[str]


class _KnownRow(NamedTuple):
    split: Split
    row: Row
    is_done: bool


def earlier_work(kind: Kind, info: DatasetInfo, release: Release, skipped: Sequence[Path]) -> EarlierWork:
    """`info` is of the dataset or the pool that the new items come from."""
    dataset = info.explained_name
    known_rows = list(_rows_of_release(kind, dataset, release))
    notes = []
    for path in skipped:
        found = _rows_at(kind, dataset, path)
        if not found:
            notes.append(f"--skip {path} has no rows of {dataset}, so it changes nothing.")
        known_rows += found

    done = [known.row for known in known_rows if known.is_done]
    done_ids = {row.id for row in done}
    if info.is_pool and not info.has_questions:
        # Such a pool knows a row by its image, whatever id the explained dataset gives it.
        done_ids |= {row.image_id for row in done}
    return EarlierWork(done_ids, _splits_by_group(known_rows), notes)


def _splits_by_group(known_rows: Iterable[_KnownRow]) -> dict[str, set[Split]]:
    splits = defaultdict(set)
    for known in known_rows:
        for group in groups_of(known.row):
            splits[group].add(known.split)
    return dict(splits)


def _rows_at(kind: Kind, dataset: str, path: Path) -> list[_KnownRow]:
    if (path / CAMPAIGN_SETTINGS).is_file():
        return _rows_of_campaign(kind, dataset, Campaign(path))
    with open_release(path) as release:
        return list(_rows_of_release(kind, dataset, release))


def _rows_of_campaign(kind: Kind, dataset: str, campaign: Campaign) -> list[_KnownRow]:
    if campaign.settings.dataset != dataset:
        return []
    is_same_kind = campaign.settings.kind == kind.name
    return [_KnownRow(item.split, item.row, is_same_kind) for item in campaign.items.values()]


def _rows_of_release(kind: Kind, dataset: str, release: Release) -> Iterator[_KnownRow]:
    columns = ["image_id", "video_id"]
    if kind.done_column:
        columns.append(kind.done_column)
    for part in release.parts(dataset):
        for row in release.rows(dataset, part.split, columns):
            is_done = bool(kind.done_column and getattr(row, kind.done_column))
            yield _KnownRow(part.split, row, is_done)
