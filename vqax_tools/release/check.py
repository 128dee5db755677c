"""`check`: is a release intact, well-formed and free of leakage?"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import msgspec

from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.files import PathLike, file_sha256
from vqax_tools.io.images import open_image, probe_image
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.progress import track
from vqax_tools.release.card import render_card
from vqax_tools.release.card_edits import loads_the_same
from vqax_tools.release.leakage import twin_findings
from vqax_tools.release.lint import lint
from vqax_tools.release.look_alikes import Thumbnail, look_alikes, thumbnail_of
from vqax_tools.release.manifest import CARD, Finding, Part, Severity
from vqax_tools.release.opening import own_file
from vqax_tools.release.read import Release
from vqax_tools.schema import Row

_MEDIA_COLUMNS = ("image", "image_id", "image_file", "image_sha256", "width", "height", "masks")


class CheckReport(msgspec.Struct):
    """What `check` found."""

    ok: bool
    """Whether no finding is an error."""
    digest: str
    rows: int
    findings: list[Finding]


class _Fault(NamedTuple):
    code: str
    severity: Severity
    description: str


_WRONG_IMAGE = _Fault("wrong-image", "error", "the image does not have the row's digest and size")
_BROKEN_IMAGE = _Fault("broken-image", "error", "the image does not decode")
_MISFIT_MASK = _Fault("misfit-mask", "error", "a mask is not a grey image of the photo's size")
_EMPTY_MASK = _Fault("empty-mask", "warning", "a mask is empty")
_BROKEN_MASK = _Fault("broken-mask", "error", "a mask does not decode")


class _InspectedRow(NamedTuple):
    row: Row
    """Without its image and masks."""
    thumbnail: Thumbnail | None
    faults: set[_Fault]


def check(release: Release | PathLike) -> CheckReport:
    """Verify digests, columns, ids, every image and every mask, and look for leakage between splits.

    Args:
        release: A release, or its folder.

    Returns:
        The findings. Damage is reported there, and is not raised.

    Raises:
        VqaxError: The folder is not a release.
    """
    if not isinstance(release, Release):
        release = Release(release)
    findings = list(_file_findings(release))
    if not findings:
        findings += [finding for part in release.parts() for finding in part.findings]
        findings += lint(release)
        for dataset in release.explained_datasets:
            findings += _media_findings(release, dataset)
    ok = all(finding.severity != "error" for finding in findings)
    rows = sum(part.counts.rows for part in release.parts())
    return CheckReport(ok, release.digest, rows, findings)


def _file_findings(release: Release) -> Iterator[Finding]:
    for problem in release.damage():
        yield Finding("damaged-file", "error", problem)
    for part in release.parts():
        if sum(shard.rows for shard in part.shards) != part.counts.rows:
            yield Finding("wrong-count", "error", f"{part.name}: the shards do not add up to its count of rows")
    # These are about the folder, so they hold only if no build has replaced it meanwhile.
    folder_findings = [*_card_findings(release), *_document_findings(release), *_stray_shards(release)]
    if release.is_current():
        yield from folder_findings


def _card_findings(release: Release) -> Iterator[Finding]:
    """People may edit the card, as long as `load_dataset` still finds the right rows through it."""
    card = release.card()
    if card is None:
        yield Finding("damaged-file", "error", f"{CARD} is missing")
    elif not loads_the_same(card.decode("utf-8-sig", errors="replace"), render_card(release.manifest)):
        yield Finding("damaged-file", "error", f"the YAML of {CARD} does not describe these shards")


def _document_findings(release: Release) -> Iterator[Finding]:
    for name in release.manifest.files.keys() - {CARD, *release.manifest.shard_paths}:
        path = own_file(release.path, name)
        if not path.is_file():
            yield Finding("damaged-file", "error", f"{name} is missing")
        elif file_sha256(path) != release.manifest.files[name].sha256:
            yield Finding("damaged-file", "error", f"{name} does not match its SHA-256")


def _stray_shards(release: Release) -> Iterator[Finding]:
    for part in release.parts():
        for path in sorted(release.path.glob(f"{part.name}-*.parquet")):
            relative = path.relative_to(release.path).as_posix()
            if relative not in release.manifest.files:
                yield Finding("stray-shard", "error", f"{relative} is not in the manifest, yet would be loaded")


def _media_findings(release: Release, dataset: str) -> Iterator[Finding]:
    photos_by_split = {}
    for part in release.parts(dataset):
        findings, photos_by_split[part.split] = _inspect_part(release, part)
        yield from findings
    for first, second in combinations(photos_by_split, 2):
        twins = _re_encoded_copies(photos_by_split[first], photos_by_split[second])
        yield from twin_findings(release.info(dataset), first, second, twins, "a re-encoded copy")


def _inspect_part(release: Release, part: Part) -> tuple[list[Finding], list[_InspectedRow]]:
    """The findings about its images and masks, and one row for each distinct photo."""
    rows = release.rows(part.dataset, part.split, _MEDIA_COLUMNS)
    ids_by_fault = defaultdict(list)
    by_photo = {}
    for inspected in track(thread_map(_inspect_row, rows, batch=16), f"Checking {part.name}", part.counts.rows):
        for fault in sorted(inspected.faults):
            ids_by_fault[fault].append(inspected.row.id)
        if inspected.thumbnail is not None:
            by_photo[inspected.row.image_sha256] = inspected
    findings = []
    for fault, ids in ids_by_fault.items():
        message = f"{part.name}: in {counted(len(ids), 'row')} {fault.description}"
        findings.append(Finding(fault.code, fault.severity, message, ids))
    return findings, list(by_photo.values())


def _inspect_row(row: Row) -> _InspectedRow:
    faults = {_mask_fault(png, row) for png in row.masks}
    thumbnail = None
    if row.image is not None:
        try:
            thumbnail, digest, size = _inspect_photo(row.image)
            if digest != row.image_sha256 or size != (row.width, row.height):
                faults.add(_WRONG_IMAGE)
        except VqaxError:
            faults.add(_BROKEN_IMAGE)
    light_row = msgspec.structs.replace(row, image=None, masks=[])
    return _InspectedRow(light_row, thumbnail, {fault for fault in faults if fault})


@lru_cache(maxsize=16)  # the questions about one photo are neighbours
def _inspect_photo(data: bytes) -> tuple[Thumbnail, str, tuple[int, int]]:
    return thumbnail_of(data), hashlib.sha256(data).hexdigest(), probe_image(data)


def _mask_fault(png: bytes, row: Row) -> _Fault | None:
    try:
        with open_image(png) as mask:
            is_grey = mask.mode in ("1", "L")
            fits = not row.width or mask.size == (row.width, row.height)
            if not (is_grey and fits):
                return _MISFIT_MASK
            return None if mask.getbbox() else _EMPTY_MASK
    except VqaxError:
        return _BROKEN_MASK


def _re_encoded_copies(first: list[_InspectedRow], second: list[_InspectedRow]) -> Iterator[tuple[Row, Row]]:
    """Pairs that show one picture under other ids and in other bytes. `lint` finds the rest."""
    first_thumbnails = [photo.thumbnail for photo in first if photo.thumbnail is not None]
    second_thumbnails = [photo.thumbnail for photo in second if photo.thumbnail is not None]
    for first_index, second_index in look_alikes(first_thumbnails, second_thumbnails):
        original = first[first_index].row
        copy = second[second_index].row
        if original.image_id != copy.image_id and original.image_sha256 != copy.image_sha256:
            yield original, copy
