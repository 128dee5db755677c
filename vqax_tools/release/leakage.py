"""What two splits have in common, and whether that spoils a score."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from vqax_tools.errors import counted
from vqax_tools.release.manifest import Finding, Severity
from vqax_tools.schema import DatasetInfo, Row


def find_leaks(
    info: DatasetInfo, first: str, second: str, first_rows: Sequence[Row], second_rows: Sequence[Row]
) -> Iterator[Finding]:
    """The ids, images, identical image files and videos that the splits `first` and `second` share."""

    def shared(column: str) -> list[str]:
        in_first = {getattr(row, column) for row in first_rows}
        in_second = {getattr(row, column) for row in second_rows}
        return sorted((in_first & in_second) - {None, ""})

    def finding(code: str, severity: Severity, noun: str, ids: list[str]) -> Finding:
        subject = counted(len(ids), f"{noun} is", f"{noun}s are")
        return Finding(code, severity, f"{info.name}: {subject} in both {first} and {second}", ids)

    row_ids = shared("id")
    if row_ids:
        yield finding("leaked-id", _severity(first, second), "row id", row_ids)
    image_ids = shared("image_id")
    if image_ids:
        yield finding("leaked-image", _severity(first, second), "image", image_ids)
    twins = _identical_files(first_rows, second_rows, already_reported=set(image_ids))
    yield from twin_findings(info, first, second, twins, "an identical copy")
    videos = shared("video_id")
    if videos:
        yield finding("shared-video", "warning", "video", videos)


def twin_findings(
    info: DatasetInfo, first: str, second: str, twins: Iterable[tuple[Row, Row]], kind_of_copy: str
) -> Iterator[Finding]:
    """Findings for pairs of rows, one from each split, that show one picture under two ids.

    An upstream collection may hold a picture twice, as COCO does. Users cannot mend that, and published scores
    include it, so it is only a warning.
    """
    image_ids: dict[Severity, set[str]] = defaultdict(set)
    for original, copy in twins:
        are_public = info.is_public_photo(original.image_file) and info.is_public_photo(copy.image_file)
        is_upstream_twin = are_public and original.image_file != copy.image_file
        severity = "warning" if is_upstream_twin else _severity(first, second)
        image_ids[severity].add(copy.image_id)
    for severity, ids in sorted(image_ids.items()):
        subject = counted(len(ids), f"image of {second} has", f"images of {second} have")
        message = f"{info.name}: {subject} {kind_of_copy} under another id in {first}"
        yield Finding("leaked-content", severity, message, sorted(ids))


def _severity(first: str, second: str) -> Severity:
    """Only what a model may have been trained on spoils a score."""
    return "error" if "train" in (first, second) else "warning"


def _identical_files(
    first_rows: Sequence[Row], second_rows: Sequence[Row], already_reported: set[str]
) -> Iterator[tuple[Row, Row]]:
    by_digest = {row.image_sha256: row for row in first_rows if row.image_sha256}
    for row in second_rows:
        if row.image_sha256 in by_digest and row.image_id not in already_reported:
            yield by_digest[row.image_sha256], row
