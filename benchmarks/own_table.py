"""`build` of a user's own table, beside `datasets`' imagefolder loader. Needs ../shared, and 20 GB of scratch space."""

import csv
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import run, timed
from tests.support.helpers import CLI, SHARED
from vqax_tools.build import build
from vqax_tools.io.text_tables import render_table

# Without `embed_table_storage`, the Parquet file would hold the photos' paths alone. `push_to_hub` does the same.
BASELINE = """
import sys
from pathlib import Path
import datasets
from datasets.table import embed_table_storage

folder, out = map(Path, sys.argv[1:])
rows = datasets.load_dataset("imagefolder", data_dir=str(folder), split="train", cache_dir=str(out / "cache"))
rows = rows.with_format("arrow").map(embed_table_storage, batched=True, batch_size=1000)
rows.to_parquet(out / "train.parquet")
"""

# Rows, and the bytes of each one's photo.
SIZES = [(60, 165_000), (6_000, 165_000), (30_000, 165_000), (300, 5_000_000)]


def write_dataset(folder, rows, photo_bytes):
    """One folder that both can read. Each photo is a real one, padded so that no two files are the same."""
    real = [path.read_bytes() for path in sorted((SHARED / "vqax-photos").rglob("*.jpg"))]
    real = [photo for photo in real if len(photo) < photo_bytes]
    folder.mkdir()
    with (folder / "metadata.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file_name", "split", "question", "answer", "explanation"])
        for number in range(rows):
            photo = real[number % len(real)]
            padding = np.random.default_rng(number).bytes(photo_bytes - len(photo))
            (folder / f"{number}.jpg").write_bytes(photo + padding + b"\xff\xd9")
            table.writerow([f"{number}.jpg", "train", f"What is thing {number}?", "pan", f"it has {number} handles"])
    settings = 'name = "things"\nrows = "metadata.csv"\n[columns]\nimage = "file_name"\n'
    (folder / "dataset.toml").write_text(settings)


def measure(rows, photo_bytes):
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "dataset"), Path(scratch, "out")
        write_dataset(folder, rows, photo_bytes)
        anew = {"before": lambda: shutil.rmtree(out, ignore_errors=True), "repeats": 1 if rows > 10_000 else 3}
        theirs = run([sys.executable, "-c", BASELINE, folder, out], **anew)
        ours = run([*CLI, "build", "--sources", folder, "--out", out], **anew)
        call_seconds = timed(lambda: build(out, sources=[folder]), **anew)
    return f"{rows:,} of {photo_bytes // 1000:,} kB", *theirs, *ours, theirs.seconds / ours.seconds, call_seconds


if __name__ == "__main__":
    results = [measure(rows, photo_bytes) for rows, photo_bytes in SIZES]
    header = ["Photos", "imagefolder, s", "MiB", "Ours, s", "MiB", "Ratio", "Python call, s"]
    print(render_table(header, results, "markdown"))
