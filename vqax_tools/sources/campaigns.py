"""campaign-results.json: the accepted work of an annotation campaign, as a source."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import msgspec

from vqax_tools.documents import decode_stored
from vqax_tools.schema import Dataset, Row, Split

FORMAT_VERSION = 1
T = TypeVar("T")


class Contribution(msgspec.Struct, omit_defaults=True):
    """New work on one row, by pseudonym. Without `row`, it adds to a row that another source has."""

    id: str
    split: Split
    row: Row | None = None
    explanations: dict[str, str] = {}
    masks: dict[str, bytes] = {}
    withdrawn: list[str] = []
    """Those whose work on this row is now rejected, and must leave a release that took it earlier."""

    @property
    def is_new(self) -> bool:
        return bool(self.explanations or self.masks)


class CampaignResults(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    dataset: Dataset
    generated: bool
    contributions: list[Contribution]


def decode_results(data: bytes, label: str) -> CampaignResults:
    return decode_stored(data, CampaignResults, FORMAT_VERSION, label)


def collected_work(row: Row, split: Split) -> Contribution:
    """The part of a release's row that came from campaigns."""
    explanations = {who: text for who, text in zip(row.explanation_annotators, row.explanations, strict=False) if who}
    masks = {who: png for who, png in zip(row.mask_annotators, row.masks, strict=False) if who}
    return Contribution(row.id, split, None, explanations, masks)


def annotators_of(row: Row) -> set[str]:
    return {who for who in (*row.explanation_annotators, *row.mask_annotators) if who}


def apply(row: Row, work: Contribution) -> None:
    """Add `work` to `row`. It replaces what the same person gave before, so applying it twice changes nothing."""
    row.explanation_annotators, row.explanations = _merge(
        row.explanation_annotators, row.explanations, work.explanations, work.withdrawn
    )
    row.mask_annotators, row.masks = _merge(row.mask_annotators, row.masks, work.masks, work.withdrawn)


def _merge(
    annotators: Iterable[str | None], values: list[T], new: Mapping[str, T], withdrawn: list[str]
) -> tuple[list[str | None], list[T]]:
    pairs = list(zip(list(annotators) or [None] * len(values), values, strict=True))
    named = sorted(({who: value for who, value in pairs if who and who not in withdrawn} | dict(new)).items())
    merged = [(who, value) for who, value in pairs if not who] + list(named)
    return [who for who, _ in merged], [value for _, value in merged]
