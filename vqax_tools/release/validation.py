"""validation.json: what `validate` found, bound to a release's content digest. Reading it needs no torch."""

from pathlib import Path
from typing import Literal

import msgspec

from vqax_tools.io.decoding import decode_stored
from vqax_tools.release.manifest import VALIDATION, Finding
from vqax_tools.release.opening import own_file
from vqax_tools.release.read import Release

FORMAT_VERSION = 1
Verdict = Literal["pass", "fail", "inconclusive"]
Cause = Literal["photos", "answers", "explanations", "masks", "flipped-masks", "leakage", "integrity"]


class Control(msgspec.Struct):
    """How often held-out rows beat copies of themselves in which one pairing is broken. Chance is 0.5."""

    name: str
    verdict: Verdict | Literal["untested"]
    note: str
    images: int = 0
    win_rate: float | None = None
    interval: tuple[float, float] | None = None
    by_split: dict[str, float] = {}


class Suspect(msgspec.Struct):
    id: str
    split: str
    doubt: str
    """Which of `image`, `answer` and `mask` fits worst."""
    score: float


class DatasetValidation(msgspec.Struct):
    dataset: str
    held_out_rows: int
    scores: dict[str, float]
    controls: list[Control]
    causes: list[Cause]
    suspects: list[Suspect]
    """Most doubtful first."""


class Validation(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    digest: str
    verdict: Verdict
    causes: list[Cause]
    significance: float
    seed: int
    backbone: str
    findings: list[Finding]
    datasets: list[DatasetValidation]
    regressions: list[str] = []


def read_validation(path: Path) -> Validation:
    """From the file itself, or from a release folder."""
    file = path / VALIDATION if path.is_dir() else path
    return decode_stored(file.read_bytes(), Validation, FORMAT_VERSION, file)


def current_validation(release: Release) -> Validation | None:
    """The release's report, unless it has none or the report is about other content."""
    if not own_file(release.path, VALIDATION).is_file():
        return None
    report = read_validation(release.path)
    return report if report.digest in (release.digest, release.manifest.linked_from) else None
