"""`diff`: the rows that differ between two releases. Photos are compared by their digests."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from vqax_tools.io.files import PathLike
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import TEXT_COLUMNS


class OldAndNew(msgspec.Struct):
    old: Any
    new: Any


class SplitDiff(msgspec.Struct):
    """How one split differs. A row that moved to another split is removed from one and added to the other."""

    dataset: str
    split: str
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]
    """The columns that differ, by id."""
    values: dict[str, dict[str, OldAndNew]]
    """What those columns held and hold, by id and column. Photos and masks are left out."""
    columns: dict[str, int]
    """How many rows differ in each column."""
    photos: str | None
    """`embedded` or `linked`, where that changed."""


class Diff(msgspec.Struct):
    """What `diff` found."""

    old: str
    """The old release's digest."""
    new: str
    splits: list[SplitDiff]
    """Only those that differ."""


class _Version(NamedTuple):
    """One release's version of a split."""

    release: Release
    part: Part | None


def diff(old: Release | PathLike, new: Release | PathLike) -> Diff:
    """List the rows that were added, removed or changed.

    Args:
        old: A release, or its folder.
        new: The release to compare it with.

    Raises:
        VqaxError: One of them is not a release, or is damaged.
    """
    old = open_release(old)
    new = open_release(new)
    old.verify()
    new.verify()
    return Diff(old.digest, new.digest, differing_splits(old, new))


def differing_splits(old: Release, new: Release) -> list[SplitDiff]:
    old_parts = {part.name: part for part in old.parts()}
    new_parts = {part.name: part for part in new.parts()}
    splits = []
    for name, part in (old_parts | new_parts).items():
        split = _split_diff(part, _Version(old, old_parts.get(name)), _Version(new, new_parts.get(name)))
        if split.added or split.removed or split.changed or split.photos:
            splits.append(split)
    return splits


def without_shards_of(release: Release, part: Part, other: Release) -> Part:
    """`part`, less the shards that `other` has too, in the same split. Their rows cannot differ."""
    if not other.has(part.dataset, part.split):
        return part
    in_other = {other.manifest.files[shard.path].sha256 for shard in other.part(part.dataset, part.split).shards}
    shards = [shard for shard in part.shards if release.manifest.files[shard.path].sha256 not in in_other]
    return msgspec.structs.replace(part, shards=shards)


def _split_diff(part: Part, old: _Version, new: _Version) -> SplitDiff:
    old_table = _rows_that_may_differ(old, new.release)
    new_table = _rows_that_may_differ(new, old.release)
    is_kept = pc.is_in(old_table["id"], new_table["id"])
    is_known = pc.is_in(new_table["id"], old_table["id"])
    differences = _differences(old_table, new_table.filter(is_known))
    changed = {row_id: list(columns) for row_id, columns in differences.items()}
    values = {}
    for row_id, columns in differences.items():
        values[row_id] = {name: pair for name, pair in columns.items() if name not in ("image", "masks")}
    photos = None
    if old.part and new.part and old.part.embedded != new.part.embedded:
        photos = "embedded" if new.part.embedded else "linked"
    return SplitDiff(
        dataset=part.dataset,
        split=part.split,
        added=new_table["id"].filter(pc.invert(is_known)).to_pylist(),
        removed=old_table["id"].filter(pc.invert(is_kept)).to_pylist(),
        changed=changed,
        values=values,
        columns=dict(Counter(column for columns in changed.values() for column in columns)),
        photos=photos,
    )


def _rows_that_may_differ(version: _Version, other: Release) -> pa.Table:
    if not version.part:
        return pa.Table.from_batches([], pa.schema({"id": pa.string()}))
    schema = version.release.schema(version.part, [*TEXT_COLUMNS, "masks"])
    part = without_shards_of(version.release, version.part, other)
    return pa.Table.from_batches(list(version.release.batches(part, schema.names)), schema)


def _differences(old: pa.Table, new: pa.Table) -> dict[str, dict[str, OldAndNew]]:
    """For each row of `new` that differs from the row of `old` with its id, the columns that do."""
    if not len(new):
        return {}
    old = old.take(pc.index_in(new["id"], old["id"]))  # in the order of the new rows
    ids = new["id"].to_pylist()
    changed: dict[str, dict[str, OldAndNew]] = defaultdict(dict)
    for name in dict.fromkeys(old.column_names + new.column_names):
        old_column = _column_or_nulls(old, name)
        new_column = _column_or_nulls(new, name)
        if old_column.equals(new_column):
            continue
        for row_id, old_value, new_value in zip(ids, old_column.to_pylist(), new_column.to_pylist(), strict=True):
            if old_value != new_value:
                is_another_photo = name == "image_sha256" and old_value and new_value
                changed[row_id]["image" if is_another_photo else name] = OldAndNew(old_value, new_value)
    return dict(changed)


def _column_or_nulls(table: pa.Table, name: str) -> pa.ChunkedArray:
    return table[name] if name in table.column_names else pa.chunked_array([pa.nulls(len(table))])
