"""pycocoevalcap, the oracle of the tests and the baseline of the benchmarks."""

import contextlib
import io

import numpy as np
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer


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
