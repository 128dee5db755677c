"""What one step of scoring adds to a report, and the step that runs the registry's metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vqax_tools.metrics.definition import Inputs
from vqax_tools.metrics.registry import metrics_for
from vqax_tools.metrics.score import Score


@dataclass(frozen=True, kw_only=True)
class Section:
    """A report is the sum of its sections, in order."""

    scores: Mapping[str, Score] = field(default_factory=dict)
    """By key, on the report's scale."""
    ids: Sequence[str] = ()
    """The rows that the items of these scores stand for."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Other fields of the report, by name."""
    signature: Sequence[str] = ()
    notes: Sequence[str] = ()


def run_metrics(inputs: Inputs, ids: Sequence[str]) -> Section:
    """Compute every metric that needs this kind of input. One that cannot run here leaves a note instead."""
    scores = {}
    signature = []
    notes = []
    for metric in metrics_for(type(inputs)):
        reason = metric.why_unavailable() if metric.why_unavailable else None
        if reason:
            notes += [f"{title} was not computed: {reason}." for title in metric.titles.values()]
            continue
        for key, score in metric.compute(inputs).items():
            scores[key] = replace(score, scale=metric.scale)
        if metric.signature:
            signature.append(metric.signature)
    return Section(scores=scores, ids=ids, signature=signature, notes=notes)
