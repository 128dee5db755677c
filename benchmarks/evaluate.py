"""`evaluate` beside pycocoevalcap, and EMD beside a plain `ot.emd2` loop. Needs ../shared and Java."""

import json
import os
import sys
import tempfile
from itertools import chain
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import ot

from benchmarks.measure import run, timed
from tests.support.helpers import CLI, SHARED, write_json
from vqax_tools.build import build
from vqax_tools.evaluate import evaluate
from vqax_tools.io.masks import to_grid
from vqax_tools.io.text_tables import render_table
from vqax_tools.metrics.emd import emd, ground_distances
from vqax_tools.metrics.maps import release_masks
from vqax_tools.metrics.pointing import consensus
from vqax_tools.release.read import Release

REFERENCE_PROGRAM = """
import json, sys
from tests.support.reference_scorer import reference_scores
predictions, references = (json.load(open(path)) for path in sys.argv[1:])
explanations = [p["caption"].split(" because ", 1)[1] for p in predictions]
reference_scores(explanations, [references[str(p["image_id"])] for p in predictions])
"""
HEADER = ["Job", "Reference, s", "MiB", "Ours, s", "MiB", "Ratio"]


class TextJob(NamedTuple):
    name: str
    predictions: Path
    references: Path
    """For the reference scorer. We read the same sentences from the release."""
    release: Path


def real_test_split(folder):
    build(folder / "test", splits=["test"], sources=[SHARED / "vqax"], images="link")
    predictions = SHARED / "nlxgpt/predictions_test_full.json"
    return TextJob("VQA-X test", predictions, SHARED / "vqax/Annotations/test_exp_anno.json", folder / "test")


def ten_times(folder):
    """19,680 items of real training sentences, each scored against three that sort near it."""
    training = json.loads((SHARED / "vqax-train-text/train_exp_anno.json").read_text())
    sentences = sorted(chain.from_iterable(training.values()))
    test_rows = list(json.loads((SHARED / "nlxgpt/vqaX_test.json").read_text()).values())
    random = Random(0)
    rows = {}
    predictions = []
    for number, row in enumerate(test_rows * 10):
        start = random.randrange(len(sentences) - 200)
        hypothesis, *references = random.sample(sentences[start : start + 200], 4)
        rows[number] = row | {"explanation": references, "image_id": str(number)}
        predictions.append({"image_id": number, "caption": f"{row['answers'][0]['answer']} because {hypothesis}"})
    build(folder / "large", sources=[write_json(folder / "vqaX_test.json", rows)], images="link")
    references_by_id = {number: row["explanation"] for number, row in rows.items()}
    return TextJob(
        "ten times",
        write_json(folder / "predictions.json", predictions),
        write_json(folder / "references.json", references_by_id),
        folder / "large",
    )


def text_rows(job, empty_cache=None):
    """With `empty_cache`, a run that must index METEOR's paraphrases is timed too."""
    theirs = run([sys.executable, "-c", REFERENCE_PROGRAM, job.predictions, job.references])
    command = [*CLI, "evaluate", job.predictions, "--release", job.release]
    costs = {"CLI": run(command, repeats=5)}
    if empty_cache:
        costs["CLI, first run"] = run(command, repeats=1, env=os.environ | {"VQAX_CACHE": str(empty_cache)})
    for way, ours in costs.items():
        yield f"{job.name}, {way}", *theirs, *ours, theirs.seconds / ours.seconds
    seconds = timed(lambda: evaluate(job.predictions, job.release))
    yield f"{job.name}, warm Python call", *theirs, seconds, None, theirs.seconds / seconds


def emd_row(release, grid):
    """Random 7x7 attention against the sample's masks."""
    human = consensus(list(release_masks(release, "vqa-x", "test", grid).values()) * 8)
    logits = np.random.default_rng(0).normal(size=(len(human), 7, 7))
    model = np.stack([to_grid(np.exp(2 * values), grid) for values in logits])
    pairs = list(zip(model, human, strict=True))
    costs = ground_distances(grid)
    theirs = timed(lambda: [ot.emd2(first.ravel(), second.ravel(), costs) for first, second in pairs])
    ours = timed(lambda: emd(model, human))
    return f"EMD, {len(human)} pairs at {grid}x{grid}", theirs, None, ours, None, theirs / ours


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = list(text_rows(real_test_split(folder), empty_cache=folder / "cache"))
        rows += text_rows(ten_times(folder))
        sample = Release(build(folder / "sample", sample=True, splits=["test"]).out)
        rows += [emd_row(sample, grid) for grid in (14, 20)]
    print(render_table(HEADER, rows, "markdown"))


if __name__ == "__main__":
    main()
