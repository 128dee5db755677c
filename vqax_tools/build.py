"""`build`: turn sources into a release."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_tools.errors import VqaxError, counted, first_few, require_choice
from vqax_tools.files import PathLike, as_paths, cache_folder, link_or_copy
from vqax_tools.progress import track
from vqax_tools.release.manifest import Finding, Part, Rejection
from vqax_tools.release.read import Release
from vqax_tools.release.shards import write_part
from vqax_tools.release.write import finish_release, replacing_release
from vqax_tools.schema import DATASETS, EXPLAINED, EXPLAINED_FORM, SPLITS, Dataset, ImageMode, Row, Split
from vqax_tools.sources.campaigns import annotators_of
from vqax_tools.sources.discover import CAMPAIGN_RESULTS, CAMPAIGN_SETTINGS, Sources
from vqax_tools.sources.join import Draft, Joiner
from vqax_tools.sources.media import with_media
from vqax_tools.sources.plan import downloadable, plan_parts
from vqax_tools.sources.releases import embedded_photos
from vqax_tools.unchanged import BuildMemo


class BuildReport(msgspec.Struct):
    out: str
    digest: str
    rows: int
    """Rows that this build wrote. Splits that it kept are not counted."""
    parts: list[Part]
    findings: list[Finding]
    notes: list[str]
    unchanged: bool = False
    """The same build was already there, so nothing was written."""


class _Options(NamedTuple):
    datasets: Sequence[Dataset]
    splits: Sequence[Split]
    embed: bool
    download: bool
    mirror: str | None
    skip_invalid: bool
    sample: bool


class InvalidRows(VqaxError):
    """Some rows cannot be built. `rejected` holds all of them."""

    def __init__(self, rejected: list[Rejection]) -> None:
        self.rejected = rejected
        by_remedy: dict[str, list[Rejection]] = {}
        for entry in rejected:
            by_remedy.setdefault(entry.remedy, []).append(entry)
        lines = [f"{counted(len(rejected), 'row')} cannot be built, so nothing was written."]
        for remedy, entries in by_remedy.items():
            lines += [f"  {entry.source}, id {entry.id[:200]}: {entry.reason}" for entry in entries[:5]]
            lines += [f"  ... and {len(entries) - 5:,} more"] * (len(entries) > 5) + [remedy]
        super().__init__("\n".join([*lines, "To build the other rows and list these, add --skip-invalid."]))


def build(
    out: PathLike = "release",
    *,
    datasets: Sequence[Dataset] = (),
    splits: Sequence[Split] = (),
    sources: Sequence[PathLike] = (),
    photos: Sequence[PathLike] = (),
    images: ImageMode = "embed",
    download: bool = False,
    mirror: str | None = None,
    skip_invalid: bool = False,
    sample: bool = False,
) -> BuildReport:
    """Build `splits` of `datasets` into the release at `out`, keeping its other splits.

    Without `datasets` or `splits`, builds all that the sources hold. Without `sources`, or with `download`, fetches
    what is lacking. With `sample`, builds a generated corpus instead. `photos` are sources from which nothing
    but photos is taken.
    """
    for name, values, choices in (("dataset", datasets, DATASETS), ("split", splits, SPLITS)):
        for value in values:
            require_choice(name, value, choices)
    require_choice("image mode", images, ("embed", "link"))
    if sample and (sources or download):
        raise VqaxError("--sample draws its own sources. Leave out --sources and --download.")
    source_paths, photo_paths = as_paths(sources), as_paths(photos)
    out, download = Path(out), not sample and (download or not source_paths)
    options = _Options(datasets, splits, images == "embed", download, mirror, skip_invalid, sample)
    memo = BuildMemo(
        out, [options, len(photo_paths)], source_paths + photo_paths, [cache_folder("downloads")] * download
    )
    if earlier := memo.recall():
        return msgspec.structs.replace(msgspec.json.decode(earlier, type=BuildReport), out=str(out), unchanged=True)
    report = _build(out, source_paths, photo_paths, options)
    if not any(part.rejected for part in report.parts):  # a download that failed deserves another try
        memo.remember(msgspec.json.encode(report))
    return report


def _build(out: Path, sources: list[Path], photos: list[Path], options: _Options) -> BuildReport:
    with replacing_release(out) as (staging, old), Sources(out) as found, ExitStack() as cleanup:
        if options.sample:
            from vqax_tools.sample import write_sample

            sources = [Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=staging)))]
            drawn = sorted({EXPLAINED_FORM[name] for name in options.datasets or EXPLAINED}, key=EXPLAINED.index)
            write_sample(sources[0], splits=options.splits or SPLITS, datasets=drawn)
        _gather(found, sources, photos)
        joiner, catalogue = Joiner(found), None
        if options.download:
            from vqax_tools.sources.catalogue import Catalogue

            catalogue = Catalogue(options.mirror)
            catalogue.fetch_annotations(joiner, downloadable(joiner, options.datasets, options.splits))
        plan = plan_parts(joiner, options.datasets, options.splits)
        kept = _keep(old, plan, staging, embed=options.embed, generated=joiner.generated) if old else []

        parts: list[Part] = []
        rejected: list[Rejection] = []
        unused_masks = {key for key, files in found.masks.items() if _is_in_split(files[0].label, plan)}
        for dataset, split in plan:
            draft, embed = joiner.join(dataset, split), options.embed and dataset in EXPLAINED
            if old and old.has(dataset, split):
                _refuse_to_displace(old, draft)
            if catalogue and embed:
                failures = catalogue.fetch_photos(found, draft.rows.values())
                for row in [row for row in draft.rows.values() if row.image_file in failures]:
                    reason = f"its photo could not be downloaded: {failures[row.image_file]}"
                    draft.reject(row.id, reason, "Run again, or use --mirror.")
            parts.append(_write(draft, found, staging, embed=embed, skip_invalid=options.skip_invalid))
            rejected += draft.rejected
            unused_masks -= draft.rows.keys()
        if rejected and not options.skip_invalid:
            raise InvalidRows(rejected)
        for part in parts:
            if not part.shards:
                why = f" The first of {len(rejected):,} rejected: {rejected[0].reason}." if rejected else ""
                raise VqaxError(f"{part.name} has no valid rows, so nothing was written.{why}")
        manifest = finish_release(staging, kept + parts, generated=joiner.generated).manifest
        notes = [] if options.sample else _notes(joiner, parts, sorted(unused_masks), every_split=not options.splits)
    return BuildReport(str(out), manifest.digest, sum(p.counts.rows for p in parts), parts, manifest.findings, notes)


def _refuse_to_displace(old: Release, draft: Draft) -> None:
    """Upstream files may correct a release, but a build must not lose what it has no source for."""
    has_collected_work = any(entry.name == CAMPAIGN_RESULTS for entry in old.part(draft.dataset, draft.split).sources)
    if not (draft.only_from_campaigns or has_collected_work):
        return
    rows = list(old.rows(draft.dataset, draft.split, ("explanation_annotators", "mask_annotators")))
    remedy = f"To extend the release add --sources {old.path}, or choose another --out."
    if draft.only_from_campaigns and (lost := sum(row.id not in draft.rows for row in rows)):
        raise VqaxError(
            f"Building only campaigns into {old.path} would drop {counted(lost, 'row')} of {draft.name}. {remedy}"
        )
    if ids := [row.id for row in rows if not annotators_of(row) <= draft.annotators]:
        raise VqaxError(
            f"{old.path} has campaign work in {draft.name} that these sources lack (ids {first_few(ids, 3)}). {remedy}"
        )


def _gather(found: Sources, paths: list[Path], photos: list[Path]) -> None:
    for path in dict.fromkeys(paths):
        before = len(found.campaigns)
        found.add(path)
        if (path / CAMPAIGN_SETTINGS).is_file() and len(found.campaigns) == before:
            raise VqaxError(
                f"{path} is a campaign with no collected explanations or masks. "
                f"Run `vqax-tools campaign collect {path}`, or leave it out: a judge campaign is no source."
            )
    if found.outdated:
        folder = found.outdated[0].label.rsplit("/", 2)[0]
        raise VqaxError(f"{folder} has saved work that its results lack. Run `vqax-tools campaign collect` on it.")
    for path in photos:
        found.add(path, only_photos=True)
    for release in found.releases:
        release.verify(release.manifest.shard_paths)
        for key, photo in embedded_photos(release):
            found.photos[key].append(photo)


def _keep(
    old: Release, plan: list[tuple[Dataset, Split]], staging: Path, *, embed: bool, generated: bool
) -> list[Part]:
    if old.manifest.generated != generated:
        held, new = ("real", "generated") if generated else ("generated", "real")
        raise VqaxError(f"{old.path} holds {held} data and this build is of {new} data. Choose another --out.")
    kept = [part for part in old.parts() if (part.dataset, part.split) not in plan]
    for part in kept:
        if part.dataset in EXPLAINED and part.dataset in dict(plan) and part.embedded != embed:
            mode = "embed" if part.embedded else "link"
            raise VqaxError(
                f"{old.path} has {part.name} with --images {mode}, and a dataset cannot mix modes. "
                f"Use --images {mode}, rebuild all its splits, or choose another --out."
            )
    old.verify(paths := [shard.path for part in kept for shard in part.shards])
    for path in paths:
        link_or_copy(old.file(path), staging / path)
    return kept


def _write(draft: Draft, found: Sources, staging: Path, *, embed: bool, skip_invalid: bool) -> Part:
    rows = with_media(draft, found, embed=embed) if draft.dataset in EXPLAINED else iter(draft.rows.values())
    # Once the build is bound to fail, rows are still checked, so that the count is complete, but not written.
    worth_writing: Iterator[Row] = (row for row in rows if skip_invalid or not draft.rejected)
    tracked = track(worth_writing, f"Building {draft.name}", len(draft.rows))
    part = write_part(staging, draft.dataset, draft.split, tracked, embedded=embed)
    part.sources, part.findings = sorted(set(draft.sources)), draft.findings
    for entry in draft.rejected:  # by name only: a release holds no local path
        part.rejected.append(msgspec.structs.replace(entry, source=entry.source.rpartition("/")[2]))
    if ids := [entry.id for entry in draft.rejected]:
        message = f"{draft.name}: {len(ids):,} invalid rows were left out"
        part.findings.append(Finding("rejected-row", "warning", message, ids))
    return part


def _is_in_split(label: str, plan: list[tuple[Dataset, Split]]) -> bool:
    return any(f"/{split}/" in label for dataset, split in plan if dataset in EXPLAINED)


def _notes(joiner: Joiner, parts: list[Part], unused_masks: list[str], *, every_split: bool) -> list[str]:
    notes = []
    if unused_masks:
        notes.append(f"{len(unused_masks):,} mask files match no row that was built: {first_few(unused_masks)}")
    if unused := joiner.descriptions.unused():
        scope = "" if every_split else " in these splits"
        notes.append(f"{len(unused):,} descriptions match no image{scope}: {first_few(unused, 2)}")
    if bare := [p.name for p in parts if p.dataset in EXPLAINED and p.split != "train" and not p.counts.masks]:
        notes.append(
            f"No masks for {', '.join(bare)}. They have no known download: add visual/<split>/<id>.npy to --sources."
        )
    return notes
