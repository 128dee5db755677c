"""Which split a pool's row joins.

Campaigns that know nothing of each other must agree on this, or one would put into train an image that another
put into test. So neither the seed nor the counts have a say:

1. An image or video that a release or an earlier campaign already has in a split stays there.
2. Otherwise a hash of the video's id, or else of the image's, picks one of the splits that draw on this part of
   the pool, in proportion to `SHARES`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from vqax_tools.schema import SPLITS, Row, Split

# Never change these or the hash: the campaigns that users have made depend on them.
SHARES: dict[Split, int] = {"train": 7, "val": 1, "test": 2}


def groups_of(row: Row) -> list[str]:
    """Names for what must stay in one split: the row's image, then its video if it has one."""
    groups = [f"image {row.image_id}"]
    if row.video_id:
        groups.append(f"video {row.video_id}")
    return groups


def hashed_split(group: str, splits: Sequence[Split]) -> Split:
    """One of `splits`, always the same for a group. Each split holds as many lottery tickets as its share.

    >>> [hashed_split(f"video {number}", SPLITS) for number in range(6)]
    ['train', 'test', 'train', 'train', 'test', 'train']
    """
    tickets: list[Split] = []
    for split in SPLITS:
        if split in splits:
            tickets += [split] * SHARES[split]
    number = int.from_bytes(hashlib.sha256(group.encode()).digest()[:8])
    return tickets[number % len(tickets)]


def assign_splits(
    rows: Sequence[Row], splits: Sequence[Split], known_splits: Mapping[str, set[Split]]
) -> dict[str, Split]:
    """The split of each row, by id. A row is left out if its image and video are already in several.

    Args:
        rows: One split of a pool.
        splits: The splits that draw on it.
        known_splits: The splits that each of `groups_of` is already in.
    """
    # An earlier release may know a frame and not its video. The pool knows both, so one frame binds the rest.
    bound: dict[str, set[Split]] = defaultdict(set)
    for row in rows:
        groups = groups_of(row)
        widest = groups[-1]
        for group in groups:
            bound[widest].update(known_splits.get(group, ()))

    split_of_group = {}
    for group, bound_splits in bound.items():
        if not bound_splits:
            split_of_group[group] = hashed_split(group, splits)
        elif len(bound_splits) == 1:
            split_of_group[group] = min(bound_splits)

    split_of_row = {}
    for row in rows:
        widest = groups_of(row)[-1]
        if widest in split_of_group:
            split_of_row[row.id] = split_of_group[widest]
    return split_of_row
