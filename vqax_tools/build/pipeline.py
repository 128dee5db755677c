"""`build`, from top to bottom: discover, plan, fetch, and for each split read, join, attach media and write."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, get_args

from vqax_tools.build import descriptions, join
from vqax_tools.build.cache import BuildCache
from vqax_tools.build.discover import Sources, discover
from vqax_tools.build.draft import Draft
from vqax_tools.build.fetch import download_cache, download_photos, with_downloads
from vqax_tools.build.losses import WouldLoseWork, find_losses
from vqax_tools.build.mask_index import MaskIndex
from vqax_tools.build.media import FinishedRow, attach_media
from vqax_tools.build.plan import PlannedSplit, plan
from vqax_tools.build.report import BuildReport, InvalidRows
from vqax_tools.build.row_rules import without_invalid_rows
from vqax_tools.build.write import WrittenSplit, keep_other_splits, write_split
from vqax_tools.errors import VqaxError, counted, first_few, require_choice
from vqax_tools.io.decoding import printable
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.release.card_edits import CardEdits, card_edits
from vqax_tools.release.manifest import Part
from vqax_tools.release.photos import PhotoIndex
from vqax_tools.release.read import Release
from vqax_tools.release.write import finish_release, replacing_release
from vqax_tools.schema import SPLITS, DatasetInfo, ImageMode, Split


class _Request(NamedTuple):
    datasets: list[str]
    splits: list[Split]
    sources: list[Path]
    photos: list[Path]
    embed: bool
    may_download: bool
    mirror: str | None
    skip_invalid: bool
    replace: bool
    sample: bool


class _BuiltSplit(NamedTuple):
    written: WrittenSplit
    description_matches: descriptions.Matches
    used_masks: set[str]
    """The labels of the mask files that found their row."""


def build(
    out: PathLike = "release",
    *,
    datasets: Sequence[str] = (),
    splits: Sequence[Split] = (),
    sources: Sequence[PathLike] = (),
    photos: Sequence[PathLike] = (),
    images: ImageMode = "embed",
    download: bool = False,
    mirror: str | None = None,
    skip_invalid: bool = False,
    replace: bool = False,
    sample: bool = False,
) -> BuildReport:
    """Build a release, or some splits of one. Its other splits, and people's own files and text in it, are kept.

    Args:
        out: The release's folder.
        datasets: Such as ["vqa-x"]. By default each explained one that the sources hold.
        splits: By default each one that the sources hold.
        sources: Folders, files, archives, releases and campaigns. Without any, VQA-X is downloaded.
        photos: Further sources, from which nothing but photos is taken.
        images: "embed" stores the photos in the release, and "link" only names them.
        download: Fetch what the sources lack.
        mirror: An address to download from instead. By default the variable VQAX_MIRROR, if it is set.
        skip_invalid: Build the valid rows, and list the others in the report and the manifest.
        replace: Go on even if rows, sentences, masks or photos that `out` holds would be lost.
        sample: Build a small generated corpus, which needs no sources and no network.

    Returns:
        What was written, read and ignored. Its `ok` is False if the release has errors, such as leakage.

    Raises:
        InvalidRows: Some rows cannot be built.
        WouldLoseWork: `out` holds something that the sources lack.
        VqaxError: A source is missing, unreadable or at odds with another. `out` is as it was after any of these.
    """
    if isinstance(datasets, str) or isinstance(splits, str):
        raise VqaxError('datasets and splits are lists, as in splits=["test"].')
    for split in splits:
        require_choice("split", split, SPLITS)
    require_choice("image mode", images, get_args(ImageMode))
    if sample and (sources or download):
        raise VqaxError("--sample draws its own sources. Leave out --sources and --download.")
    out = Path(out)
    request = _Request(
        datasets=list(datasets),
        splits=list(splits),
        sources=as_paths(sources),
        photos=as_paths(photos),
        embed=images == "embed",
        may_download=not sample and (download or not sources),
        mirror=mirror,
        skip_invalid=skip_invalid,
        replace=replace,
        sample=sample,
    )
    other_outputs = [download_cache()] if request.may_download else []
    cache = BuildCache(out, request, request.sources + request.photos, other_outputs)
    report = cache.recall()
    if not report:
        report, is_worth_remembering = _build(out, request)
        if is_worth_remembering:
            cache.remember(report)
    return report


def _build(out: Path, request: _Request) -> tuple[BuildReport, bool]:
    """Also returns whether a second try would do the same: a download that failed deserves another."""
    with replacing_release(out) as (staging, old), ExitStack() as stack:
        paths = [_draw_sample(request, staging, stack)] if request.sample else request.sources
        sources = stack.enter_context(discover(paths, request.photos, out))
        planned = plan(sources, request.datasets, request.splits, may_download=request.may_download)
        if request.may_download:
            sources = with_downloads(sources, planned, request.mirror, stack)
        generated = sources.are_generated()
        kept = keep_other_splits(old, planned, staging, embed=request.embed, generated=generated) if old else []

        tables = descriptions.read_descriptions(sources)
        photos = PhotoIndex(sources.photos, [*sources.releases, *sources.photo_releases])
        built = [_build_split(entry, sources, tables, photos, staging, request) for entry in planned]
        matches = [entry.description_matches for entry in built]
        descriptions.require_one_dataset_each(tables, matches, sources, planned)
        parts = _require_valid([entry.written for entry in built], skip_invalid=request.skip_invalid)

        infos = _dataset_infos(sources, planned, old)
        edits = _card_edits(old, sources)
        new = stack.enter_context(finish_release(staging, infos, kept + parts, generated=generated, edits=edits))
        losses = find_losses(old, new, sources.campaigns) if old else []
        if old and losses and not request.replace:
            raise WouldLoseWork(old, losses)

    notes = [f"Replaced, and lost {entry}" for entry in losses]
    if not request.sample:
        notes += [*sources.notes, *descriptions.description_notes(tables, matches), *_mask_notes(sources, built)]
    report = BuildReport(
        out=str(out),
        digest=new.digest,
        rows=sum(part.counts.rows for part in parts),
        parts=parts,
        findings=new.manifest.findings,
        notes=[printable(note) for note in notes],
        ok=all(finding.severity != "error" for finding in new.manifest.findings),
    )
    return report, sources.is_complete and not losses and not any(part.rejected for part in parts)


def _build_split(
    planned: PlannedSplit,
    sources: Sources,
    tables: Sequence[descriptions.DescriptionTable],
    photos: PhotoIndex,
    staging: Path,
    request: _Request,
) -> _BuiltSplit:
    draft = join.read_split(sources, planned)
    draft = join.with_earlier_release(draft, sources.earlier_release(draft.info.name, draft.split))
    draft = join.with_campaigns(draft, sources.campaigns)
    draft = join.with_photo_facts(draft, sources)
    draft = without_invalid_rows(draft)
    draft, matches = descriptions.with_descriptions(draft, tables)

    if draft.info.is_pool:  # its photos are never read: there are too many, and few will be chosen
        rows = map(FinishedRow, draft.rows.values())
        written = write_split(staging, draft, rows, embed=False, skip_invalid=request.skip_invalid)
        return _BuiltSplit(written, matches, set())

    if request.may_download and request.embed:
        draft, photos = _with_downloaded_photos(draft, photos, request.mirror)
    masks = MaskIndex(sources.masks, draft, sources.datasets)
    results = attach_media(draft, photos, masks, embed=request.embed)
    written = write_split(staging, draft, results, embed=request.embed, skip_invalid=request.skip_invalid)
    used_masks = {file.label for row in draft.rows.values() for file in masks.claimants(row)}
    return _BuiltSplit(written, matches, used_masks)


def _with_downloaded_photos(draft: Draft, photos: PhotoIndex, mirror: str | None) -> tuple[Draft, PhotoIndex]:
    lacking = [row for row in draft.rows.values() if not photos.claimants(row)]
    downloaded = download_photos(draft.info.name, lacking, mirror)
    rejected = []
    for row in lacking:
        if row.image_file in downloaded.failures:
            reason = f"its photo could not be downloaded: {downloaded.failures[row.image_file]}"
            rejected.append(draft.rejection(row.id, reason, "Run again, or use --mirror."))
    return draft.without(rejected), photos.plus(downloaded.files)


def _draw_sample(request: _Request, staging: Path, stack: ExitStack) -> Path:
    from vqax_tools.datasets.registry import DATASETS
    from vqax_tools.sample import SAMPLE_DATASETS, write_sample

    for name in request.datasets:
        require_choice("dataset", name, DATASETS)
    wanted = {DATASETS[name].info.explained_name for name in request.datasets}
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=staging)))
    write_sample(folder, datasets=sorted(wanted) or SAMPLE_DATASETS, splits=request.splits or SPLITS)
    return folder


def _require_valid(written: Sequence[WrittenSplit], *, skip_invalid: bool) -> list[Part]:
    rejected = [rejection for entry in written for rejection in entry.rejected]
    if rejected and not skip_invalid:
        raise InvalidRows(rejected)
    for part, rejected_here in written:
        if not part.shards:
            why = f" The first of {len(rejected_here):,} rejected: {rejected_here[0].reason}." if rejected_here else ""
            raise VqaxError(f"{part.name} has no valid rows, so nothing was written.{why}")
    return [entry.part for entry in written]


def _dataset_infos(sources: Sources, planned: Sequence[PlannedSplit], old: Release | None) -> list[DatasetInfo]:
    """Known datasets first, in the order of their registry. One that is only kept stays as the old release says."""
    by_name = {name: dataset.info for name, dataset in sources.datasets.items()}
    rebuilt = {entry.dataset.info.name for entry in planned}
    for info in old.manifest.datasets if old else ():
        if info.name not in rebuilt:
            by_name[info.name] = info
    return list(by_name.values())


def _card_edits(old: Release | None, sources: Sources) -> CardEdits | None:
    """People's text in the card of `--out` or, if that has none, of a release that is being extended."""
    releases = [old, *sources.releases] if old else sources.releases
    return next((edits for edits in map(card_edits, releases) if edits), None)


def _mask_notes(sources: Sources, built: Sequence[_BuiltSplit]) -> list[str]:
    notes = []
    parts = [entry.written.part for entry in built]
    explained = [part for part in parts if not sources.datasets[part.dataset].info.is_pool]
    used = {label for entry in built for label in entry.used_masks}
    other_splits = set(SPLITS) - {part.split for part in explained}
    unused = [
        file for file in sources.masks if file.label not in used and Path(file.label).parent.name not in other_splits
    ]
    if unused:
        subject = counted(len(unused), "mask file matches", "mask files match")
        notes.append(f"{subject} no row that was built: {first_few(file.name for file in unused)}")
    # Only the datasets of Park et al. have masks upstream, and only in val and test.
    with_upstream_masks = [part for part in explained if sources.datasets[part.dataset].info.original_layout]
    bare = [part.name for part in with_upstream_masks if part.split != "train" and not part.counts.masks]
    if bare:
        notes.append(
            f"No masks for {', '.join(bare)}. They have no known download: add visual/<split>/<id>.npy to --sources."
        )
    return notes
