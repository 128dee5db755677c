"""Indexing the paraphrases takes seconds, so the table is saved in the user's cache and memory-mapped from there.

The file holds three 64-bit numbers, which are the count of phrases, the count of entries and a checksum. The table's
three arrays follow.
"""

from functools import cache
from pathlib import Path

import numpy as np

from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.files import cache_folder
from vqax_tools.metrics.meteor.paraphrases import ParaphraseTable
from vqax_tools.metrics.reference_files import reference_file

_HEADER_BYTES = 3 * 8


@cache
def paraphrase_table() -> ParaphraseTable:
    """From the cache or, if that lacks it or is damaged, from METEOR's own file."""
    source = reference_file("meteor/data/paraphrase-en.gz")
    path = cache_folder("meteor") / f"paraphrases-1-{source.stat().st_size}.index"
    table = load_table(path)
    if table is None:
        from vqax_tools.metrics.meteor.paraphrase_file import read_paraphrases  # it needs more of pyarrow

        table = read_paraphrases(source)
        save_table(table, path)
    return table


def save_table(table: ParaphraseTable, path: Path) -> None:
    header = np.array([len(table.hashes), len(table.targets), _checksum(table)], np.uint64)
    with replacing_file(path) as scratch, scratch.open("wb") as file:
        for array in (header, *table):
            array.tofile(file)


def load_table(path: Path) -> ParaphraseTable | None:
    """None if the file is missing or damaged."""
    if not path.is_file() or path.stat().st_size < _HEADER_BYTES:
        return None
    data = np.asarray(np.memmap(path, mode="r"))
    phrase_count, entry_count, checksum = data[:_HEADER_BYTES].view(np.uint64).tolist()
    end_of_hashes = _HEADER_BYTES + 8 * phrase_count
    end_of_starts = end_of_hashes + 4 * (phrase_count + 1)
    end_of_targets = end_of_starts + 4 * entry_count
    if len(data) != end_of_targets:
        return None
    table = ParaphraseTable(
        hashes=data[_HEADER_BYTES:end_of_hashes].view(np.uint64),
        starts=data[end_of_hashes:end_of_starts].view(np.int32),
        targets=data[end_of_starts:].view(np.int32),
    )
    return table if _checksum(table) == checksum else None


def _checksum(table: ParaphraseTable) -> int:
    """Each array is summed in its own type, which overflows but is fast."""
    return sum(int(array.sum(dtype=array.dtype)) for array in table) % (1 << 64)
