"""The second stage: which splits a build makes, and what to supply for those that it cannot."""

from collections.abc import Sequence
from typing import NamedTuple

from vqax_tools.build.discover import Sources
from vqax_tools.datasets.definition import Dataset
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.schema import SPLITS, Split


class PlannedSplit(NamedTuple):
    dataset: Dataset
    split: Split

    @property
    def name(self) -> str:
        return f"{self.dataset.info.name}/{self.split}"


def plan(sources: Sources, names: Sequence[str], splits: Sequence[Split], *, may_download: bool) -> list[PlannedSplit]:
    """The `splits` of the datasets `names`. Where either is empty, all that the sources hold."""
    for name in names:
        require_choice("dataset", name, sources.datasets)
    candidates = names or _default_datasets(sources)
    downloadable = _downloadable(sources, names, splits) if may_download else []
    planned = []
    for name, dataset in sources.datasets.items():
        if name not in candidates:
            continue
        for split in dataset.splits:
            is_wanted = not splits or split in splits
            if is_wanted and (sources.offers(name, split) or (name in downloadable and dataset.downloads)):
                planned.append(PlannedSplit(dataset, split))
    for name in names:
        _require_dataset(sources.datasets[name], splits, planned)
    _require_splits(splits, planned)
    return planned


def _default_datasets(sources: Sources) -> list[str]:
    """A pool is large, so it is built only on request, or if a release among the sources has it."""
    pools = {name for release in sources.releases for name in release.pools}
    return [name for name, dataset in sources.datasets.items() if name in pools or not dataset.info.is_pool]


def _downloadable(sources: Sources, names: Sequence[str], splits: Sequence[Split]) -> Sequence[str]:
    """The datasets of which a split may be fetched although no source has any of it."""
    if names:
        return names
    wanted = splits or SPLITS
    offered = [name for name in _default_datasets(sources) if any(sources.offers(name, split) for split in wanted)]
    if not offered:
        return [next(iter(DATASETS))]
    return offered if splits else []


def _require_dataset(dataset: Dataset, splits: Sequence[Split], planned: Sequence[PlannedSplit]) -> None:
    name = dataset.info.name
    possible = [split for split in splits if split in dataset.splits]
    if splits and not possible:
        raise VqaxError(f"{name} has only {' and '.join(dataset.splits)}. Change --split.")
    found = [entry.split for entry in planned if entry.dataset is dataset]
    lacking = [split for split in possible if split not in found]
    if lacking or not found:
        split = lacking[0] if lacking else dataset.splits[0]
        raise VqaxError(f"No source has {name}/{split}. Give --sources {dataset.files_needed(split)}.")


def _require_splits(splits: Sequence[Split], planned: Sequence[PlannedSplit]) -> None:
    found = {entry.split for entry in planned}
    lacking = [split for split in splits if split not in found]
    if planned and not lacking:
        return
    split = lacking[0] if lacking else "test"
    lines = [f"No source has explanations for the {split} split. Give --sources"]
    for name, dataset in DATASETS.items():
        if not dataset.info.is_pool:
            lines.append(f"  for {name}: {dataset.files_needed(split)}")
    raise VqaxError("\n".join(lines))
