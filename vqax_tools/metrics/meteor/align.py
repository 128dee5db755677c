"""METEOR's beam search for the best alignment, run for many pairs in step.

It walks along the reference. Paths rank by coverage, then fewest chunks, then distance, then age.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vqax_tools.metrics.meteor.matches import EXACT, Matches
from vqax_tools.metrics.ragged import Ints, owners, ranges, starts_of

_BEAM = 40
# A path's rank is one number, so that one sort orders all beams: pair, words not covered, chunks, distance.
_CHUNK, _UNCOVERED, _PAIR = 1 << 24, 1 << 35, 1 << 47
_NO_CHUNK = -1


class _Moves(NamedTuple):
    """What a path can do at each reference word: take one of its matches or, last, pass over it."""

    starts: Ints
    match: Ints
    left_start: Ints
    left_end: Ints
    right_end: Ints
    gain: Ints
    distance: Ints
    bits: NDArray[np.uint64]


def align(matches: Matches, left_lengths: Ints, right_lengths: Ints) -> tuple[Ints, Ints]:
    """The indices of the chosen matches, and each pair's number of chunks."""
    first_slot = starts_of(right_lengths + 1)  # one step more than there are words closes the last chunk
    moves = _moves(matches, left_lengths, first_slot)
    pairs = len(right_lengths)
    rank = np.arange(pairs) * _PAIR + (_PAIR - _UNCOVERED)
    chunk_end, free_from = np.full(pairs, _NO_CHUNK), np.zeros(pairs, np.int64)
    used = np.zeros((pairs, moves.bits.shape[1]), np.uint64)
    chunks = np.zeros(pairs, np.int64)
    alive, history = np.arange(pairs), []
    for position in range(right_lengths.max() + 1):
        slot = first_slot[rank // _PAIR] + position
        inside = free_from > position  # within a phrase that the path took earlier, where it can only wait
        counts = np.where(inside, 1, moves.starts[slot + 1] - moves.starts[slot])
        parent, move = owners(counts), ranges(moves.starts[slot + 1] - counts, counts)
        possible = np.flatnonzero(~(used[parent] & moves.bits[move]).any(axis=1))
        parent, move = parent[possible], move[possible]

        # The reference charges a match's distance to the siblings after it, and not to the path that takes it.
        charged = starts_of(moves.distance[move])[:-1]
        charged -= charged[_group_starts(parent)]
        waits, open_end = inside[parent], chunk_end[parent]
        breaks = (open_end != _NO_CHUNK) & (moves.left_start[move] != open_end) & ~waits
        rank = rank[parent] + moves.gain[move] + breaks * _CHUNK + charged

        order = np.argsort(rank, kind="stable")
        pair = rank[order] // _PAIR
        done = right_lengths[pair] == position
        within_beam = np.arange(len(order)) - _group_starts(pair) < np.where(done, 1, _BEAM)
        kept, done, pair = order[within_beam], done[within_beam], pair[within_beam]
        history.append((alive[parent[kept]], moves.match[move[kept]], np.flatnonzero(done)))
        chunks[pair[done]] = rank[kept[done]] % _UNCOVERED // _CHUNK

        kept = kept[alive := np.flatnonzero(~done)]
        parent, move, rank = parent[kept], move[kept], rank[kept]
        chunk_end = np.where(waits[kept], open_end[kept], moves.left_end[move])
        free_from = np.maximum(free_from[parent], moves.right_end[move])
        used = used[parent] | moves.bits[move]

    taken, paths = [], np.zeros(0, np.int64)
    for parents, match, finished in reversed(history):
        paths = np.concatenate([paths, finished])
        taken.append(match[paths])
        paths = parents[paths]
    chosen = np.concatenate(taken)
    return chosen[chosen >= 0], chunks


def _group_starts(groups: Ints) -> Ints:
    """For each element of a sorted array, where its run of equal values starts."""
    first = np.zeros(len(groups), np.int64)
    changes = np.flatnonzero(groups[1:] != groups[:-1]) + 1
    first[changes] = changes
    return np.maximum.accumulate(first)


def _has_no_rival(starts: Ints, lengths: Ints) -> NDArray[np.bool_]:
    words = ranges(starts, lengths)
    claims: Ints = np.bincount(owners(lengths), np.bincount(words)[words], len(starts))
    return np.equal(claims, lengths)


def _moves(matches: Matches, left_lengths: Ints, first_slot: Ints) -> _Moves:
    pair, matcher, left_start, left_length, right_start, right_length = matches
    slot = first_slot[pair] + right_start
    forced = _has_no_rival(slot, right_length) & _has_no_rival(starts_of(left_lengths)[pair] + left_start, left_length)
    passes = np.flatnonzero(np.bincount(slot[forced], minlength=first_slot[-1]) == 0)
    slots = np.concatenate([slot, passes])
    order = np.argsort(slots, kind="stable")

    def column(values: Ints, when_passing: int = 0) -> Ints:
        return np.concatenate([values, np.full(len(passes), when_passing)])[order]

    # The reference halves inexact matches in integers, so a single inexact word adds no coverage.
    covered = np.where(matcher == EXACT, 2, left_length // 2 + right_length // 2)
    distance = np.abs(left_start - right_start)
    starts, ends = column(left_start, _NO_CHUNK), column(left_start + left_length, _NO_CHUNK)
    offsets = np.arange(0, left_lengths.max() + 1, 64)
    below = [(np.uint64(1) << np.clip(edge[:, None] - offsets, 0, 64).astype(np.uint64)) - 1 for edge in (starts, ends)]
    return _Moves(
        starts=starts_of(np.bincount(slots)),
        match=column(np.arange(len(pair)), -1),
        left_start=starts,
        left_end=ends,
        right_end=column(right_start + right_length),
        gain=column(distance * forced - covered * _UNCOVERED),
        distance=column(distance),
        bits=np.bitwise_xor(below[0], below[1]),
    )
