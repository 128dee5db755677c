"""The choices that METEOR's search has at each word of a reference: take a match that starts there, or pass.

A "slot" is one word of one pair's reference. Each reference has one more slot after its last word, where the only
move is to pass, which closes the last chunk.
"""

from typing import NamedTuple

import numpy as np

from vqax_tools.metrics.meteor.matches import EXACT, Matches
from vqax_tools.metrics.meteor.word_sets import WordRuns
from vqax_tools.metrics.ragged import Flags, Ints, ranges, row_numbers, starts_of

NONE = -1
"""In place of a match, or of a place in the hypothesis."""


class Moves(NamedTuple):
    """All moves, ordered by slot. A slot's last move is to pass, unless its match has no rival and must be taken."""

    first_slot: Ints
    """For each pair."""
    first_move: Ints
    """For each slot, and then the end of the last. The other fields have a row for each move."""
    match: Ints
    hypothesis_start: Ints
    hypothesis_end: Ints
    hypothesis_words: WordRuns
    reference_end: Ints
    coverage: Ints
    """How many words the move counts as matching."""
    distance: Ints
    """How far its start in the hypothesis is from its start in the reference."""
    forced_distance: Ints
    """The same for a match without a rival, and otherwise 0."""


def list_moves(matches: Matches, hypothesis_lengths: Ints, reference_lengths: Ints) -> Moves:
    first_slot = starts_of(reference_lengths + 1)
    slot_of_match = first_slot[matches.pair] + matches.reference_start
    hypothesis_position = starts_of(hypothesis_lengths)[matches.pair] + matches.hypothesis_start
    is_alone_in_reference = _overlaps_no_other(slot_of_match, matches.reference_length)
    is_alone_in_hypothesis = _overlaps_no_other(hypothesis_position, matches.hypothesis_length)
    is_forced = is_alone_in_reference & is_alone_in_hypothesis

    may_pass = np.ones(first_slot[-1], bool)
    may_pass[slot_of_match[is_forced]] = False
    slot_of_pass = np.flatnonzero(may_pass)
    slots = np.concatenate([slot_of_match, slot_of_pass])
    by_slot = np.argsort(slots, kind="stable")

    def column(for_matches: Ints, for_passes: int) -> Ints:
        return np.concatenate([for_matches, np.full(len(slot_of_pass), for_passes)])[by_slot]

    # The reference scorer halves each side of an inexact match in integers, so a single inexact word covers nothing.
    inexact_coverage = matches.hypothesis_length // 2 + matches.reference_length // 2
    coverage = np.where(matches.kind == EXACT, 2, inexact_coverage)
    distance = np.abs(matches.hypothesis_start - matches.reference_start)
    hypothesis_start = column(matches.hypothesis_start, NONE)
    hypothesis_end = column(matches.hypothesis_start + matches.hypothesis_length, NONE)
    return Moves(
        first_slot=first_slot,
        first_move=starts_of(np.bincount(slots)),
        match=column(np.arange(len(matches.pair)), NONE),
        hypothesis_start=hypothesis_start,
        hypothesis_end=hypothesis_end,
        hypothesis_words=WordRuns.of(column(matches.hypothesis_start, 0), column(matches.hypothesis_length, 0)),
        reference_end=column(matches.reference_start + matches.reference_length, 0),
        coverage=column(coverage, 0),
        distance=column(distance, 0),
        forced_distance=column(np.where(is_forced, distance, 0), 0),
    )


def _overlaps_no_other(starts: Ints, lengths: Ints) -> Flags:
    """For each run of positions, whether it has them all to itself.

    >>> _overlaps_no_other(np.array([0, 1, 5]), np.array([2, 1, 1])).tolist()
    [False, False, True]
    """
    positions = ranges(starts, lengths)
    claims_on_position = np.bincount(positions)
    claims_on_run = np.bincount(row_numbers(lengths), weights=claims_on_position[positions], minlength=len(starts))
    return claims_on_run == lengths
