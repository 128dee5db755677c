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
from pyarrow import csv

from vqax_tools.io.parallel import thread_map
from vqax_tools.metrics.meteor.paraphrases import Hashes, ParaphraseTable, extend_hashes, word_hashes
from vqax_tools.metrics.ragged import starts_of

_LINES_PER_ENTRY = 3
_BLOCK_BYTES = 32 << 20


class _Block(NamedTuple):
    lines: pa.StringArray
    first_line_number: int


def read_paraphrases(path: Path) -> ParaphraseTable:
    line_hashes = np.concatenate(list(thread_map(_hash_phrases, _blocks(path))))

    # Number the distinct phrases in the order of their hashes.
    encoded = _to_arrow(line_hashes, pa.uint64(), len(line_hashes)).dictionary_encode()
    distinct_hashes = _to_numpy(encoded.dictionary, np.uint64)
    order = np.argsort(distinct_hashes)
    number_of_distinct = np.argsort(order).astype(np.int32)
    phrase_of_line = number_of_distinct[_to_numpy(encoded.indices, np.int32)]

    sources = phrase_of_line[0::2]
    targets = phrase_of_line[1::2]
    entries_per_phrase = np.bincount(sources, minlength=len(distinct_hashes))
    return ParaphraseTable(
        hashes=distinct_hashes[order],
        starts=starts_of(entries_per_phrase).astype(np.int32),
        targets=targets[np.argsort(sources, kind="stable")],
    )


def _blocks(path: Path) -> Iterator[_Block]:
    """The file is read as a CSV of one column, by naming a separator that it never has."""
    reader = csv.open_csv(
        path,
        csv.ReadOptions(column_names=["line"], block_size=_BLOCK_BYTES),
        csv.ParseOptions(delimiter="\x01", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"line": pa.string()}),
    )
    lines_read = 0
    for batch in reader:
        yield _Block(batch["line"], lines_read)
        lines_read += len(batch)


def _hash_phrases(block: _Block) -> Hashes:
    """A hash for each line that is not a probability. Each distinct phrase and word is hashed once."""
    line_numbers = block.first_line_number + np.arange(len(block.lines))
    is_phrase = line_numbers % _LINES_PER_ENTRY != 0
    mask = _to_arrow(np.packbits(is_phrase, bitorder="little"), pa.bool_(), len(is_phrase))
    phrases = block.lines.filter(mask).dictionary_encode()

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
    return hashes[_to_numpy(phrases.indices, np.int32)]


# pyarrow's own conversions import pandas, which takes longer than the conversion.


def _to_numpy(array: pa.Array, dtype: type) -> NDArray[Any]:
    _, values = array.buffers()
    return np.frombuffer(values, dtype, len(array))


def _to_arrow(values: NDArray[Any], arrow_type: pa.DataType, length: int) -> pa.Array:
    return pa.Array.from_buffers(arrow_type, length, [None, pa.py_buffer(values)])
