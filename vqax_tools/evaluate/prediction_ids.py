"""Matching the ids of predictions to the rows of a split, and saying why when they do not match."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.ids import IdMatcher, clean_id
from vqax_tools.io.tables import Table
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release
from vqax_tools.schema import Row


class MatchedIds(NamedTuple):
    ids: list[str]
    """The row that each record is about."""
    column: str
    """The wanted column that they were in."""


def typed_ids(table: Table) -> list[str]:
    return [clean_id(record.values["id"], record.where) for record in table.records]


def match_ids(table: Table, release: Release, part: Part, rows: Mapping[str, Row]) -> MatchedIds:
    """Raises a `VqaxError` if an id is unknown or repeated."""
    matcher = IdMatcher(rows)
    ids = [matcher.find(typed) or typed for typed in typed_ids(table)]
    matched = MatchedIds(ids, "id")
    unknown = [row_id for row_id in dict.fromkeys(ids) if row_id not in rows]
    if unknown:
        second_ids = [matcher.find(str(record.values.get("second id", "")).strip()) or "" for record in table.records]
        if not all(second_ids):
            verb = "is" if len(unknown) == 1 else "are"
            raise VqaxError(
                f"{table.name}: {len(unknown):,} of {counted(len(set(ids)), 'id')} {verb} not in {part.name} "
                f"({first_few(unknown)}). {_likely_cause(unknown, release, rows)}"
            )
        matched = MatchedIds(second_ids, "second id")

    repeated = [row_id for row_id, count in Counter(matched.ids).items() if count > 1]
    if repeated:
        raise VqaxError(
            f"{table.name}: {counted(len(repeated), 'id occurs', 'ids occur')} more than once ({first_few(repeated)}). "
            "Keep one prediction per id; a distributed sampler that pads its last batch repeats some."
        )
    return matched


def ids_of(release: Release, part: Part) -> set[str]:
    return {row.id for row in release.rows(part.dataset, part.split, columns=())}


def count_known(typed: Collection[str], known: Collection[str]) -> int:
    """How many of the typed ids stand for a known one."""
    matcher = IdMatcher(known)
    return sum(matcher.find(text) is not None for text in typed)


def _likely_cause(unknown: list[str], release: Release, rows: Mapping[str, Row]) -> str:
    half = len(unknown) / 2
    if count_known(unknown, {row.image_id for row in rows.values()}) > half:
        return "They are image ids. Use the ids of the questions or rows, even in a field called image_id."
    for part in release.parts():
        if count_known(unknown, ids_of(release, part)) > half:
            return f"They belong to {part.name}: use --dataset {part.dataset} --split {part.split}, or remove them."
    return f"Its ids are like {first_few(rows, 2)}. Score against the release that these are from, or remove them."
