"""What has got worse from one validation to the next."""

from collections.abc import Iterator

from vqax_tools.evaluate.report import TITLES
from vqax_tools.release.validation import Control, DatasetValidation, Validation

_BADNESS = {"pass": 0, "untested": 1, "inconclusive": 1, "fail": 2}
_LOWER_IS_BETTER = ("emd",)
_NOISE = 0.05
"""Scores that move by less than this share are not reported."""


def regressions(old: Validation, new: Validation) -> list[str]:
    """A line for each verdict, finding, win rate and score that is worse in `new`."""
    lines = []
    if _BADNESS[new.verdict] > _BADNESS[old.verdict]:
        lines.append(f"the verdict went from {old.verdict} to {new.verdict}")
    known = {finding.message for finding in old.findings}
    lines += [f"new finding: {finding.message}" for finding in new.findings if finding.message not in known]

    new_results = {result.dataset: result for result in new.datasets}
    for before in old.datasets:
        if before.dataset not in new_results:
            lines.append(f"{before.dataset} was not validated")
            continue
        after = new_results[before.dataset]
        for line in [*_worse_controls(before, after), *_worse_scores(before, after)]:
            lines.append(f"{before.dataset}: {line}")
    return lines


def _worse_controls(before: DatasetValidation, after: DatasetValidation) -> Iterator[str]:
    # A dataset that was too small to train on has only the first control.
    for old, new in zip(before.controls, after.controls, strict=False):
        if _BADNESS[new.verdict] > _BADNESS[old.verdict]:
            yield f"the {new.name} control went from {old.verdict} to {new.verdict}"
        elif _has_clearly_fallen(old, new):
            yield f"the {new.name} win rate fell from {old.win_rate:.2f} to {new.win_rate:.2f}"


def _has_clearly_fallen(old: Control, new: Control) -> bool:
    """Whether each of the two win rates is outside the other's bounds."""
    if old.win_rate is None or new.win_rate is None or old.interval is None or new.interval is None:
        return False
    old_low, _ = old.interval
    _, new_high = new.interval
    return new_high < old.win_rate and new.win_rate < old_low


def _worse_scores(before: DatasetValidation, after: DatasetValidation) -> Iterator[str]:
    for metric, old in before.scores.items():
        if metric not in after.scores:
            continue
        new = after.scores[metric]
        worsening = new - old if metric in _LOWER_IS_BETTER else old - new
        if worsening > _NOISE * abs(old):
            yield f"{TITLES[metric]} went from {old:.2f} to {new:.2f}"
