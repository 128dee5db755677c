"""`build`, from top to bottom: discover, plan, fetch, read, join, correct, attach media and write."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

import msgspec

from vqax_tools.build import history, join
from vqax_tools.build.cache import BuildCache
from vqax_tools.build.corrections.apply import Corrections
from vqax_tools.build.corrections.bind import bind
from vqax_tools.build.corrections.table import read_corrections
from vqax_tools.build.descriptions import with_descriptions
from vqax_tools.build.discover import Sources, discover
from vqax_tools.build.draft import Draft
from vqax_tools.build.fetch import download_cache, download_photos, with_downloads
from vqax_tools.build.losses import WouldLoseWork, find_losses
from vqax_tools.build.mask_index import MaskIndex
from vqax_tools.build.media import FinishedRow, attach_media, media_of, photo_digest
from vqax_tools.build.notes import mask_notes
from vqax_tools.build.plan import plan
from vqax_tools.build.report import BuildReport, InvalidRows
from vqax_tools.build.row_rules import without_invalid_rows
from vqax_tools.build.write import WrittenSplit, keep_other_splits, refuse_removed_photos, write_split
from vqax_tools.errors import VqaxError, counted, require_choice
from vqax_tools.io.decoding import printable
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.release.locate import is_release
from vqax_tools.release.manifest import Part
from vqax_tools.release.photos import PhotoIndex
from vqax_tools.release.write import finish_release, replacing_release, write_documents
from vqax_tools.schema import SPLITS, ImageMode, Split


class _Request(NamedTuple):
    datasets: list[str]
    splits: list[Split]
    sources: list[Path]
    photos: list[Path]
    corrections: Path | None
    embed: bool
    may_download: bool
    mirror: str | None
    skip_invalid: bool
    replace: bool
    sample: bool


class _BuiltSplit(NamedTuple):
    written: WrittenSplit
    used_masks: set[str]
    """The labels of the mask files that found their row."""


def build(
    out: PathLike = "release",
    *,
    datasets: Sequence[str] = (),
    splits: Sequence[Split] = (),
    sources: Sequence[PathLike] = (),
    photos: Sequence[PathLike] = (),
    corrections: PathLike | None = None,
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
        corrections: A table of changes, which the release remembers. Without `sources`, they are made in `out`.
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
    if corrections and not (sources or sample) and is_release(out):
        sources = [out]
    request = _Request(
        datasets=list(datasets),
        splits=list(splits),
        sources=as_paths(sources),
        photos=as_paths(photos),
        corrections=Path(corrections) if corrections else None,
        embed=images == "embed",
        may_download=not sample and (download or not sources),
        mirror=mirror,
        skip_invalid=skip_invalid,
        replace=replace,
        sample=sample,
    )
    other_outputs = [download_cache()] if request.may_download else []
    inputs = [*request.sources, *request.photos, *filter(None, [request.corrections])]
    cache = BuildCache(out, request, inputs, other_outputs)
    report = cache.recall()
    if not report:
        report, is_worth_remembering = _build(out, request)
        if is_worth_remembering:
            cache.remember(report)
    return report


def _build(out: Path, request: _Request) -> tuple[BuildReport, bool]:
    """Also returns whether a second try would do the same: a download that failed deserves another."""
    table = read_corrections(request.corrections) if request.corrections else None
    with replacing_release(out) as (staging, old), ExitStack() as stack:
        # Discover, plan and fetch.
        paths = [_draw_sample(request, staging, stack)] if request.sample else request.sources
        sources = stack.enter_context(discover(paths, request.photos, out))
        planned = plan(sources, request.datasets, request.splits, may_download=request.may_download)
        if request.may_download:
            sources = with_downloads(sources, planned, request.mirror, stack)
        generated = sources.are_generated()
        kept = keep_other_splits(old, planned, staging, embed=request.embed, generated=generated) if old else []

        # Read and join.
        corrections = history.remembered_corrections(old, sources)
        drafts = [join.joined_split(sources, entry, corrections) for entry in planned]
        drafts, description_notes = with_descriptions(drafts, sources)

        # Correct.
        photos = PhotoIndex(sources.photos, [*sources.releases, *sources.photo_releases])
        if table:
            corrections = bind(table.lines, drafts, corrections, partial(photo_digest, photos=photos, old=old))
        if old:
            refuse_removed_photos(old, kept, corrections)
        stale_corrections = [finding for draft in drafts for finding in corrections.stale_findings(draft)]
        drafts = [without_invalid_rows(corrections.applied_to(draft)) for draft in drafts]

        # Attach media and write.
        built = [_write(draft, sources, photos, corrections, staging, request) for draft in drafts]
        parts = _require_valid([entry.written for entry in built], skip_invalid=request.skip_invalid)
        infos = history.dataset_infos(sources, planned, old)
        edits = history.inherited_edits(old, sources)
        new = finish_release(
            staging, infos, kept + parts, generated=generated, edits=edits, corrections=corrections.entries
        )
        stack.enter_context(new)

        # Compare with what was there.
        losses = find_losses(old, new, sources.campaigns, corrections) if old else []
        if old and losses and not request.replace:
            raise WouldLoseWork(old, losses)
        changes = history.changes_since_base(new, old, sources)
        if changes:
            write_documents(staging, msgspec.structs.replace(new.manifest, changes=changes), edits=edits)

    notes = [f"Replaced, and lost {entry}" for entry in losses]
    if not request.sample:
        used_masks = {label for entry in built for label in entry.used_masks}
        notes += [*sources.notes, *description_notes, *mask_notes(sources, parts, used_masks)]
    if table:
        notes.append(table.summary)
    if corrections.entries:
        notes.append(f"The release remembers {counted(len(corrections.entries), 'correction')}.")
    report = BuildReport(
        out=str(out),
        digest=new.digest,
        rows=sum(part.counts.rows for part in parts),
        parts=parts,
        findings=new.manifest.findings + stale_corrections,
        notes=[printable(note) for note in notes],
        ok=all(finding.severity != "error" for finding in new.manifest.findings),
    )
    is_repeatable = (
        sources.is_complete
        and not sources.has_files_elsewhere
        and not losses
        and not any(part.rejected for part in parts)
    )
    return report, is_repeatable


def _write(
    draft: Draft, sources: Sources, photos: PhotoIndex, corrections: Corrections, staging: Path, request: _Request
) -> _BuiltSplit:
    if draft.info.is_pool:  # its photos are never read: there are too many, and few will be chosen
        rows = map(FinishedRow, draft.rows.values())
        return _BuiltSplit(write_split(staging, draft, rows, embed=False, skip_invalid=request.skip_invalid), set())
    if request.may_download and request.embed:
        draft, photos = _with_downloaded_photos(draft, photos, request.mirror)
    masks = MaskIndex(sources.masks, draft, sources.datasets)
    media = [media_of(row, draft, photos, masks) for row in draft.rows.values()]
    results = attach_media(draft, media, corrections, embed=request.embed)
    written = write_split(staging, draft, results, embed=request.embed, skip_invalid=request.skip_invalid)
    used_masks = {file.label for found in media for mask in found.masks for file in mask.files}
    return _BuiltSplit(written, used_masks)


def _with_downloaded_photos(draft: Draft, photos: PhotoIndex, mirror: str | None) -> tuple[Draft, PhotoIndex]:
    lacking = [row for row in draft.rows.values() if row.has_photo and not photos.claimants(row)]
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
