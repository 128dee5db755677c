"""From each row's comparisons to verdicts, causes and suspects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from vqax_baselines.validation.swaps import FLIPS, Comparison
from vqax_tools.errors import counted
from vqax_tools.release.validation import Cause, Control, Suspect, Verdict

SIGNIFICANCE = 0.001
"""One-sided, for each bound."""
MIN_IMAGES = 30
MIN_IMAGES_TO_FAIL = 200
"""With fewer, the model may simply have had too little to learn from."""

_CHANCE = 0.5
_LEAST_TO_PASS = 0.55
_EXPECTED = {"image": 0.6, "answer": 0.6, "mask": 0.7}
"""A control fails only if its win rate is shown to be below this."""
_STANDARD_ERRORS = NormalDist().inv_cdf(1 - SIGNIFICANCE)

Comparisons = Mapping[str, Sequence[Comparison]]
"""By what was swapped."""


class WinRate(NamedTuple):
    mean: float
    low: float
    high: float
    images: int


def win_rate(comparisons: Sequence[Comparison]) -> WinRate:
    """The mean win rate, with its bounds.

    The rows of one image win or lose together, so the standard error is cluster-robust: their deviations from the
    mean are summed before they are squared. Repeating a row therefore does not narrow the bounds.

    >>> rows = [Comparison("", "test", image=str(n), win_rate=n % 2, margin=0) for n in range(100)]
    >>> round(win_rate(rows).low, 3), round(win_rate(3 * rows).low, 3)
    (0.345, 0.345)
    """
    wins = np.array([comparison.win_rate for comparison in comparisons])
    mean = float(wins.mean())
    images, image_of_row = np.unique([comparison.image for comparison in comparisons], return_inverse=True)
    deviation_by_image = np.bincount(image_of_row, weights=wins - mean)
    small_sample_factor = np.sqrt(len(images) / max(1, len(images) - 1))
    standard_error = float(np.linalg.norm(deviation_by_image) / len(wins) * small_sample_factor)
    reach = _STANDARD_ERRORS * standard_error
    return WinRate(mean, low=max(0.0, mean - reach), high=min(1.0, mean + reach), images=len(images))


def judge(name: str, comparisons: Sequence[Comparison], can_fail: bool) -> Control:
    """The control in which the "image", the "answer" or the "mask" was swapped."""
    by_split = defaultdict(list)
    for comparison in comparisons:
        by_split[comparison.split].append(comparison)
    split_rates = {split: win_rate(by_split[split]) for split in by_split}
    rate = win_rate(comparisons)
    has_enough_images = rate.images >= MIN_IMAGES
    lagging = _lagging_splits(split_rates)

    verdict: Verdict
    if lagging:
        verdict = "fail"
        note = f"{name}s fit in some splits but not in {' and '.join(lagging)}"
    elif has_enough_images and rate.low > _CHANCE and rate.mean >= _LEAST_TO_PASS:
        verdict = "pass"
        note = f"each row's own {name} fits better than other rows'"
    elif has_enough_images and can_fail and rate.high < _EXPECTED[name]:
        verdict = "fail"
        note = f"other rows' {name}s fit about as well as each row's own"
    else:
        verdict = "inconclusive"
        note = f"{counted(rate.images, 'image is', 'images are')} too few to tell"
    means = {split: split_rate.mean for split, split_rate in split_rates.items()}
    return Control(name, verdict, note, rate.images, rate.mean, (rate.low, rate.high), means)


def controls_and_causes(comparisons: Comparisons, *, answers_vary: bool) -> tuple[list[Control], list[Cause]]:
    """The image, answer and mask controls, and what is wrong with the dataset if any of them fails."""
    can_fail = len({comparison.image for comparison in comparisons["image"]}) >= MIN_IMAGES_TO_FAIL
    image = judge("image", comparisons["image"], can_fail)
    if answers_vary:
        answer = judge("answer", comparisons["answer"], can_fail)
    else:
        answer = Control("answer", "untested", "all rows have the same answer")

    causes: list[Cause] = []
    if image.verdict == "fail" and answer.verdict == "fail":
        causes.append("explanations")  # one that fits neither its image nor its answer is itself out of place
    elif image.verdict == "fail":
        causes.append("photos")
    elif answer.verdict == "fail":
        causes.append("answers")

    if not comparisons.get("mask"):
        mask = Control("mask", "untested", "the dataset has no masks")
    elif image.verdict != "pass":
        mask = Control("mask", "untested", "the model's attention means nothing until images fit their explanations")
    else:
        mask = judge("mask", comparisons["mask"], can_fail)
        flip = _flip_that_fits_better(comparisons)
        if flip:
            mask.verdict = "fail"
            mask.note = f"the masks fit better when flipped {flip}"
            causes.append("flipped-masks")
        elif mask.verdict == "fail":
            causes.append("masks")
    return [image, answer, mask], causes


def suspects(comparisons: Comparisons) -> list[Suspect]:
    """All rows, the most doubtful first.

    A row's doubt in one control is how far its margin falls below the median, in units of the root mean square of the
    margins. That makes the controls comparable, and each row is listed with its greatest doubt.
    """
    worst: dict[tuple[str, str], Suspect] = {}
    for name in _EXPECTED:
        results = comparisons.get(name)
        if not results:
            continue
        margins = np.array([result.margin for result in results])
        unit = max(float(np.sqrt(np.mean(margins**2))), 1e-9)
        doubts = (np.median(margins) - margins) / unit
        for result, doubt in zip(results, doubts.tolist(), strict=True):
            key = (result.split, result.id)
            if key not in worst or doubt > worst[key].score:
                worst[key] = Suspect(result.id, result.split, name, round(doubt, 3))
    return sorted(worst.values(), key=lambda suspect: -suspect.score)


def _lagging_splits(rates: Mapping[str, WinRate]) -> list[str]:
    """One broken split hides in the mean. It lags if it is shown to be less than halfway from chance to the best."""
    judged = {split: rate for split, rate in rates.items() if rate.images >= MIN_IMAGES}
    best = max((rate.low for rate in judged.values()), default=0)
    halfway = (_CHANCE + best) / 2
    if halfway <= _LEAST_TO_PASS:
        return []
    return [split for split, rate in judged.items() if rate.high < halfway]


def _flip_that_fits_better(comparisons: Comparisons) -> str | None:
    """Mirrored masks must beat the stored ones clearly, or shuffled masks would now and then be taken for them."""
    mean_margins = {}
    for flip in FLIPS:
        stored = win_rate(comparisons[flip])
        if stored.images >= MIN_IMAGES and stored.high < _CHANCE and stored.mean < 1 - _EXPECTED["mask"]:
            mean_margins[flip] = float(np.mean([comparison.margin for comparison in comparisons[flip]]))
    return min(mean_margins, key=lambda flip: mean_margins[flip], default=None)
