"""What a metric is. Reports, tables, per-item scores, intervals and p-values all follow from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from vqax_tools.metrics.inputs import Answers, Choices, MapPairs, Texts
from vqax_tools.metrics.score import Score

Inputs = TypeVar("Inputs", Answers, Choices, Texts, MapPairs)


@dataclass(frozen=True, kw_only=True)
class Metric(Generic[Inputs]):
    """One computation, which gives one score or, like BLEU, several."""

    titles: Mapping[str, str]
    """The heading in tables for each of its keys. A key is a field of the report and of `--json`."""
    needs: type[Inputs]
    """The kind of input that it scores. It runs whenever a system supplies that kind."""
    compute: Callable[[Inputs], Mapping[str, Score]]
    """The scores by key, with statistics for each item in order. A key that cannot be scored is left out."""
    higher_is_better: bool
    signature: str = ""
    """Its part of the report's signature, such as "meteor:1.5": the conventions that change its value."""
    scale: float = 100
    """What reports multiply it by."""
    digits: int = 2
    """Decimals in tables."""
    json_only: tuple[str, ...] = ()
    """Keys that tables leave out."""
    on_request: bool = False
    """Whether it is computed only when `--metrics` names it, because it is slow or needs a download.
    It must score each item independently of the others, since the row of correct answers reuses those scores."""
    why_unavailable: Callable[[], str | None] | None = None
    """For a metric that needs more than the toolkit installs: what is lacking, or None if it can run."""

    @property
    def is_optional(self) -> bool:
        return self.why_unavailable is not None
