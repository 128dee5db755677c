"""Dividing rows so that no image, and no video, is on both sides."""

import hashlib
from collections.abc import Sequence

from vqax_tools.schema import Row


def group_of(row: Row) -> str:
    """What the rows that must stay together have in common."""
    return row.video_id or row.image_sha256 or row.image_id


def hold_out(rows: Sequence[Row], fold: int, folds: int, seed: int) -> tuple[list[Row], list[Row]]:
    """The rows outside fold number `fold`, and those in it. Both keep their order.

    The groups are shuffled by the seed and dealt out like cards, so the folds have nearly as many each.

    >>> rows = [Row(id=str(number), image_id=image) for number, image in enumerate("aabbcc")]
    >>> [len(side) for side in hold_out(rows, fold=0, folds=3, seed=0)]
    [4, 2]
    """

    def shuffled_place(group: str) -> bytes:
        return hashlib.sha256(f"{seed} {group}".encode()).digest()

    groups = sorted({group_of(row) for row in rows}, key=shuffled_place)
    held_groups = set(groups[fold::folds])
    kept = [row for row in rows if group_of(row) not in held_groups]
    held = [row for row in rows if group_of(row) in held_groups]
    return kept, held
