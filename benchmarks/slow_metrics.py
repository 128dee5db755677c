"""SPICE and BERTScore beside their references, as whole processes on VQA-X test. Needs ../shared and Java.

    python -m benchmarks.slow_metrics spice|bertscore [ITEMS]

Both rows score NLX-GPT's predictions. For "first model" nothing is cached but the downloads. For "second model" the
references are cached, and none of the model's own sentences is.
"""

import json
import os
import sys
import tempfile
from itertools import chain
from pathlib import Path

from benchmarks.measure import run
from tests.support.helpers import SHARED, write_json
from vqax_tools.io.files import link_or_copy
from vqax_tools.io.text_tables import render_table
from vqax_tools.metrics.bertscore.model_files import TOKENIZER, WEIGHTS, model_file
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.spice import jars
from vqax_tools.metrics.text_cache import TextCache

READ_TEXTS = "import json, sys; texts = json.load(open(sys.argv[1]))"
HEADER = ["Job", "Reference, s", "MiB", "Ours, s", "MiB", "Ratio"]


def real_texts(items):
    predictions = json.loads((SHARED / "nlxgpt/predictions_test_exp.json").read_text())[:items]
    explanations = json.loads((SHARED / "vqax/Annotations/test_exp_anno.json").read_text())
    hypotheses = [prediction["caption"] for prediction in predictions]
    return Texts(hypotheses, [explanations[str(prediction["image_id"])] for prediction in predictions])


def download(metric, cache):
    """Downloads are not timed."""
    if metric == "spice":
        for file in jars.find_or_download(jars.CORENLP + jars.NASHORN):
            link_or_copy(file, cache / "spice" / file.name)
    else:
        model_file(TOKENIZER)
        model_file(WEIGHTS)


def keep_only(database, texts):
    kept = TextCache(database).read(texts)
    database.unlink()
    TextCache(database).write(kept)


def main():
    metric = sys.argv[1]
    texts = real_texts(int(sys.argv[2]) if len(sys.argv) > 2 else None)
    hypotheses = texts.tokenized_hypotheses if metric == "spice" else texts.hypotheses
    references = texts.tokenized_references if metric == "spice" else texts.references
    our_program = f"{READ_TEXTS}; from vqax_tools.metrics.{metric} import {metric}; {metric}(*texts)"
    their_program = f"{READ_TEXTS}; from tests.support import reference_scorer as r; r.reference_{metric}(*texts)"

    with tempfile.TemporaryDirectory() as scratch:
        model = write_json(Path(scratch, "model.json"), [hypotheses, references])
        cache = Path(scratch, "cache")
        download(metric, cache)
        environment = os.environ | {"VQAX_CACHE": str(cache)}
        theirs = run([sys.executable, "-c", their_program, model], repeats=1)
        first = run([sys.executable, "-c", our_program, model], repeats=1, env=environment)
        (database,) = cache.glob(f"{metric}/*.sqlite")
        keep_only(database, chain.from_iterable(references))
        second = run([sys.executable, "-c", our_program, model], repeats=1, env=environment)
    rows = []
    for job, ours in {"first model": first, "second model": second}.items():
        rows.append([f"{metric}, {len(hypotheses):,} items, {job}", *theirs, *ours, theirs.seconds / ours.seconds])
    print(render_table(HEADER, rows, "markdown"))


if __name__ == "__main__":
    main()
