"""pycocoevalcap, the oracle of the tests and the baseline of the benchmarks."""

import contextlib
import io
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

# The library behind SPICE's own cache looks inside these packages, which Java 16 and later forbid unless told.
OPENED_PACKAGES = ["lang", "math", "net", "text", "util", "util.concurrent"]


def reference_tokens(groups):
    """From a list of lists of texts to the lists of tokenized texts, by their number."""
    captions = {}
    for number, texts in enumerate(groups):
        captions[number] = [{"caption": text} for text in texts]
    return PTBTokenizer().tokenize(captions)


def isolated_tokens(groups):
    """With a neutral line after each text, since in the reference a line's start can change the previous line."""
    padded_groups = []
    for texts in groups:
        padded = []
        for text in texts:
            padded += [text, "x"]
        padded_groups.append(padded)
    return {number: texts[::2] for number, texts in reference_tokens(padded_groups).items()}


def reference_scores(hypotheses, references, meteor=None, tokens=reference_tokens):
    """By key, the corpus score and the per-item scores. Pass a `meteor` to start Java only once."""
    hypothesis_tokens = tokens([[text] for text in hypotheses])
    tokens_of_references = tokens(references)
    with contextlib.redirect_stdout(io.StringIO()):  # it prints its counts
        corpus_bleus, item_bleus = Bleu(4).compute_score(tokens_of_references, hypothesis_tokens)
    scores = {}
    for index, corpus in enumerate(corpus_bleus):
        scores[f"bleu{index + 1}"] = (corpus, np.array(item_bleus[index]))
    for key, scorer in {"meteor": meteor or Meteor(), "rouge_l": Rouge(), "cider": Cider()}.items():
        corpus, items = scorer.compute_score(tokens_of_references, hypothesis_tokens)
        scores[key] = (corpus, np.array(items))
    return scores


def reference_spice(hypotheses, references):
    """The per-item scores of tokenized texts, by the jar as pycocoevalcap runs it, with an empty cache.

    Its `Spice` class would download CoreNLP from Stanford, and fails on a current Java, so this starts the jar itself.
    """
    from vqax_tools.metrics.reference_files import reference_file
    from vqax_tools.metrics.spice import jars

    libraries = [*jars.find_or_download(jars.CORENLP + jars.NASHORN), reference_file("spice/spice-1.0.jar")]
    options = [f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    scorer = ["java", "-Xmx8G", *options, "-cp", os.pathsep.join(map(str, libraries)), "edu.anu.spice.SpiceScorer"]
    items = [{"image_id": number, "test": text, "refs": references[number]} for number, text in enumerate(hypotheses)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.json").write_text(json.dumps(items))
        arguments = ["in.json", "-cache", ".", "-out", "out.json", "-subset", "-silent"]
        subprocess.run([*scorer, *arguments], cwd=folder, check=True, capture_output=True)
        results = json.loads(Path(folder, "out.json").read_text())
    return np.array([result["scores"]["All"]["f"] for result in results])


def reference_bertscore(hypotheses, references):
    """The per-item F1 of the `bert-score` package, as e-ViL calls it. The model goes by its full name on the Hub."""
    import bert_score

    layers = bert_score.utils.model2layers["distilbert-base-uncased"]
    _, _, f1 = bert_score.score(hypotheses, references, "distilbert/distilbert-base-uncased", layers, device="cpu")
    return f1.numpy()
