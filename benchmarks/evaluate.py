"""`evaluate` beside pycocoevalcap, and EMD beside a plain `ot.emd2` loop. Needs ../shared and Java."""

import json
import os
import sys
import tempfile
from pathlib import Path
from random import Random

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

REFERENCE = """
import json, sys
from tests.reference_scorer import reference_scores
predictions, references = (json.load(open(path)) for path in sys.argv[1:])
explanations = [p["caption"].split(" because ", 1)[1] for p in predictions]
reference_scores(explanations, [references[str(p["image_id"])] for p in predictions])
"""


def ten_times(folder):
    """19,680 items of real training sentences, each scored against three that sort near it."""
    texts = sorted(
        t for ts in json.loads((SHARED / "vqax-train-text/train_exp_anno.json").read_text()).values() for t in ts
    )
    random, rows, predictions = Random(0), {}, []
    for n, row in enumerate(list(json.loads((SHARED / "nlxgpt/vqaX_test.json").read_text()).values()) * 10):
        start = random.randrange(len(texts) - 200)
        hypothesis, *references = random.sample(texts[start : start + 200], 4)
        rows[n] = row | {"explanation": references, "image_id": str(n)}
        predictions.append({"image_id": n, "caption": f"{row['answers'][0]['answer']} because {hypothesis}"})
    build(folder / "large", sources=[write_json(folder / "vqaX_test.json", rows)], images="link")
    references = write_json(folder / "references.json", {n: row["explanation"] for n, row in rows.items()})
    return write_json(folder / "predictions.json", predictions), references, folder / "large"


def text_rows(folder):
    build(folder / "test", splits=["test"], sources=[SHARED / "vqax"], images="link")
    real = SHARED / "nlxgpt/predictions_test_full.json", SHARED / "vqax/Annotations/test_exp_anno.json", folder / "test"
    for name, (predictions, references, release) in {"VQA-X test": real, "ten times": ten_times(folder)}.items():
        theirs = run([sys.executable, "-c", REFERENCE, predictions, references])
        command = [*CLI, "evaluate", predictions, "--release", release]
        costs = {"CLI": run(command, repeats=5)}
        if name == "VQA-X test":
            costs["CLI, first run"] = run(command, repeats=1, env=os.environ | {"VQAX_CACHE": str(folder / "cold")})
        for way, ours in costs.items():
            yield f"{name}, {way}", *theirs, *ours, theirs.seconds / ours.seconds
        seconds = timed(lambda: evaluate(predictions, release))  # noqa: B023
        yield f"{name}, warm Python call", *theirs, seconds, None, theirs.seconds / seconds


def emd_rows(folder):
    release = Release(build(folder / "sample", sample=True, splits=["test"]).out)
    for grid in (14, 20):
        human = consensus(list(release_masks(release, "vqa-x", "test", grid).values()) * 8)
        logits = np.random.default_rng(0).normal(size=(len(human), 7, 7))
        model = np.stack([to_grid(np.exp(2 * values), grid) for values in logits])
        pairs, costs = list(zip(model, human, strict=True)), ground_distances(grid)
        theirs = timed(lambda: [ot.emd2(a.ravel(), b.ravel(), costs) for a, b in pairs])  # noqa: B023
        ours = timed(lambda: emd(model, human))  # noqa: B023
        yield f"EMD, {len(human)} pairs at {grid}x{grid}", theirs, None, ours, None, theirs / ours


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        results = [*text_rows(Path(scratch)), *emd_rows(Path(scratch))]
    print(render_table(["Job", "Reference, s", "MiB", "Ours, s", "MiB", "Ratio"], results, "markdown"))
