import gzip

import numpy as np

from vqax_tools.metrics.meteor.paraphrase_cache import load_table, save_table
from vqax_tools.metrics.meteor.paraphrase_file import read_paraphrases
from vqax_tools.metrics.meteor.paraphrases import extend_hashes, word_hashes


def small_table(folder):
    source = folder / "paraphrases.gz"
    source.write_bytes(gzip.compress(b"0.5\nmany\nlots of\n0.2\nlots of\nmany\n0.1\nmany\nseveral\n"))
    return read_paraphrases(source)


def test_a_phrase_keeps_its_paraphrases_in_the_files_order(tmp_path):
    table = small_table(tmp_path)
    many, lots, of, several = word_hashes(["many", "lots", "of", "several"])
    (lots_of,) = extend_hashes(np.array([lots]), np.array([of]))
    entries = table.entries_between(table.hashes == many, np.ones(3, bool))
    assert table.hashes[entries.target].tolist() == [lots_of, several]


def test_a_damaged_index_is_not_trusted(tmp_path):
    table = small_table(tmp_path)
    save_table(table, tmp_path / "intact")
    assert all(map(np.array_equal, load_table(tmp_path / "intact"), table))

    intact = (tmp_path / "intact").read_bytes()
    flipped = bytearray(intact)
    flipped[len(intact) // 2] ^= 1
    for damaged in (flipped, intact[:-4], b""):
        (tmp_path / "damaged").write_bytes(damaged)
        assert load_table(tmp_path / "damaged") is None
