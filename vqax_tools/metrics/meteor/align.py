"""METEOR's beam search for the best alignment, run for many pairs in step.

A path is an alignment of the reference up to some word. At each word, every path branches into the moves that it
can make there, and each pair keeps its 40 best branches. The best covers the most words, then has the fewest chunks,
then the least distance, and then came first.

Here the reference is "the cat" and the hypothesis "the dog the cat". Either "the" could match, and the second makes
one chunk instead of two:

>>> from vqax_tools.metrics.meteor.matches import EXACT
>>> candidates = Matches(
...     pair=np.array([0, 0, 0]),
...     kind=np.array([EXACT, EXACT, EXACT]),
...     hypothesis_start=np.array([0, 2, 3]),
...     hypothesis_length=np.array([1, 1, 1]),
...     reference_start=np.array([0, 0, 1]),
...     reference_length=np.array([1, 1, 1]),
... )
>>> chosen, chunks = align(candidates, hypothesis_lengths=np.array([4]), reference_lengths=np.array([2]))
>>> sorted(chosen.hypothesis_start.tolist()), chunks.tolist()
([2, 3], [1])
"""

from typing import NamedTuple

import numpy as np

from vqax_tools.metrics.meteor.matches import Matches
from vqax_tools.metrics.meteor.moves import NONE, Moves, list_moves
from vqax_tools.metrics.meteor.word_sets import WordSets, empty_sets, overlaps, with_runs
from vqax_tools.metrics.ragged import Flags, Ints, ranges, row_numbers, run_starts, starts_of

_BEAM_WIDTH = 40
_RANK_BITS = 62


class _Units(NamedTuple):
    """A path's rank is one number, so that one sort orders all beams. Lower is better.

    From its highest bits to its lowest, it holds the pair, the words that are not yet covered, the chunks and the
    distance. These are the units of the first three. The distance stops growing when its bits are full.
    """

    pair: int
    uncovered_word: int
    chunk: int

    @classmethod
    def fitting(cls, hypothesis_lengths: Ints, reference_lengths: Ints) -> "_Units":
        most_words = int((hypothesis_lengths + reference_lengths).max())
        most_chunks = int(np.minimum(hypothesis_lengths, reference_lengths).max())
        pair = 1 << (_RANK_BITS - len(reference_lengths).bit_length())
        uncovered_word = pair >> most_words.bit_length()
        return cls(pair, uncovered_word, uncovered_word >> most_chunks.bit_length())


class _Paths(NamedTuple):
    """A row for each path of each pair, ordered by rank."""

    rank: Ints
    chunk_end: Ints
    """Where in the hypothesis its open chunk ends, or NONE."""
    reference_end: Ints
    """Where in the reference its last match ends."""
    used_words: WordSets


class _Branches(NamedTuple):
    """A row for each move that some path could make."""

    path: Ints
    move: Ints
    rank: Ints

    def select(self, rows: Ints) -> "_Branches":
        return _Branches(self.path[rows], self.move[rows], self.rank[rows])


class _Step(NamedTuple):
    """What it takes to trace the branches that were kept at one word back to the start."""

    previous: Ints
    """For each branch, the branch of the step before that it continues."""
    match: Ints
    winners: Ints
    """The branches that are the finished alignment of their pair."""


def align(matches: Matches, hypothesis_lengths: Ints, reference_lengths: Ints) -> tuple[Matches, Ints]:
    """The chosen matches of all pairs, and each pair's number of chunks."""
    moves = list_moves(matches, hypothesis_lengths, reference_lengths)
    pair_count = len(reference_lengths)
    units = _Units.fitting(hypothesis_lengths, reference_lengths)
    paths = _empty_paths(hypothesis_lengths, units)
    branch_of_path = np.arange(pair_count)
    chunks = np.zeros(pair_count, np.int64)
    steps = []
    for word in range(reference_lengths.max() + 1):
        ends_here = reference_lengths == word
        branches = _best_of_each_pair(_branch(paths, moves, word, units), ends_here, units)
        pair = branches.rank // units.pair
        winners = np.flatnonzero(ends_here[pair])
        chunks[pair[winners]] = branches.rank[winners] % units.uncovered_word // units.chunk
        steps.append(_Step(branch_of_path[branches.path], moves.match[branches.move], winners))

        branch_of_path = np.flatnonzero(~ends_here[pair])
        paths = _follow(paths, branches.select(branch_of_path), moves, word)
    return matches.select(_trace_back(steps)), chunks


def _empty_paths(hypothesis_lengths: Ints, units: _Units) -> _Paths:
    pair_count = len(hypothesis_lengths)
    most_uncovered = units.pair - units.uncovered_word  # matches count down from here
    return _Paths(
        rank=np.arange(pair_count) * units.pair + most_uncovered,
        chunk_end=np.full(pair_count, NONE),
        reference_end=np.zeros(pair_count, np.int64),
        used_words=empty_sets(pair_count, int(hypothesis_lengths.max())),
    )


def _branch(paths: _Paths, moves: Moves, word: int, units: _Units) -> _Branches:
    """Every move at this word of the reference that uses no hypothesis word twice."""
    slot = moves.first_slot[paths.rank // units.pair] + word
    end_of_moves = moves.first_move[slot + 1]
    # Within a phrase that it took earlier, a path has only the slot's last move, which is to pass.
    is_within_phrase = paths.reference_end > word
    move_counts = np.where(is_within_phrase, 1, end_of_moves - moves.first_move[slot])
    path = row_numbers(move_counts)
    move = ranges(end_of_moves - move_counts, move_counts)

    reuses_a_word = overlaps(paths.used_words, path, moves.hypothesis_words, move)
    possible = np.flatnonzero(~reuses_a_word)
    path = path[possible]
    move = move[possible]

    # A chunk is counted when it closes: when the next move does not go on where it ends in the hypothesis.
    chunk_end = paths.chunk_end[path]
    closes_chunk = (chunk_end != NONE) & (moves.hypothesis_start[move] != chunk_end) & ~is_within_phrase[path]

    # The reference scorer charges a match's distance to the later branches of the same path, not to its own.
    distance_before = starts_of(moves.distance[move])[:-1]
    distance_of_earlier_siblings = distance_before - distance_before[run_starts(path)]
    room_for_distance = units.chunk - 1 - paths.rank % units.chunk

    rank = paths.rank[path] - moves.coverage[move] * units.uncovered_word
    rank += np.where(closes_chunk, units.chunk, 0)
    rank += np.minimum(moves.forced_distance[move] + distance_of_earlier_siblings, room_for_distance[path])
    return _Branches(path, move, rank)


def _best_of_each_pair(branches: _Branches, ends_here: Flags, units: _Units) -> _Branches:
    """A full beam for each pair, or only the best branch of a pair whose reference ends here."""
    order = np.argsort(branches.rank, kind="stable")
    pair = branches.rank[order] // units.pair
    place_within_pair = np.arange(len(order)) - run_starts(pair)
    width = np.where(ends_here, 1, _BEAM_WIDTH)
    return branches.select(order[place_within_pair < width[pair]])


def _follow(paths: _Paths, branches: _Branches, moves: Moves, word: int) -> _Paths:
    """The paths that these branches make."""
    path, move, rank = branches
    reference_end = paths.reference_end[path]
    is_within_phrase = reference_end > word
    return _Paths(
        rank=rank,
        chunk_end=np.where(is_within_phrase, paths.chunk_end[path], moves.hypothesis_end[move]),
        reference_end=np.maximum(reference_end, moves.reference_end[move]),
        used_words=with_runs(paths.used_words, path, moves.hypothesis_words, move),
    )


def _trace_back(steps: list[_Step]) -> Ints:
    """The matches on the winning paths, gathered from the last word to the first."""
    taken = []
    branches = np.zeros(0, np.int64)
    for step in reversed(steps):
        branches = np.concatenate([branches, step.winners])
        taken.append(step.match[branches])
        branches = step.previous[branches]
    matches = np.concatenate(taken)
    return matches[matches != NONE]
