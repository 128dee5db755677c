"""Dividing rows so that no image, and no video, is on both sides."""

import hashlib
from collections.abc import Sequence

from vqax_tools.schema import Row


def group_of(row: Row) -> str:
    return row.video_id or row.image_sha256 or row.image_id


def assign_folds(rows: Sequence[Row], folds: int, seed: int) -> list[int]:
    """A fold for each row. Groups are dealt out in a seeded order, so folds are of nearly equal size."""
    groups = sorted(set(map(group_of, rows)), key=lambda group: hashlib.sha256(f"{seed} {group}".encode()).digest())
    fold_of = {group: place % folds for place, group in enumerate(groups)}
    return [fold_of[group_of(row)] for row in rows]
