"""The choices in which the networks of the paper's systems differ. This file imports no torch."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Design:
    """Which parts a `System` has. The defaults are PJ-X's."""

    answers: bool = True
    """Whether it has an answerer. Without one, the decoder sees only the cells, and attends anew for each word."""
    explainer_points: bool = True
    """Whether the explainer pools the cells by an attention map of its own, and not by their mean."""
    explainer_reads_question: bool = True
    class_reward: bool = False
    """Whether sentences are rewarded if a classifier can tell the answer from them."""
