"""`check`: is a release intact, well-formed and free of leakage?"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from vqax_tools.errors import VqaxError
from vqax_tools.files import PathLike
from vqax_tools.images import decode_image, open_image, probe_image
from vqax_tools.masks import Grey
from vqax_tools.parallel import thread_map
from vqax_tools.progress import track
from vqax_tools.release.columns import arrow_schema
from vqax_tools.release.lint import leak_severity, lint
from vqax_tools.release.manifest import Finding, Part
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Row

_THUMBNAIL_SIDE = 16
_SAME_PICTURE_LEVELS = 10
"""Re-encoding a JPEG moves a thumbnail's pixels by up to 7 levels. Distinct MPII frames differ by 22 or more."""


class CheckReport(msgspec.Struct):
    ok: bool
    digest: str
    rows: int
    findings: list[Finding]


class _Picture(NamedTuple):
    image_id: str
    sha256: str | None
    thumbnail: Grey


def check(release: Release | PathLike) -> CheckReport:
    """Verify digests, schema, ids, every image and mask, and look for leakage between splits."""
    release = open_release(release)
    findings = [Finding("damaged-file", "error", problem) for problem in release.damage()]
    findings = findings or list(_layout_findings(release))
    if not findings:
        findings = [finding for part in release.parts() for finding in part.findings] + lint(release)
        for dataset in release.explained_datasets:
            pictures = {part.split: _inspect_media(release, part, findings) for part in release.parts(dataset)}
            for first, second in combinations(pictures, 2):
                if ids := _look_alikes(pictures[first], pictures[second]):
                    message = f"{dataset}: {len(ids):,} images of {second} are re-encoded copies of images in {first}"
                    findings.append(Finding("leaked-content", leak_severity(first, second), message, ids))
    ok = all(finding.severity != "error" for finding in findings)
    return CheckReport(ok, release.digest, sum(part.counts.rows for part in release.parts()), findings)


def _layout_findings(release: Release) -> Iterator[Finding]:
    for part in release.parts():
        listed = {shard.path for shard in part.shards}
        for path in sorted(release.path.glob(f"{part.dataset}/{part.split}-*.parquet")):
            if (relative := path.relative_to(release.path).as_posix()) not in listed:
                yield Finding("stray-shard", "error", f"{relative} is not in the manifest, yet would be loaded")
        if sum(shard.rows for shard in part.shards) != part.counts.rows:
            yield Finding("wrong-count", "error", f"{part.name}: the shards do not add up to its count of rows")
        for shard in part.shards:
            try:
                metadata = pq.read_metadata(release.file(shard.path))
            except (pa.ArrowException, OSError):
                yield Finding("wrong-schema", "error", f"{shard.path} is not Parquet")
                continue
            if not metadata.schema.to_arrow_schema().equals(arrow_schema(part.embedded)):
                yield Finding("wrong-schema", "error", f"{shard.path} does not have the columns of a release")
            elif metadata.num_rows != shard.rows or not shard.rows:
                yield Finding("wrong-count", "error", f"{shard.path} has {metadata.num_rows} rows, not {shard.rows}")


def _inspect_media(release: Release, part: Part, findings: list[Finding]) -> list[_Picture]:
    columns = ("image", "image_id", "image_sha256", "width", "height", "masks")
    inspected = thread_map(_inspect_row, release.rows(part.dataset, part.split, columns), batch=16)
    pictures: dict[str | None, _Picture] = {}
    faults: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row_id, picture, row_faults in track(inspected, f"Checking {part.name}", part.counts.rows):
        if picture:
            pictures[picture.sha256] = picture
        for fault in row_faults:
            faults[fault].append(row_id)
    for (code, what), ids in faults.items():
        severity = "warning" if code == "empty-mask" else "error"
        findings.append(Finding(code, severity, f"{part.name}: in {len(ids):,} rows {what}", ids))  # type: ignore[arg-type]
    return list(pictures.values())


def _inspect_row(row: Row) -> tuple[str, _Picture | None, set[tuple[str, str]]]:
    faults, picture = set(), None
    if row.image is not None:
        try:
            thumbnail, described = _inspect_photo(row.image)
            picture = _Picture(row.image_id, row.image_sha256, thumbnail)
            if described != (row.image_sha256, row.width, row.height):
                faults.add(("wrong-image", "the image does not have the row's digest and size"))
        except VqaxError:
            faults.add(("broken-image", "the image does not decode"))
    for png in row.masks:
        try:
            with open_image(png) as mask:
                if mask.mode not in ("1", "L") or (row.width and mask.size != (row.width, row.height)):
                    faults.add(("misfit-mask", "a mask is not a grey image of the photo's size"))
                elif not mask.getbbox():
                    faults.add(("empty-mask", "a mask is empty"))
        except VqaxError:
            faults.add(("broken-mask", "a mask does not decode"))
    return row.id, picture, faults


@lru_cache(maxsize=16)  # the questions about one photo are neighbours
def _inspect_photo(data: bytes) -> tuple[Grey, tuple[str, int, int]]:
    """A thumbnail, and the digest, width and height."""
    # A reduced JPEG decode still reads every coefficient, so it fails wherever a full one would.
    pixels = decode_image(data, at_least=8 * _THUMBNAIL_SIDE)
    thumbnail = pixels.resize((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE), Image.Resampling.BILINEAR)
    return np.asarray(thumbnail), (hashlib.sha256(data).hexdigest(), *probe_image(data))


def _look_alikes(these: list[_Picture], those: list[_Picture]) -> list[str]:
    """Ids in `those` that show a picture of `these` under another id and in other bytes."""
    if not these or not those:
        return []
    from scipy.spatial import KDTree

    def coarse(pictures: list[_Picture]) -> np.ndarray:
        # Block means are no further apart than the pixels, so the tree misses no pair.
        blocks = np.stack([picture.thumbnail for picture in pictures]).reshape(len(pictures), 2, 8, 2, 8, 3)
        return np.asarray(blocks.mean((2, 4), dtype=np.float32)).reshape(len(pictures), -1)

    tree = KDTree(coarse(these))
    thumbnails = np.stack([picture.thumbnail for picture in these]).reshape(len(these), -1)
    found = set()
    for picture, point in zip(those, coarse(those), strict=True):
        near = np.array(tree.query_ball_point(point, _SAME_PICTURE_LEVELS, p=np.inf), dtype=int)
        distances = np.abs(thumbnails[near] - picture.thumbnail.ravel().astype(np.int16)).max(1, initial=0)
        twins = (these[index] for index in near[distances <= _SAME_PICTURE_LEVELS])
        if any(twin.image_id != picture.image_id and twin.sha256 != picture.sha256 for twin in twins):
            found.add(picture.image_id)
    return sorted(found)
