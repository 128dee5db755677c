"""What a build would destroy: all that the release in `--out` has, and its replacement has not.

A mended typo or a rescaled mask is no loss, so a sentence or a mask lives on in a near copy of it in the same row.
A piece of collected work lives on in the same person's current piece for that row, and may leave when its campaign
withdraws it, since the campaign keeps the original. What a correction removes is meant to go.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from vqax_tools.build.corrections.apply import Corrections
from vqax_tools.build.discover import CollectedCampaign
from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.masks import decode_mask, to_grid
from vqax_tools.release.arrow_rows import to_rows
from vqax_tools.release.contributions import collected_work, upstream_pieces
from vqax_tools.release.diff import without_shards_of
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release
from vqax_tools.schema import GRID, Row

T = TypeVar("T")

_NEAR_COPY = 0.9
"""The share of their characters, or of their mass, that two sentences or two masks must have in common."""
_KINDS = ("row", "explanation", "description", "mask", "photo")
_COLUMNS = (
    "id",
    "image_id",
    "image_file",
    "image_sha256",
    "explanations",
    "explanation_annotators",
    "descriptions",
    "masks",
    "mask_annotators",
)


@dataclass
class Losses:
    """Of one split."""

    part_name: str
    counts: Counter[str] = field(default_factory=Counter)
    """By kind: "row", "explanation", "description", "mask" or "photo"."""
    ids: list[str] = field(default_factory=list)
    """The rows that lose anything."""

    def __str__(self) -> str:
        listed = ", ".join(counted(self.counts[kind], kind) for kind in _KINDS if self.counts[kind])
        examples = f" (ids {first_few(self.ids, 3)})" if self.ids else ""
        return f"{self.part_name}: {listed}{examples}"


class WouldLoseWork(VqaxError):
    """The release in `--out` holds something that the sources lack. `losses` counts it, split by split."""

    def __init__(self, old: Release, losses: Sequence[Losses]) -> None:
        self.losses = losses
        lines = [f"This build would lose part of {old.path}, so nothing was written:"]
        lines += [f"  {entry}" for entry in losses]
        lines.append(f"To keep it, add --sources {old.path} or choose another --out. To lose it, add --replace.")
        super().__init__("\n".join(lines))


def find_losses(
    old: Release, new: Release, campaigns: Sequence[CollectedCampaign], corrections: Corrections
) -> list[Losses]:
    """One entry for each split that loses anything."""
    found = []
    for part in old.parts():
        withdrawn = _withdrawn(campaigns, part)
        try:
            losses = _compare_rows(old, new, part, withdrawn, corrections)
        except VqaxError:  # rebuilding is the remedy for a damaged release, so it must stay possible
            losses = _compare_counts(part, new.part(part.dataset, part.split))
        if losses.counts.total():
            found.append(losses)
    return found


def _withdrawn(campaigns: Sequence[CollectedCampaign], part: Part) -> set[tuple[str, str]]:
    """Pairs of a row's id and an annotator."""
    results = [campaign.results for campaign in campaigns if campaign.results.dataset == part.dataset]
    work_on_split = [work for result in results for work in result.contributions if work.split == part.split]
    return {(work.id, annotator) for work in work_on_split for annotator in work.withdrawn}


def _compare_rows(
    old: Release, new: Release, old_part: Part, withdrawn: Collection[tuple[str, str]], corrections: Corrections
) -> Losses:
    new_part = new.part(old_part.dataset, old_part.split)
    new_rows = {row.id: row for row in _rows(new, without_shards_of(new, new_part, old))}
    new_photos = {row.image_sha256 for row in new_rows.values()} if new_part.embedded else set()
    losses = Losses(old_part.name)
    lost_photos = set()
    for uncorrected in _rows(old, without_shards_of(old, old_part, new)):
        old_row = corrections.corrected_row(old.info(old_part.dataset), uncorrected)
        if not old_row:
            continue
        new_row = new_rows.get(old_row.id)
        if new_row == old_row and new_part.embedded == old_part.embedded:
            continue
        if new_row is None and _is_withdrawn_whole(old_row, withdrawn):
            continue
        lost = _lost_pieces(old_row, new_row or Row(id=old_row.id), old_part, withdrawn)
        lost["row"] = int(new_row is None)
        loses_photo = old_part.embedded and old_row.has_photo and old_row.image_sha256 not in new_photos
        if loses_photo:
            lost_photos.add(old_row.image_sha256)
        if lost.total() or loses_photo:
            losses.counts.update(lost)
            losses.ids.append(old_row.id)
    if lost_photos and new_part.embedded:  # a row of an unchanged shard may show one of them too
        lost_photos -= {row.image_sha256 for row in new.rows(new_part.dataset, new_part.split, ["image_sha256"])}
    losses.counts["photo"] = len(lost_photos)
    return losses


def _rows(release: Release, part: Part) -> list[Row]:
    return [row for batch in release.batches(part, _COLUMNS) for row in to_rows(batch)]


def _is_withdrawn_whole(row: Row, withdrawn: Collection[tuple[str, str]]) -> bool:
    """Whether the row came from a campaign that now withdraws all work on it."""
    annotators = [*row.explanation_annotators, *row.mask_annotators]
    return bool(annotators) and all((row.id, annotator) in withdrawn for annotator in annotators)


def _lost_pieces(old: Row, new: Row, part: Part, withdrawn: Collection[tuple[str, str]]) -> Counter[str]:
    lost = Counter[str]()
    lost["description"] = _without_near_copy(old.descriptions, new.descriptions, _sentence_similarity)
    lost["explanation"] = _without_near_copy(
        upstream_pieces(old.explanation_annotators, old.explanations), new.explanations, _sentence_similarity
    )
    lost["mask"] = _without_near_copy(upstream_pieces(old.mask_annotators, old.masks), new.masks, _mask_similarity)
    old_work = collected_work(old, part.split)
    new_work = collected_work(new, part.split)
    for annotator in old_work.explanations.keys() - new_work.explanations.keys():
        lost["explanation"] += (old.id, annotator) not in withdrawn
    for annotator in old_work.masks.keys() - new_work.masks.keys():
        lost["mask"] += (old.id, annotator) not in withdrawn
    return lost


def _without_near_copy(old: Sequence[T], new: Sequence[T], similarity: Callable[[T, T], float]) -> int:
    """How many old pieces have no new one to stand for them. Each new one stands for one old one at most."""
    changed = list((Counter(old) - Counter(new)).elements())
    candidates = list((Counter(new) - Counter(old)).elements())
    lost = 0
    for piece in changed:
        near_copies = [candidate for candidate in candidates if similarity(piece, candidate) >= _NEAR_COPY]
        if near_copies:
            candidates.remove(near_copies[0])
        else:
            lost += 1
    return lost


def _sentence_similarity(first: str, second: str) -> float:
    """From 0 to 1, whatever the letter case.

    >>> _sentence_similarity("He is on a surfbaord", "he is on a surfboard.") >= _NEAR_COPY
    True
    """
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(first.casefold(), second.casefold())


def _mask_similarity(first: bytes, second: bytes) -> float:
    first_mass = to_grid(decode_mask(first), GRID)
    second_mass = to_grid(decode_mask(second), GRID)
    if not first_mass.any():
        return 1.0  # an empty mask holds nothing that could be lost
    return float(np.minimum(first_mass, second_mass).sum())


def _compare_counts(old: Part, new: Part) -> Losses:
    """For shards that cannot be read, only the manifest's counts are left to go by."""

    def counts(part: Part) -> Counter[str]:
        photos = part.counts.images if part.embedded else 0
        return Counter(row=part.counts.rows, explanation=part.counts.explanations, mask=part.counts.masks, photo=photos)

    return Losses(old.name, counts(old) - counts(new))
