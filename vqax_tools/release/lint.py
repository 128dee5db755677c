"""Findings that need only a release's text columns: repeated ids, leakage and odd explanations."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal

from vqax_tools.release.manifest import Finding
from vqax_tools.release.read import Release
from vqax_tools.schema import EXPLAINED, VALID_ID, Row, words

_COLUMNS = ("image_id", "image_sha256", "video_id", "explanations")
_BLEMISHES: list[tuple[str, str, Callable[[list[str]], bool]]] = [
    ("wordless-explanation", "an explanation of fewer than two words", lambda ts: any(map(_is_wordless, ts))),
    ("damaged-text", "an explanation with a U+FFFD replacement character", lambda ts: any("\ufffd" in t for t in ts)),
    ("repeated-explanation", "the same explanation twice", lambda ts: len(set(ts)) < len(ts)),
]


def lint(release: Release) -> list[Finding]:
    findings: list[Finding] = []
    for dataset in dict.fromkeys(part.dataset for part in release.parts()):
        columns = _COLUMNS if dataset in EXPLAINED else ()
        splits = {part.split: list(release.rows(dataset, part.split, columns)) for part in release.parts(dataset)}
        for split, rows in splits.items():
            findings += _row_findings(f"{dataset}/{split}", rows)
        for first, second in combinations(splits, 2):
            findings += _leaks(dataset, first, second, splits[first], splits[second])
    return findings


def leak_severity(first: str, second: str) -> Literal["error", "warning"]:
    """Only what a model may have been trained on spoils a score."""
    return "error" if "train" in (first, second) else "warning"


def _is_wordless(text: str) -> bool:
    return len(words(text[:40])) < 2 and len(words(text)) < 2


def _row_findings(name: str, rows: Sequence[Row]) -> Iterator[Finding]:
    counts = Counter(row.id for row in rows)
    if repeated := [row_id for row_id, count in counts.items() if count > 1]:
        yield Finding("repeated-id", "error", f"{name}: {len(repeated):,} ids occur more than once", repeated)
    if unsafe := [str(row_id) for row_id in counts if not VALID_ID.fullmatch(row_id or "")]:
        yield Finding("invalid-id", "error", f"{name}: {len(unsafe):,} ids cannot serve as file names", unsafe)
    for code, what, applies in _BLEMISHES:
        if ids := [row.id for row in rows if row.explanations and applies(row.explanations)]:
            yield Finding(code, "warning", f"{name}: {len(ids):,} rows have {what}", ids)


def _leaks(dataset: str, first: str, second: str, these: Sequence[Row], those: Sequence[Row]) -> Iterator[Finding]:
    def shared(column: str) -> set[str]:
        return ({getattr(row, column) for row in these} & {getattr(row, column) for row in those}) - {None, ""}

    image_ids, contents = shared("image_id"), shared("image_sha256")
    renamed = {row.image_id for row in those if row.image_sha256 in contents} - image_ids
    severity = leak_severity(first, second)
    leaks: Mapping[str, tuple[str, Literal["error", "warning"], set[str]]] = {
        "leaked-id": ("row ids", severity, shared("id")),
        "leaked-image": ("images", severity, image_ids),
        "leaked-content": ("identical image files under other ids", severity, renamed),
        "shared-video": ("videos", "warning", shared("video_id")),
    }
    for code, (what, level, ids) in leaks.items():
        if ids:
            yield Finding(code, level, f"{dataset}: {len(ids):,} {what} are in both {first} and {second}", sorted(ids))
