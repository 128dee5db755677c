"""What one step of scoring adds to a report, and the step that runs the registry's metrics."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vqax_tools.evaluate.requested import metrics_to_run
from vqax_tools.metrics.definition import Inputs
from vqax_tools.metrics.inputs import Texts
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
    is_of_text: bool = False
    """Whether the scores are those of the explanations."""

    def narrowed(self, ids: Sequence[str], keys: Iterable[str]) -> "Section":
        """Those of its scores with these keys, over some of its rows, from the statistics that are at hand."""
        place_of_id = {row_id: place for place, row_id in enumerate(self.ids)}
        places = [place_of_id[row_id] for row_id in ids]
        scores = {key: replace(self.scores[key], statistics=self.scores[key].statistics[places]) for key in keys}
        return Section(scores=scores, ids=ids)


def run_metrics(inputs: Inputs, ids: Sequence[str], requested: Collection[str] = ()) -> Section:
    """Compute the usual and the `requested` metrics for this kind of input. One that cannot run leaves a note."""
    scores = {}
    signature = []
    notes = []
    for metric in metrics_to_run(type(inputs), requested):
        reason = metric.why_unavailable() if metric.why_unavailable else None
        if reason:
            notes += [f"{title} was not computed: {reason}." for title in metric.titles.values()]
            continue
        for key, score in metric.compute(inputs).items():
            scores[key] = replace(score, scale=metric.scale)
        if metric.signature:
            signature.append(metric.signature)
    return Section(scores=scores, ids=ids, signature=signature, notes=notes, is_of_text=isinstance(inputs, Texts))
