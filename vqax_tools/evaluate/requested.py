"""`--metrics`: the metrics that are computed only on request. Each gives a score or an error, and never a gap."""

from collections.abc import Collection, Sequence

from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.metrics.definition import Inputs, Metric
from vqax_tools.metrics.registry import METRICS

_ALL = "all"


def requested_metrics(given: str | Sequence[str]) -> tuple[str, ...]:
    """The registry's names, from "spice,bertscore", "all" or a list.

    Raises:
        VqaxError: A name is unknown, or its metric cannot run on this machine.
    """
    listed = given if isinstance(given, str) else ",".join(given)
    names = listed.lower().replace(",", " ").split()
    for name in names:
        require_choice("metric", name, [_ALL, *METRICS])
    requested = []
    for name, metric in METRICS.items():
        if name in names or (metric.on_request and _ALL in names):
            reason = metric.why_unavailable() if metric.why_unavailable else None
            if reason:
                raise VqaxError(f"Cannot compute {name}: {reason}. Mend that, or leave it out of --metrics.")
            requested.append(name)
    return tuple(requested)


def metrics_to_run(kind: type[Inputs], requested: Collection[str]) -> list[Metric[Inputs]]:
    """Those for this kind of input that always run or were requested."""
    wanted = [metric for name, metric in METRICS.items() if name in requested or not metric.on_request]
    return [metric for metric in wanted if metric.needs is kind]


def require_computed(requested: Collection[str], keys: Collection[str], system_name: str) -> None:
    """Refuse a report whose `keys` lack a requested metric."""
    for name in requested:
        metric = METRICS[name]
        if metric.titles.keys().isdisjoint(keys):
            raise VqaxError(
                f"Cannot compute {name} for {system_name}: it scores {metric.needs.__name__.lower()}, and the "
                "predictions, the split or the subset has none for it. Leave it out of --metrics."
            )
