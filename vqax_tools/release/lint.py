"""Findings that need only a release's text columns: repeated ids, leakage and odd explanations."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from vqax_tools.errors import counted
from vqax_tools.release.leakage import find_leaks
from vqax_tools.release.manifest import Finding
from vqax_tools.release.read import Release
from vqax_tools.schema import Row, id_problem, words

_COLUMNS = ("image_id", "image_file", "image_sha256", "video_id", "explanations")


class _Blemish(NamedTuple):
    code: str
    description: str
    applies_to: Callable[[list[str]], bool]


def _has_wordless(explanations: list[str]) -> bool:
    # The start of a sentence nearly always settles it, and is quicker to cut into words.
    return any(len(words(text[:40])) < 2 and len(words(text)) < 2 for text in explanations)


def _has_damaged(explanations: list[str]) -> bool:
    return any("\ufffd" in text for text in explanations)


def _has_repeat(explanations: list[str]) -> bool:
    return len(set(explanations)) < len(explanations)


_BLEMISHES = [
    _Blemish("wordless-explanation", "an explanation of fewer than two words", _has_wordless),
    _Blemish("damaged-text", "an explanation with a U+FFFD replacement character", _has_damaged),
    _Blemish("repeated-explanation", "the same explanation twice", _has_repeat),
]


def lint(release: Release) -> list[Finding]:
    findings: list[Finding] = []
    for info in release.manifest.datasets:
        columns = () if info.is_pool else _COLUMNS  # nothing is scored on a pool, so only its ids matter
        rows = {part.split: list(release.rows(info.name, part.split, columns)) for part in release.parts(info.name)}
        for split in rows:
            findings += _row_findings(f"{info.name}/{split}", rows[split])
            if not info.is_pool:
                findings += _gaps(f"{info.name}/{split}", rows[split], is_hidden=split in info.hidden_splits)
        for first, second in combinations(rows, 2):
            findings += find_leaks(info, first, second, rows[first], rows[second])
    return findings


def _row_findings(part_name: str, rows: Sequence[Row]) -> Iterator[Finding]:
    counts = Counter(row.id for row in rows)
    repeated = [row_id for row_id, count in counts.items() if count > 1]
    if repeated:
        message = f"{part_name}: {counted(len(repeated), 'id occurs', 'ids occur')} more than once"
        yield Finding("repeated-id", "error", message, repeated)
    invalid = [str(row_id) for row_id in counts if id_problem(row_id or "")]
    if invalid:
        message = f"{part_name}: {counted(len(invalid), 'id')} cannot be used: one {id_problem(invalid[0])}"
        yield Finding("invalid-id", "error", message, invalid)
    for blemish in _BLEMISHES:
        ids = [row.id for row in rows if row.explanations and blemish.applies_to(row.explanations)]
        if ids:
            message = f"{part_name}: {counted(len(ids), 'row has', 'rows have')} {blemish.description}"
            yield Finding(blemish.code, "warning", message, ids)


def _gaps(part_name: str, rows: Sequence[Row], *, is_hidden: bool) -> Iterator[Finding]:
    waiting = [row.id for row in rows if not row.explanations and not is_hidden]
    if waiting:
        message = f"{part_name}: {counted(len(waiting), 'row has', 'rows have')} no explanation yet"
        yield Finding("no-explanation", "warning", message, waiting)
    without_photo = [row.id for row in rows if not row.has_photo]
    if without_photo:
        message = f"{part_name}: the photo of {counted(len(without_photo), 'row')} was removed, and is null"
        yield Finding("removed-photo", "warning", message, without_photo)
