"""`build --split test` at its true size, beside the script that users write today. Needs ../shared."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import run, timed
from tests.support.helpers import CLI, SHARED, write_json
from vqax_tools.build import build
from vqax_tools.io.images import probe_image
from vqax_tools.io.text_tables import render_table

BASELINE = """
import io, json, sys
from pathlib import Path
import datasets, numpy as np, pandas as pd
from PIL import Image

root, out = map(Path, sys.argv[1:])
load = lambda name: json.load(open(root / name))
rows = pd.DataFrame([{"question_id": int(k), "explanations": v} for k, v in load("test_exp_anno.json").items()])
rows = rows.merge(pd.DataFrame(load("v2_OpenEnded_mscoco_val2014_questions.json")["questions"]))
rows = rows.merge(pd.DataFrame(load("v2_mscoco_val2014_annotations.json")["annotations"]))

def png(plane):
    Image.fromarray(plane).save(stream := io.BytesIO(), "PNG")
    return {"bytes": stream.getvalue(), "path": None}

photos = [root / f"photos/COCO_val2014_{n:012d}.jpg" for n in rows.image_id]
rows["image"] = [{"bytes": photo.read_bytes(), "path": photo.name} for photo in photos]
files = [root / f"test/{n}.npy" for n in rows.question_id]
rows["masks"] = [[png(plane) for plane in np.load(file)] if file.exists() else [] for file in files]
out.mkdir()
datasets.Dataset.from_pandas(rows).cast_column("image", datasets.Image()).to_parquet(out / "test.parquet")
"""


def write_photos(folder, size):
    """VQA-X test's 1,921 photos, each played by a real one that is padded to a distinct `size`. Returns their sizes."""
    real = [
        data for path in sorted((SHARED / "vqax-photos").rglob("*.jpg")) if len(data := path.read_bytes()) < 165_000
    ]
    rows, sizes = json.loads((SHARED / "nlxgpt/vqaX_test.json").read_text()), {}
    folder.mkdir(parents=True, exist_ok=True)
    for n, name in enumerate(sorted({row["image_name"] for row in rows.values()})):
        data = real[n % len(real)]
        (folder / name).write_bytes(data + np.random.default_rng(n).bytes(size - len(data)) + b"\xff\xd9")
        sizes[name] = probe_image(data)
    return {key: sizes[row["image_name"]] for key, row in rows.items()}


def write_sources(folder):
    """The real rows, VQA's files filled up to 214,354 questions, and 1,000 files of three elliptical masks."""
    sizes, random = write_photos(folder / "photos", 165_000), np.random.default_rng(0)
    shutil.copyfile(SHARED / "vqax/Annotations/test_exp_anno.json", folder / "test_exp_anno.json")
    for path in (SHARED / "vqax").rglob("v2_*val2014*.json"):
        real = json.loads(path.read_text())[key := path.stem.rpartition("_")[2]]
        filler = [real[n % len(real)] | {"question_id": 10**9 + n} for n in range(214_354 - len(real))]
        write_json(folder / path.name, {key: real + filler})
    (folder / "test").mkdir()
    for key, (width, height) in list(sizes.items())[:1000]:
        y, x = np.ogrid[: 1 : height * 1j, : 1 : width * 1j]
        planes = [(x - a) ** 2 + (y - b) ** 2 < 0.05 for a, b in random.uniform(0.3, 0.7, (3, 2))]
        np.save(folder / f"test/{key}.npy", np.uint8(planes) * np.uint8(255))


def measure(sources, out):
    anew = {"before": lambda: shutil.rmtree(out, ignore_errors=True)}
    theirs = run([sys.executable, "-c", BASELINE, sources, out], repeats=2, **anew)
    command = [*CLI, "build", "--split", "test", "--sources", sources, "--out", out]
    yield "CLI", *theirs, *(ours := run(command, repeats=5, **anew)), theirs.seconds / ours.seconds
    yield "Rebuild with nothing changed", None, None, *run(command), None
    seconds = timed(lambda: build(out, splits=["test"], sources=[sources]), **anew)
    yield "Python call", *theirs, seconds, None, theirs.seconds / seconds
    write_photos(sources / "photos", 1_650_000)
    yield "Photos ten times as large", None, None, *run(command, repeats=1, **anew), None
    yield "--help", None, None, *run([*CLI, "--help"], repeats=9), None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_sources(Path(scratch, "sources"))
        results = list(measure(Path(scratch, "sources"), Path(scratch, "out")))
    print(render_table(["Job", "Script, s", "MiB", "Ours, s", "MiB", "Ratio"], results, "markdown"))
