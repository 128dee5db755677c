"""METEOR's 5.27 million paraphrases, indexed once into the user's cache and then memory-mapped."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vqax_tools.io.atomic import replacing_file
from vqax_tools.io.files import cache_folder
from vqax_tools.metrics.ragged import Ints, ranges, starts_of
from vqax_tools.metrics.reference_files import reference_file

MAX_WORDS = 7
Hashes = NDArray[np.uint64]


class Table(NamedTuple):
    """Phrase `n` has the hash `hashes[n]` and the paraphrases `targets[starts[n]:starts[n + 1]]`, in file order."""

    hashes: Hashes
    starts: NDArray[np.int32]
    targets: NDArray[np.int32]

    def among(self, sources: Ints, is_wanted: NDArray[np.bool_]) -> tuple[Ints, Ints, Ints]:
        """The entries that lead from `sources` to a wanted phrase: source, target and place in the table."""
        counts = self.starts[sources + 1] - self.starts[sources]
        places = ranges(self.starts[sources], counts)
        keep = is_wanted[targets := self.targets[places]]
        return np.repeat(sources, counts)[keep], targets[keep].astype(np.int64), places[keep]


def word_hashes(words: Sequence[str]) -> Hashes:
    return np.frombuffer(b"".join([hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words]), "<u8")


def extend(phrases: Hashes, words: Hashes) -> Hashes:
    """Hashes of phrases one word longer. With 64 bits, a false match is expected once in 10^13 look-ups."""
    return (phrases ^ (phrases >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + words


@cache
def paraphrase_table() -> Table:
    source = reference_file("meteor/data/paraphrase-en.gz")
    path = cache_folder("meteor") / f"paraphrases-1-{source.stat().st_size}.index"
    if not (table := _open(path)):
        arrays = _index(source)
        with replacing_file(path) as scratch, scratch.open("wb") as file:
            np.array([len(arrays.hashes), len(arrays.targets), _checksum(arrays)], np.uint64).tofile(file)
            for array in arrays:
                array.tofile(file)
        return arrays
    return table


def _checksum(table: Table) -> int:
    return sum(int(array.sum(dtype=array.dtype)) for array in table) % (1 << 64)


def _open(path: Path) -> Table | None:
    if not path.is_file() or path.stat().st_size < 24:
        return None
    data = np.asarray(np.memmap(path, mode="r"))
    phrases, entries, checksum = data[:24].view(np.uint64).tolist()
    if len(data) != 24 + 12 * phrases + 4 + 4 * entries:
        return None
    _, hashes, starts, targets = np.split(data, [24, 24 + 8 * phrases, 28 + 12 * phrases])
    table = Table(hashes.view(np.uint64), starts.view(np.int32), targets.view(np.int32))
    return table if _checksum(table) == checksum else None


def _index(source: Path) -> Table:
    import pyarrow as pa

    from vqax_tools.io.parallel import thread_map

    # The file is triples of lines: a probability, a phrase and its paraphrase.
    hashed = np.concatenate(list(thread_map(_hash_lines, _phrase_lines(source))))
    encoded = pa.Array.from_buffers(pa.uint64(), len(hashed), [None, pa.py_buffer(hashed)]).dictionary_encode()
    order = np.argsort(distinct := _to_numpy(encoded.dictionary, np.uint64))
    numbers = np.argsort(order).astype(np.int32)[_to_numpy(encoded.indices, np.int32)]
    sources, targets = numbers[0::2], numbers[1::2]
    starts = starts_of(np.bincount(sources, minlength=len(order))).astype(np.int32)
    return Table(distinct[order], starts, targets[np.argsort(sources, kind="stable")])


def _to_numpy(array: Any, dtype: type) -> NDArray[Any]:
    """Without `to_numpy`, which imports pandas."""
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def _phrase_lines(source: Path) -> Iterator[tuple[Any, int]]:
    import pyarrow as pa
    from pyarrow import csv

    seen = 0
    for batch in csv.open_csv(
        source,
        csv.ReadOptions(column_names=["line"], block_size=32 << 20),
        csv.ParseOptions(delimiter="\x01", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"line": pa.string()}),
    ):
        yield batch["line"], seen
        seen += len(batch)


def _hash_lines(block: tuple[Any, int]) -> Hashes:
    import pyarrow as pa
    import pyarrow.compute as pc

    lines, seen = block
    is_phrase = np.packbits((np.arange(len(lines)) + seen) % 3 != 0, bitorder="little")
    phrases = lines.filter(pa.Array.from_buffers(pa.bool_(), len(lines), [None, pa.py_buffer(is_phrase)]))
    phrases = phrases.dictionary_encode()
    split = pc.split_pattern(phrases.dictionary, " ")
    words = split.values.dictionary_encode()
    hashes = word_hashes(words.dictionary.to_pylist())[_to_numpy(words.indices, np.int32)]
    offsets = _to_numpy(split.offsets, np.int32)
    starts, lengths = offsets[:-1], np.diff(offsets)
    result = hashes[starts]
    for n in range(1, lengths.max()):
        longer = np.flatnonzero(lengths > n)
        result[longer] = extend(result[longer], hashes[starts[longer] + n])
    return result[_to_numpy(phrases.indices, np.int32)]
