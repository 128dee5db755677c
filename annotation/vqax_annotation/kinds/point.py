"""`--kind point`: people paint the parts of the photo that are the evidence for the answer."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from vqax_annotation.campaign import Campaign, Item
from vqax_annotation.contributions import write_contributions
from vqax_annotation.kinds.definition import UNREADABLE, Kind, Reading, Screen, Submission, packaged_screen
from vqax_annotation.labelstudio.regions import WrongSize
from vqax_annotation.settings import Rules
from vqax_annotation.wording import Wording
from vqax_annotation.work import Review
from vqax_tools.errors import counted
from vqax_tools.release.contributions import Contribution
from vqax_tools.schema import MAX_MASKS_PER_ROW, Split

if TYPE_CHECKING:
    from vqax_annotation.mask_cache import MaskCache, PaintedMask


def _advice(items: Sequence[Item], annotators: Mapping[Split, int]) -> list[str]:
    notes = []
    unexplained = sum(not item.row.explanations for item in items)
    if unexplained:
        subject = counted(unexplained, "item has", "items have")
        notes.append(f"{subject} no explanation yet. An explain campaign collects those.")
    crowded = sum(len(item.row.masks) + annotators[item.split] > MAX_MASKS_PER_ROW for item in items)
    if crowded:
        notes.append(
            f"{counted(crowded, 'item')} will have more than the limit of {MAX_MASKS_PER_ROW} masks that a mask "
            "file can hold, counting those that are there already. Lower [annotators] to stay within it."
        )
    return notes


def _screen(item: Item, wording: Wording) -> Screen:
    return packaged_screen("point.xml", f"point-{wording.name}.html")


def _read(campaign: Campaign, submissions: Sequence[Submission]) -> list[Reading]:
    from vqax_annotation.mask_cache import MaskCache

    cache = MaskCache(campaign.path / ".masks.cache")
    readings = [_read_mask(submission, campaign.settings.rules, cache) for submission in submissions]
    cache.save()
    return readings


def _read_mask(submission: Submission, rules: Rules, cache: "MaskCache") -> Reading:
    row = submission.item.row
    try:
        mask = cache.painted(submission.result, row.width or 0, row.height or 0)
    except WrongSize:
        return Reading(None, "mask does not fit the image")
    except (msgspec.DecodeError, RecursionError):
        return UNREADABLE
    if mask.coverage == 0 or mask.coverage < rules.min_coverage:
        return Reading(mask, "empty mask")
    if mask.coverage > rules.max_coverage:
        return Reading(mask, "whole-image mask")
    return Reading(mask)


def _ious(item: Item, masks: Sequence["PaintedMask"]) -> list[float]:
    """Intersection over union: the pixels that two masks share, as a share of the pixels that either has."""
    from pycocotools import mask as coco_mask

    size = [item.row.height, item.row.width]
    run_lengths = [{"size": size, "counts": mask.counts} for mask in masks]
    is_crowd = [False] * len(masks)  # COCO scores crowds in another way
    matrix = coco_mask.iou(run_lengths, run_lengths, is_crowd)
    return [float(matrix[first, second]) for first, second in combinations(range(len(masks)), 2)]


def _rank_correlation(review: Review) -> dict[str, float]:
    """Of each mask with the mean of the item's other masks, as `evaluate` scores annotators."""
    from vqax_annotation.mask_cache import stack_grids
    from vqax_tools.metrics.pointing import against_the_others
    from vqax_tools.metrics.rank_correlation import rank_correlation

    maps = against_the_others([stack_grids(masks) for masks in review.accepted_values()])
    if not maps:
        return {}
    own_maps, others_maps = maps
    return {"rank_correlation": rank_correlation(own_maps, others_maps).corpus}


def _write_results(review: Review, folder: Path) -> None:
    write_contributions(review, folder, _contribution)


def _contribution(item: Item, masks: dict[str, "PaintedMask"]) -> Contribution:
    pngs = {pseudonym: mask.png for pseudonym, mask in masks.items()}
    return Contribution(item.row.id, item.split, masks=pngs)


POINT = Kind(
    name="point",
    counts={"val": 100, "test": 100},
    annotators={"train": 3, "val": 3, "test": 3},
    max_annotators=MAX_MASKS_PER_ROW,
    done_column="mask_annotators",
    advice=_advice,
    screen=_screen,
    needs_a_region=True,
    read=_read,
    similarity_name="iou",
    similarities=_ious,
    further_agreement=_rank_correlation,
    write_results=_write_results,
)
