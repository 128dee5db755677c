"""validation.json: what `validate` found, bound to a release's content digest. Reading it needs no torch."""

import re
from pathlib import Path
from typing import Literal

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import LFS_POINTER_START, decode_stored, readable_json
from vqax_tools.release.manifest import VALIDATION, Finding
from vqax_tools.release.opening import own_file
from vqax_tools.release.read import Release

FORMAT_VERSION = 1
Verdict = Literal["pass", "fail", "inconclusive"]
Cause = Literal["photos", "answers", "explanations", "masks", "flipped-masks", "leakage", "integrity"]


class Control(msgspec.Struct):
    """How often held-out rows score higher as they are than with another row's image, answer or mask."""

    name: str
    """Which of `image`, `answer` and `mask` was swapped."""
    verdict: Verdict | Literal["untested"]
    note: str
    """The reason for the verdict."""
    images: int = 0
    """The number of images that were tested."""
    win_rate: float | None = None
    """From 0 to 1. Chance is 0.5."""
    interval: tuple[float, float] | None = None
    """The lower and the upper bound of the win rate."""
    by_split: dict[str, float] = {}
    """The win rate in each split."""


class Suspect(msgspec.Struct):
    """A row whose parts may not belong together."""

    id: str
    split: str
    doubt: str
    """Which of `image`, `answer` and `mask` fits worst."""
    score: float
    """How much worse than in the median row. Higher is more doubtful."""


class DatasetValidation(msgspec.Struct, omit_defaults=True):
    dataset: str
    held_out_rows: int
    """The rows that `scores` are taken on: those of the last split with explanations."""
    scores: dict[str, float]
    """Of the validating models' own answers, sentences and maps, by metric."""
    controls: list[Control]
    causes: list[Cause]
    """What is wrong, if a control failed."""
    suspects: list[Suspect]
    """Most doubtful first."""
    notes: list[str] = []
    """Which rows were not judged, and what limits the scores."""


class Validation(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    digest: str
    """Of the release that was validated."""
    verdict: Verdict
    causes: list[Cause]
    """Why it failed, if it did."""
    significance: float
    """The level at which each bound on a win rate holds."""
    seed: int
    backbone: str
    findings: list[Finding]
    """Those of `check`. If any is an error, nothing was trained."""
    datasets: list[DatasetValidation]
    regressions: list[str] = []
    """What is worse than in an earlier validation, if one was given."""
    not_saved: str | None = None
    """Why `validate` failed to save this report in the release, if it did fail. This is never stored."""


def encode_validation(report: Validation) -> bytes:
    """The content of validation.json."""
    fields = msgspec.structs.asdict(report)
    del fields["not_saved"]
    return readable_json(fields)


def is_validation(data: bytes) -> bool:
    """Tell ours from another validation.json, such as a split of someone's data, even when ours is damaged."""
    has_our_fields = re.search(rb'"format_version"\s*:', data) and re.search(rb'"digest"\s*:', data)
    return bool(has_our_fields) or data.startswith(LFS_POINTER_START)


def read_validation(path: Path) -> Validation:
    """From the file itself, or from a release folder."""
    file = path / VALIDATION if path.is_dir() else path
    if not file.exists():
        raise VqaxError(f"{file} does not exist. Make it with `vqax-tools validate`.")
    return decode_stored(file.read_bytes(), Validation, FORMAT_VERSION, file)


def current_validation(release: Release) -> Validation | None:
    """The release's report, unless it has none or the report is about other content."""
    file = own_file(release.path, VALIDATION)
    if not file.is_file() or not is_validation(file.read_bytes()):
        return None
    report = read_validation(file)
    if report.digest in (release.digest, release.manifest.linked_from):
        return report
    return None
