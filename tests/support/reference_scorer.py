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
    return PTBTokenizer().tokenize({n: [{"caption": text} for text in texts] for n, texts in enumerate(groups)})


def isolated_tokens(groups):
    """With a neutral line after each text, since in the reference a line's start can change the previous line."""
    padded = reference_tokens([[line for text in texts for line in (text, "x")] for texts in groups])
    return {n: texts[::2] for n, texts in padded.items()}


def reference_scores(hypotheses, references, meteor=None, tokens=reference_tokens):
    """Corpus score and per-item scores by metric."""
    ours, theirs = tokens([[text] for text in hypotheses]), tokens(references)
    with contextlib.redirect_stdout(io.StringIO()):
        bleus = zip(*Bleu(4).compute_score(theirs, ours), strict=True)
    scores = {f"bleu{n}": pair for n, pair in enumerate(bleus, 1)}
    for name, scorer in (("meteor", meteor or Meteor()), ("rouge_l", Rouge()), ("cider", Cider())):
        scores[name] = scorer.compute_score(theirs, ours)
    return {name: (corpus, np.array(items)) for name, (corpus, items) in scores.items()}
