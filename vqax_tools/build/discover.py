"""The first stage: finding out what each file among `--sources` is, by its name."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from vqax_tools.build.own_datasets import read_own_datasets, refuse_undescribed_table, with_columns_of
from vqax_tools.datasets.definition import Dataset
from vqax_tools.datasets.formats.original_layout import GENERATED_MARKER
from vqax_tools.datasets.own.dataset import OwnDataset
from vqax_tools.datasets.own.settings import is_settings_file
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.datasets.source_files import SourceFiles
from vqax_tools.errors import Conflict, VqaxError, counted, first_few
from vqax_tools.io.archives import SourceFile, is_archive
from vqax_tools.io.photo_names import IMAGE_SUFFIXES
from vqax_tools.release.contributions import (
    CAMPAIGN_RESULTS,
    CAMPAIGN_SETTINGS,
    OUTDATED_MARKER,
    CampaignResults,
    decode_results,
)
from vqax_tools.release.locate import locate
from vqax_tools.release.read import Release
from vqax_tools.schema import Split

_Kind = Literal[
    "photo", "mask", "attention map", "descriptions", "campaign results", "marker", "settings", "annotations"
]

# As JSON or plain text, a single "description" is nearly always a file about a dataset.
_DESCRIPTIONS = re.compile(r".*description.*\.(csv|tsv|jsonl|ndjson|parquet|xlsx?)|.*descriptions.*\.(json|txt)")
_ATTENTION_MAP = re.compile(r"/(att_maps|ans-att|exp-att)/[^/]+$")


class CollectedCampaign(NamedTuple):
    label: str
    sha256: str
    results: CampaignResults


@dataclass(frozen=True)
class Sources:
    datasets: Mapping[str, Dataset]
    """All that could be built: the known ones, and any that only a release describes."""
    files: SourceFiles
    photos: Sequence[SourceFile]
    masks: Sequence[SourceFile]
    description_tables: Sequence[SourceFile]
    releases: Sequence[Release]
    photo_releases: Sequence[Release]
    """Releases from which nothing but photos is taken."""
    campaigns: Sequence[CollectedCampaign]
    is_marked_as_generated: bool
    notes: Sequence[str]
    has_files_elsewhere: bool
    """Whether a table names files outside the sources, whose changes no one watches."""
    is_complete: bool = True
    """False if an optional file could not be downloaded."""

    def earlier_release(self, dataset: str, split: Split) -> Release | None:
        """The release among the sources that has this split. If several have, it must be the same in all."""
        by_content = {}
        for release in sorted(self.releases, key=lambda release: release.digest):
            if release.has(dataset, split):
                shards = release.part(dataset, split).shards
                by_content[tuple(release.manifest.files[shard.path].sha256 for shard in shards)] = release
        releases = list(by_content.values())
        if len(releases) > 1:
            raise Conflict(
                f"{releases[0].path} and {releases[1].path} are releases with different {dataset}/{split}. "
                "Supply only one."
            )
        return releases[0] if releases else None

    def offers(self, dataset: str, split: Split) -> bool:
        """Whether any source has rows for this split."""
        if self.earlier_release(dataset, split) or self.datasets[dataset].offers(self.files, split):
            return True
        results = [campaign.results for campaign in self.campaigns if campaign.results.dataset == dataset]
        return any(work.split == split and work.is_new for result in results for work in result.contributions)

    def are_generated(self) -> bool:
        """Whether the rows are generated ones, as in the sample. They never share a release with real ones."""
        example = {release.manifest.generated: str(release.path) for release in self.releases}
        example |= {campaign.results.generated: campaign.label for campaign in self.campaigns}
        explained = [dataset for dataset in self.datasets.values() if not dataset.info.is_pool]
        has_files = any(dataset.offers(self.files, split) for dataset in explained for split in dataset.splits)
        if has_files or self.is_marked_as_generated:
            example[self.is_marked_as_generated] = "the explanation files"
        if len(example) > 1:
            raise Conflict(
                f"Generated data ({example[True]}) cannot join real data ({example[False]}). Supply only one."
            )
        return True in example


@contextmanager
def discover(paths: Sequence[Path], photo_paths: Sequence[Path], out: Path) -> Iterator[Sources]:
    """What is found can be read until the block ends. From `photo_paths`, nothing but photos is taken."""
    with ExitStack() as stack:
        places = {path: locate(path, stack) for path in dict.fromkeys(paths)}
        photo_places = [locate(path, stack) for path in photo_paths]

        by_kind: dict[_Kind, list[SourceFile]] = defaultdict(list)
        for path, place in places.items():
            _require_collected(path, place.files)
            for file in place.files:
                by_kind[_kind_of(file)].append(file)
        for place in photo_places:
            by_kind["photo"] += [file for file in place.files if _kind_of(file) == "photo"]

        releases = [place.release for place in places.values() if place.release]
        for release in releases:
            release.verify()
        all_files = [file for place in (*places.values(), *photo_places) for file in place.files]
        own_datasets = read_own_datasets(by_kind["settings"], all_files)
        own_files = {label for own in own_datasets for label in own.used_files}
        for kind in ("annotations", "descriptions"):
            by_kind[kind] = [file for file in by_kind[kind] if file.label not in own_files]
        campaigns = _read_campaigns(by_kind["campaign results"])
        datasets = _datasets(own_datasets, releases, campaigns)
        file_roles = {pattern: role for dataset in datasets.values() for pattern, role in dataset.file_roles.items()}
        files = SourceFiles(by_kind["annotations"], file_roles)
        own_notes = [note for own in own_datasets for note in own.notes]
        other_releases = [label for place in places.values() for label in place.other_releases]
        sources = Sources(
            datasets=datasets,
            files=files,
            photos=by_kind["photo"],
            masks=by_kind["mask"],
            description_tables=by_kind["descriptions"],
            releases=releases,
            photo_releases=[place.release for place in photo_places if place.release],
            campaigns=campaigns,
            is_marked_as_generated=any(file.name.lower() == GENERATED_MARKER for file in by_kind["marker"]),
            has_files_elsewhere=any(own.has_files_elsewhere for own in own_datasets),
            notes=_release_notes(other_releases, out)
            + _file_notes(files.unknown, by_kind["campaign results"])
            + own_notes,
        )
        if not any(sources.offers(name, split) for name, dataset in datasets.items() for split in dataset.splits):
            refuse_undescribed_table(files.unknown)
        _refuse_unknown_named_files(paths, files.unknown)
        yield sources


def _kind_of(file: SourceFile) -> _Kind:
    name = file.name.lower()
    if name.endswith(IMAGE_SUFFIXES):
        return "photo"
    if name.endswith((".npy", ".npz")):
        return "attention map" if _ATTENTION_MAP.search(file.label) else "mask"
    if name == CAMPAIGN_RESULTS:
        return "campaign results"
    if is_settings_file(name):
        return "settings"
    if name in (GENERATED_MARKER, OUTDATED_MARKER):
        return "marker"
    return "descriptions" if _DESCRIPTIONS.fullmatch(name) else "annotations"


def _datasets(
    own_datasets: Sequence[OwnDataset], releases: Sequence[Release], campaigns: Sequence[CollectedCampaign]
) -> dict[str, Dataset]:
    """What a dataset's own files say about it comes before what a release says, and that before a campaign."""
    others = {own.definition.info.name: own.definition for own in own_datasets}
    for info in [info for release in releases for info in release.manifest.datasets]:
        others[info.name] = with_columns_of(others[info.name], info) if info.name in others else Dataset(info=info)
    for _, _, results in campaigns:
        if results.info and results.info.name in others:
            others[results.info.name] = with_columns_of(others[results.info.name], results.info)
        elif results.info:
            others[results.info.name] = Dataset(info=results.info)
    for label, _, results in campaigns:
        if results.dataset not in DATASETS and results.dataset not in others:
            raise VqaxError(
                f"{label} has work on {results.dataset}, which no other source describes. "
                "Add the campaign's release to --sources."
            )
    return DATASETS | {name: others[name] for name in sorted(others) if name not in DATASETS}


def _require_collected(path: Path, files: Sequence[SourceFile]) -> None:
    """A build must never go without work that a campaign has saved."""
    by_name = {file.name: file for file in files}
    if (path / CAMPAIGN_SETTINGS).is_file() and CAMPAIGN_RESULTS not in by_name:
        raise VqaxError(
            f"{path} is a campaign with no collected explanations or masks. "
            f"Run `vqax-tools campaign collect {path}`, or leave it out: a judge campaign is no source."
        )
    if OUTDATED_MARKER in by_name:
        campaign = _campaign_folder(by_name[OUTDATED_MARKER])
        raise VqaxError(f"{campaign} has saved work that its results lack. Run `vqax-tools campaign collect` on it.")


def _campaign_folder(file_in_results: SourceFile) -> str:
    return Path(file_in_results.label).parent.parent.as_posix()


def _refuse_unknown_named_files(paths: Sequence[Path], unknown: Sequence[SourceFile]) -> None:
    labels = {file.label for file in unknown}
    for path in paths:
        if path.as_posix() in labels and not is_archive(path.name):
            raise VqaxError(
                f"{path} does not have the name of any source. Give it its upstream name (docs/building.md)."
            )


def _read_campaigns(files: Sequence[SourceFile]) -> list[CollectedCampaign]:
    """Each once, and in an order that does not depend on where they lie."""
    by_digest = {}
    for file in files:
        data = file.read()
        campaign = CollectedCampaign(file.label, hashlib.sha256(data).hexdigest(), decode_results(data, file.label))
        by_digest[campaign.sha256] = campaign
    return [by_digest[digest] for digest in sorted(by_digest)]


def _release_notes(other_releases: Sequence[str], out: Path) -> list[str]:
    labels = [label for label in other_releases if Path(label).resolve() != out.resolve()]
    if not labels:
        return []
    return [f"Ignored {counted(len(labels), 'release')} that --sources does not name: {first_few(labels, 3)}"]


def _file_notes(unknown: Sequence[SourceFile], campaign_results: Sequence[SourceFile]) -> list[str]:
    notes = []
    campaigns = {Path(_campaign_folder(file)) for file in campaign_results}
    if campaigns:
        notes.append(f"Read {counted(len(campaigns), 'campaign')}: {first_few(sorted(campaigns))}")
    labels = [file.label for file in unknown if campaigns.isdisjoint(Path(file.label).parents[:2])]
    if labels:
        subject = counted(len(labels), "file whose name is", "files whose names are")
        notes.append(f"Ignored {subject} not a source's: {first_few(labels, 3)}")
    return notes
