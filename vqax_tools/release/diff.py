"""`diff`: the rows that differ between two releases. Photos are compared by digest, and never read."""

from collections import Counter, defaultdict

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from vqax_tools.files import PathLike
from vqax_tools.release.columns import arrow_schema
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release, open_release

_SCHEMA = arrow_schema(embedded=False).remove_metadata()


class SplitDiff(msgspec.Struct):
    dataset: str
    split: str
    added: list[str]
    removed: list[str]
    changed: dict[str, list[str]]
    """The columns that differ, by id."""
    columns: dict[str, int]
    """How many rows differ in each column."""
    photos: str | None
    """`embedded` or `linked`, where that changed."""


class Diff(msgspec.Struct):
    old: str
    new: str
    splits: list[SplitDiff]
    """Only those that differ."""


def diff(old: Release | PathLike, new: Release | PathLike) -> Diff:
    """A row that moved to another split is removed from one and added to the other."""
    old, new = open_release(old), open_release(new)
    before, after = ({part.name: part for part in release.parts()} for release in (old, new))
    splits = []
    for name, part in (before | after).items():
        was, now = before.get(name), after.get(name)
        same = _digests(old, was) & _digests(new, now)
        added, removed, changed = _compare(_table(old, was, same), _table(new, now, same))
        photos = ("embedded" if now.embedded else "linked") if was and now and was.embedded != now.embedded else None
        if added or removed or changed or photos:
            columns = Counter(column for columns in changed.values() for column in columns)
            splits.append(SplitDiff(part.dataset, part.split, added, removed, changed, dict(columns), photos))
    return Diff(old.digest, new.digest, splits)


def _digests(release: Release, part: Part | None) -> set[str]:
    return {release.manifest.files[shard.path].sha256 for shard in part.shards} if part else set()


def _table(release: Release, part: Part | None, skipped: set[str]) -> pa.Table:
    batches = []
    if part:
        shards = [shard for shard in part.shards if release.manifest.files[shard.path].sha256 not in skipped]
        batches = list(release.batches(msgspec.structs.replace(part, shards=shards), _SCHEMA.names))
    return pa.Table.from_batches(batches, None if batches else _SCHEMA)


def _compare(old: pa.Table, new: pa.Table) -> tuple[list[str], list[str], dict[str, list[str]]]:
    places = pc.index_in(new["id"], old["id"])
    added = new["id"].filter(places.is_null()).to_pylist()
    removed = old["id"].filter(pc.invert(pc.is_in(old["id"], new["id"]))).to_pylist()
    changed = defaultdict(list)
    if len(added) < len(new):
        old, new = old.take(places.drop_null()), new.filter(places.is_valid())
        ids = new["id"].to_pylist()
        for name in _SCHEMA.names:
            if not old[name].equals(new[name]):
                for row_id, was, now in zip(ids, old[name].to_pylist(), new[name].to_pylist(), strict=True):
                    if was != now:
                        changed[row_id].append("image" if name == "image_sha256" and was and now else name)
    return added, removed, dict(changed)
