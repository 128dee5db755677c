"""What a new release takes over from earlier ones, and what it says about them."""

from collections.abc import Sequence

from vqax_tools.build.corrections.apply import Corrections
from vqax_tools.build.discover import Sources
from vqax_tools.build.plan import PlannedSplit
from vqax_tools.release.card_edits import CardEdits, card_edits
from vqax_tools.release.diff import differing_splits
from vqax_tools.release.manifest import Changes, Correction, SplitChanges
from vqax_tools.release.read import Release
from vqax_tools.schema import DatasetInfo


def dataset_infos(sources: Sources, planned: Sequence[PlannedSplit], old: Release | None) -> list[DatasetInfo]:
    """Known datasets first, in the order of their registry. One that is only kept stays as the old release says."""
    by_name = {name: dataset.info for name, dataset in sources.datasets.items()}
    rebuilt = {entry.dataset.info.name for entry in planned}
    for info in old.manifest.datasets if old else ():
        if info.name not in rebuilt:
            by_name[info.name] = info
    return list(by_name.values())


def inherited_edits(old: Release | None, sources: Sources) -> CardEdits | None:
    """People's text in the card of `--out` or, if that has none, of a release that is being extended."""
    releases = [old, *sources.releases] if old else sources.releases
    return next((edits for edits in map(card_edits, releases) if edits), None)


def remembered_corrections(old: Release | None, sources: Sources) -> Corrections:
    """Those of the releases among the sources, and of `--out`, whose version of a correction wins."""
    releases = [*sources.releases, old] if old else sources.releases
    entries: list[Correction] = []
    for release in releases:
        later = release.manifest.corrections
        entries = [entry for entry in entries if not any(_is_version_of(other, entry) for other in later)] + later
    return Corrections(entries)


def changes_since_base(new: Release, old: Release | None, sources: Sources) -> Changes | None:
    """The base is the release among the sources, or else the one in `--out`."""
    bases = sorted(sources.releases, key=lambda release: release.digest) or ([old] if old else [])
    if not bases:
        return None
    base = bases[0]
    if base.damage(photos=False):  # it is being rebuilt for that very reason
        return base.manifest.changes if base.digest == new.digest else None
    splits = [split for split in differing_splits(base, new) if split.added or split.removed or split.changed]
    if not splits:
        return base.manifest.changes
    counts = [
        SplitChanges(f"{split.dataset}/{split.split}", len(split.added), len(split.removed), split.columns)
        for split in splits
    ]
    return Changes(base.digest, counts)


def _is_version_of(later: Correction, earlier: Correction) -> bool:
    """A correction that supersedes another has taken over its fingerprints."""
    if (later.dataset, later.id) != (earlier.dataset, earlier.id):
        return False
    return later.line == earlier.line or not set(earlier.old).isdisjoint(later.old)
