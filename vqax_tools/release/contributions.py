"""campaign-results.json: the accepted work of an annotation campaign, and how it joins a release's rows."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec

from vqax_tools.io.decoding import decode_stored
from vqax_tools.schema import DatasetInfo, Row, Split

FORMAT_VERSION = 2
CAMPAIGN_SETTINGS = "campaign.toml"
CAMPAIGN_RESULTS = "campaign-results.json"
OUTDATED_MARKER = "vqax-outdated.txt"
"""Beside a campaign's results while it has saved work that they lack."""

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
        """Whether it adds anything, and does not only withdraw."""
        return bool(self.explanations or self.masks)


class CampaignResults(msgspec.Struct, kw_only=True):
    """The whole file. Version 1 is the same without `info`."""

    format_version: int = FORMAT_VERSION
    dataset: str
    """The dataset that the work joins."""
    info: DatasetInfo | None = None
    """What the campaign knows about that dataset, so that it can be built with no other source."""
    generated: bool
    """Whether the rows are generated data, as from the sample."""
    contributions: list[Contribution]


def decode_results(data: bytes, label: str) -> CampaignResults:
    return decode_stored(data, CampaignResults, FORMAT_VERSION, label)


def collected_work(row: Row, split: Split) -> Contribution:
    """The part of a release's row that came from campaigns."""
    explanations = _by_annotator(row.explanation_annotators, row.explanations)
    masks = _by_annotator(row.mask_annotators, row.masks)
    return Contribution(row.id, split, None, explanations, masks)


def with_work(row: Row, work: Contribution) -> Row:
    """A copy of `row` with `work` added. It replaces what the same person gave before, so twice is the same as once.

    >>> work = Contribution("1", "test", explanations={"annotator-1": "it is wet"})
    >>> row = with_work(Row(id="1", explanations=["it rains"]), work)
    >>> row.explanations, row.explanation_annotators
    (['it rains', 'it is wet'], [None, 'annotator-1'])
    """
    writers, explanations = _merge(row.explanation_annotators, row.explanations, work.explanations, work.withdrawn)
    painters, masks = _merge(row.mask_annotators, row.masks, work.masks, work.withdrawn)
    return msgspec.structs.replace(
        row, explanations=explanations, explanation_annotators=writers, masks=masks, mask_annotators=painters
    )


def upstream_pieces(annotators: Sequence[str | None], pieces: Sequence[T]) -> list[T]:
    """Those of a row's explanations or masks that did not come from a campaign."""
    if not annotators:
        return list(pieces)
    return [piece for annotator, piece in zip(annotators, pieces, strict=True) if not annotator]


def _by_annotator(annotators: Sequence[str | None], pieces: Sequence[T]) -> dict[str, T]:
    return {annotator: piece for annotator, piece in zip(annotators, pieces, strict=False) if annotator}


def _merge(
    annotators: Sequence[str | None], pieces: list[T], new: Mapping[str, T], withdrawn: list[str]
) -> tuple[list[str | None], list[T]]:
    """Upstream pieces first, then the collected ones in the order of their pseudonyms."""
    upstream = upstream_pieces(annotators, pieces)
    collected = _by_annotator(annotators, pieces)
    for annotator in withdrawn:
        collected.pop(annotator, None)
    collected.update(new)
    names = sorted(collected)
    nobody: list[str | None] = [None] * len(upstream)
    return [*nobody, *names], upstream + [collected[name] for name in names]
