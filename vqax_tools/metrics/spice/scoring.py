"""SPICE (Anderson et al. 2016): the F-score of the objects, attributes and relations that sentences name.

It takes three steps:

1. `parser.py` turns each sentence into tuples, with the reference scorer's parser. Only this step needs Java.
2. `scene_graph.py` joins the tuples of all of an item's references, so that a thing counts once under all its names.
3. This file counts the hypothesis's tuples that the references have too.

Here "a red car" is held against "an automobile on a road". One of its two tuples is among their three:

>>> hypothesis = SceneGraph.of([("car",), ("car", "red")])
>>> references = SceneGraph.of([("automobile",), ("road",), ("automobile", "road", "on")])
>>> f_score(hypothesis, references)
0.4
"""

from collections.abc import Sequence
from itertools import chain

from vqax_tools.metrics.definition import Metric
from vqax_tools.metrics.inputs import Texts
from vqax_tools.metrics.score import Score
from vqax_tools.metrics.spice.java import why_unavailable
from vqax_tools.metrics.spice.parser import parse
from vqax_tools.metrics.spice.scene_graph import Fact, SceneGraph


def spice(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    """The mean F-score of tokenized hypotheses, each against all of its references together.

    Raises:
        VqaxError: A text is too long to parse, the parser cannot be downloaded, or Java is missing or fails.
    """
    tuples_of = parse(chain(hypotheses, *references))
    f_scores = []
    for hypothesis, its_references in zip(hypotheses, references, strict=True):
        reference_tuples = chain.from_iterable(tuples_of[text] for text in its_references)
        f_scores.append(f_score(SceneGraph.of(tuples_of[hypothesis]), SceneGraph.of(reference_tuples)))
    return Score.mean_of(f_scores)


def f_score(hypothesis: SceneGraph, references: SceneGraph) -> float:
    """The harmonic mean of precision and recall. As in the reference scorer, both count the hypothesis's matches."""
    stated = hypothesis.facts()
    expected = references.facts()
    matches = sum(_is_among(fact, expected) for fact in stated)
    if not matches:
        return 0.0
    return 2 * matches / (len(stated) + len(expected))


def _is_among(fact: Fact, others: Sequence[Fact]) -> bool:
    for other in others:
        if len(other) == len(fact) and all(ours.resembles(theirs) for ours, theirs in zip(fact, other, strict=True)):
            return True
    return False


SPICE = Metric(
    titles={"spice": "SPICE"},
    needs=Texts,
    compute=lambda texts: {"spice": spice(texts.tokenized_hypotheses, texts.tokenized_references)},
    higher_is_better=True,
    signature="spice:1.0",
    on_request=True,
    why_unavailable=why_unavailable,
)
