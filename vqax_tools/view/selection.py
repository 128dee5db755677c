"""Which rows go on the page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vqax_tools.errors import counted
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release
from vqax_tools.release.validation import current_validation
from vqax_tools.schema import Row

_COLUMNS = ("image_id", "image_file", "image_sha256", "width", "height", "question", "answer", "explanations", "masks")
_SUSPECTS_PER_DATASET = 100


class RowKey(NamedTuple):
    """An id alone may recur in another split or dataset."""

    dataset: str
    split: str
    id: str


class Suspicion(NamedTuple):
    """Where `validate` ranks a row among those that may be wrong, and what about it fits worst."""

    rank: int
    doubt: str


class Selection(NamedTuple):
    rows: dict[RowKey, Row]
    """In the page's order."""
    suspects: dict[RowKey, Suspicion]
    notes: list[str]


def select_parts(release: Release, dataset: str | None, split: str | None) -> list[Part]:
    """The splits to show, with each dataset's test first. A pool is shown only if it is named or is all there is."""
    datasets = [dataset] if dataset else release.explained_datasets or release.pools[:1]
    parts = []
    for name in datasets:
        parts += [part for part in reversed(release.parts(name)) if split in (None, part.split)]
    if split and not parts:
        return [release.part(datasets[0], split)]  # which raises the error that lists what there is
    return parts


def select_rows(release: Release, parts: Sequence[Part], limit: int) -> Selection:
    """If there are more rows than `limit`, suspects are kept first, and then test rows."""
    suspects = _suspects(release)
    all_keys = [key for key, _ in _keyed_rows(release, parts, columns=())]

    def priority(key: RowKey) -> tuple[bool, bool]:
        return key not in suspects, key.split != "test"  # False sorts first

    kept = set(sorted(all_keys, key=priority)[:limit])
    needed_splits = {(key.dataset, key.split) for key in kept}
    needed_parts = [part for part in parts if (part.dataset, part.split) in needed_splits]
    rows = {key: row for key, row in _keyed_rows(release, needed_parts, _COLUMNS) if key in kept}
    notes = []
    if len(rows) < len(all_keys):
        notes.append(
            f"The page has {len(rows):,} of {counted(len(all_keys), 'row')}: suspects, then test first. "
            "See --split and --limit."
        )
    return Selection(rows, suspects, notes)


def _suspects(release: Release) -> dict[RowKey, Suspicion]:
    validation = current_validation(release)
    if not validation:
        return {}
    suspects = {}
    for result in validation.datasets:
        for rank, suspect in enumerate(result.suspects[:_SUSPECTS_PER_DATASET], start=1):
            suspects[RowKey(result.dataset, suspect.split, suspect.id)] = Suspicion(rank, suspect.doubt)
    return suspects


def _keyed_rows(release: Release, parts: Sequence[Part], columns: Sequence[str]) -> Iterator[tuple[RowKey, Row]]:
    for part in parts:
        for row in release.rows(part.dataset, part.split, columns):
            yield RowKey(part.dataset, part.split, row.id), row
