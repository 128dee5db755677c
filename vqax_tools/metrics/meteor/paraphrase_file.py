"""Reading METEOR's paraphrase-en.gz, in which each entry is three lines: a probability, a phrase and its paraphrase.

Its 16 million lines are too many for Python's strings, so pyarrow splits them. `dictionary_encode` gives the distinct
values of an array, as `dictionary`, and each element's place among them, as `indices`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vqax_tools.io.parallel import thread_map
from vqax_tools.metrics.meteor.paraphrases import Hashes, ParaphraseTable, extend_hashes, word_hashes
from vqax_tools.metrics.ragged import starts_of

_LINES_PER_ENTRY = 3
_BLOCK_BYTES = 4 << 20
_THREADS = 2  # more would only wait for the unzipping, and take memory


class _Block(NamedTuple):
    text: bytes
    first_line_number: int


class _HashedBlock(NamedTuple):
    hashes: Hashes
    """Of its distinct phrases, sorted."""
    phrase_of_line: NDArray[np.int32]
    """For each line that is not a probability, its place in `hashes`."""


def read_paraphrases(path: Path) -> ParaphraseTable:
    hashes, phrase_of_line = _number_phrases(path)
    sources = phrase_of_line[0::2]
    targets = phrase_of_line[1::2]
    entries_per_phrase = np.bincount(sources, minlength=len(hashes))
    return ParaphraseTable(
        hashes=hashes,
        starts=starts_of(entries_per_phrase).astype(np.int32),
        targets=targets[np.argsort(sources, kind="stable")],
    )


def _number_phrases(path: Path) -> tuple[Hashes, NDArray[np.int32]]:
    """The sorted hashes of all distinct phrases, and the place among them of each line that is not a probability."""
    blocks = list(thread_map(_hash_phrases, _blocks(path), workers=_THREADS))
    pa.default_memory_pool().release_unused()
    hashes = np.concatenate([block.hashes for block in blocks])
    hashes.sort()
    is_first_of_its_value = np.concatenate([[True], hashes[1:] != hashes[:-1]])
    hashes = hashes[is_first_of_its_value]

    def renumber(block: _HashedBlock) -> NDArray[np.int32]:
        return np.searchsorted(hashes, block.hashes).astype(np.int32)[block.phrase_of_line]

    return hashes, np.concatenate(list(thread_map(renumber, blocks, workers=_THREADS)))


def _blocks(path: Path) -> Iterator[_Block]:
    """Whole lines, about `_BLOCK_BYTES` at a time."""
    lines_read = 0
    unfinished_line = b""
    with pa.input_stream(path, compression="gzip") as file:
        while chunk := file.read(_BLOCK_BYTES):
            text, _, unfinished_line = (unfinished_line + chunk).rpartition(b"\n")
            yield _Block(text, lines_read)
            lines_read += text.count(b"\n") + 1


def _split_lines(text: bytes) -> pa.StringArray:
    offsets = np.array([0, len(text)], np.int32)
    one_string = pa.Array.from_buffers(pa.string(), 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)])
    return pc.split_pattern(one_string, "\n").values


def _hash_phrases(block: _Block) -> _HashedBlock:
    """Each distinct phrase and word is hashed once."""
    lines = _split_lines(block.text)
    line_numbers = block.first_line_number + np.arange(len(lines))
    is_phrase = line_numbers % _LINES_PER_ENTRY != 0
    mask = _to_arrow(np.packbits(is_phrase, bitorder="little"), pa.bool_(), len(is_phrase))
    phrases = lines.filter(mask).dictionary_encode()

    words_by_phrase = pc.split_pattern(phrases.dictionary, " ")
    words = words_by_phrase.values.dictionary_encode()
    hash_at = word_hashes(words.dictionary.to_pylist())[_to_numpy(words.indices, np.int32)]
    offsets = _to_numpy(words_by_phrase.offsets, np.int32)
    starts = offsets[:-1]
    lengths = np.diff(offsets)

    hashes = hash_at[starts]
    for words_done in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > words_done)
        hashes[longer] = extend_hashes(hashes[longer], hash_at[starts[longer] + words_done])
    sorted_hashes, place_of_phrase = np.unique(hashes, return_inverse=True)
    return _HashedBlock(sorted_hashes, place_of_phrase.astype(np.int32)[_to_numpy(phrases.indices, np.int32)])


# pyarrow's own conversions import pandas, which takes longer than the conversion.


def _to_numpy(array: pa.Array, dtype: type) -> NDArray[Any]:
    _, values = array.buffers()
    return np.frombuffer(values, dtype, len(array))


def _to_arrow(values: NDArray[Any], arrow_type: pa.DataType, length: int) -> pa.Array:
    return pa.Array.from_buffers(arrow_type, length, [None, pa.py_buffer(values)])
