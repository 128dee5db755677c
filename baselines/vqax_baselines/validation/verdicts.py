"""From contests to verdicts, causes and suspects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from vqax_baselines.validation.swaps import FLIPS, Contest
from vqax_tools.release.validation import Cause, Control, Suspect, Verdict

SIGNIFICANCE = 0.001
"""One-sided, for each bound."""
MIN_IMAGES = 30
MIN_IMAGES_TO_FAIL = 200
"""With fewer, the model may simply have had too little to learn from."""
_CHANCE, _LEAST_TO_PASS = 0.5, 0.55
_EXPECTED = {"image": 0.6, "answer": 0.6, "mask": 0.7}
"""A control fails only if its win rate is shown to be below this."""
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE)


class Entry(NamedTuple):
    id: str
    split: str
    image: str
    contest: Contest


Entries = Mapping[str, Sequence[Entry]]


class _Rate(NamedTuple):
    mean: float
    low: float
    high: float
    images: int


def _rate(entries: Sequence[Entry]) -> _Rate:
    """The mean win rate, with bounds that treat the rows of one image as one observation."""
    wins = np.array([entry.contest.win_rate for entry in entries])
    image = np.unique([entry.image for entry in entries], return_inverse=True)[1]
    mean, images = float(wins.mean()), int(image.max()) + 1
    error = np.linalg.norm(np.bincount(image, wins - mean)) / len(wins) * np.sqrt(images / max(1, images - 1))
    return _Rate(mean, max(0.0, mean - _Z * float(error)), min(1.0, mean + _Z * float(error)), images)


def judge(name: str, entries: Sequence[Entry], can_fail: bool) -> Control:
    rate = _rate(entries)
    by_split = defaultdict(list)
    for entry in entries:
        by_split[entry.split].append(entry)
    splits = {split: _rate(some) for split, some in by_split.items()}
    # One broken split hides in the mean, so each is also held to the best of them.
    judged = {split: own for split, own in splits.items() if own.images >= MIN_IMAGES}
    halfway = (_CHANCE + max((own.low for own in judged.values()), default=0)) / 2
    lagging = [split for split, own in judged.items() if own.high < halfway and halfway > _LEAST_TO_PASS]
    verdict: Verdict = "inconclusive"
    note = f"{rate.images:,} images are too few to tell"
    if lagging:
        verdict, note = "fail", f"{name}s fit in some splits but not in {' and '.join(lagging)}"
    elif rate.images >= MIN_IMAGES and rate.low > _CHANCE and rate.mean >= _LEAST_TO_PASS:
        verdict, note = "pass", f"each row's own {name} fits better than other rows'"
    elif rate.images >= MIN_IMAGES and can_fail and rate.high < _EXPECTED[name]:
        verdict, note = "fail", f"other rows' {name}s fit about as well as each row's own"
    means = {split: own.mean for split, own in splits.items()}
    return Control(name, verdict, note, rate.images, rate.mean, (rate.low, rate.high), means)


def controls_and_causes(entries: Entries, *, answers_vary: bool) -> tuple[list[Control], list[Cause]]:
    can_fail = len({entry.image for entry in entries["image"]}) >= MIN_IMAGES_TO_FAIL
    image = judge("image", entries["image"], can_fail)
    answer = Control("answer", "untested", "all rows have the same answer")
    if answers_vary:
        answer = judge("answer", entries["answer"], can_fail)
    causes: list[Cause] = []
    # An explanation that fits neither its image nor its answer is itself the stranger.
    if image.verdict == answer.verdict == "fail":
        causes.append("explanations")
    elif "fail" in (image.verdict, answer.verdict):
        causes.append("photos" if image.verdict == "fail" else "answers")

    if not entries.get("mask"):
        mask = Control("mask", "untested", "the dataset has no masks")
    elif image.verdict != "pass":
        mask = Control("mask", "untested", "the model's attention means nothing until images fit their explanations")
    else:
        mask = judge("mask", entries["mask"], can_fail)
        flips = {flip: rate for flip in FLIPS if (rate := _rate(entries[flip])).images >= MIN_IMAGES}
        # Mirrored masks must beat the stored ones clearly, or shuffled masks would now and then be taken for them.
        if flips := {
            flip: rate for flip, rate in flips.items() if rate.high < _CHANCE and rate.mean < 1 - _EXPECTED["mask"]
        }:
            flip = min(flips, key=lambda flip: np.mean([entry.contest.margin for entry in entries[flip]]))
            mask.verdict, mask.note = "fail", f"the masks fit better when flipped {flip}"
        if mask.verdict == "fail":
            causes.append("flipped-masks" if flips else "masks")
    return [image, answer, mask], causes


def suspects(entries: Entries) -> list[Suspect]:
    """All rows, by how far the worst of their margins falls below the usual one, in units of that."""
    worst: dict[tuple[str, str], Suspect] = {}
    for name in _EXPECTED:
        if not (some := entries.get(name)):
            continue
        margins = np.array([entry.contest.margin for entry in some])
        scale = max(float(np.sqrt(np.mean(margins**2))), 1e-9)
        for entry, score in zip(some, ((np.median(margins) - margins) / scale).tolist(), strict=True):
            if (key := (entry.split, entry.id)) not in worst or score > worst[key].score:
                worst[key] = Suspect(entry.id, entry.split, name, round(score, 3))
    return sorted(worst.values(), key=lambda suspect: -suspect.score)
