"""Reading one split, and joining all its sources. Photos and mask files come later, in media.py.

Later layers win: an earlier release, then the dataset's own files, then campaigns.
"""

import dataclasses
from collections.abc import Sequence

import msgspec

from vqax_tools.build.corrections.apply import Corrections
from vqax_tools.build.discover import CollectedCampaign, Sources
from vqax_tools.build.draft import Draft
from vqax_tools.build.plan import PlannedSplit
from vqax_tools.errors import Conflict
from vqax_tools.io.photo_names import image_key
from vqax_tools.release.contributions import CAMPAIGN_RESULTS, Contribution, collected_work, with_work
from vqax_tools.release.manifest import Rejection, SourceEntry
from vqax_tools.release.read import Release
from vqax_tools.schema import TEXT_COLUMNS, DatasetInfo, Row

_LabelledWork = tuple[str, Contribution]


def joined_split(sources: Sources, planned: PlannedSplit, corrections: Corrections) -> Draft:
    """The text of one split, from all the sources that have any."""
    draft = _read_split(sources, planned)
    draft = _with_earlier_release(draft, sources.earlier_release(draft.info.name, draft.split))
    draft = _with_campaigns(draft, sources.campaigns, corrections)
    return _with_photo_facts(draft, sources)


def _read_split(sources: Sources, planned: PlannedSplit) -> Draft:
    """The rows of the dataset's own files, if the sources have those."""
    dataset, split = planned
    if not dataset.offers(sources.files, split):
        return Draft(dataset, split)
    found = dataset.read(sources.files, split)
    return Draft(
        dataset,
        split,
        rows=found.rows,
        origin=found.origin,
        sources=found.sources,
        rejected=found.rejected,
        findings=found.findings,
        media=found.media,
        origin_of=found.origin_of,
    )


def _with_earlier_release(draft: Draft, release: Release | None) -> Draft:
    """Add the release's other rows. To rows that the draft has too, add collected work and what they lack."""
    if not release:
        return draft
    part = release.part(draft.info.name, draft.split)
    rows = dict(draft.rows)
    for old in release.rows(part.dataset, part.split, (*TEXT_COLUMNS, "masks")):
        new = rows.get(old.id)
        if new is None:
            rows[old.id] = old
        else:
            upstream = msgspec.structs.replace(new, explanation_annotators=[None] * len(new.explanations))
            rows[old.id] = with_work(upstream.completed_by(old), collected_work(old, draft.split))
    is_publication = release.manifest.linked_from is not None
    return dataclasses.replace(
        draft,
        rows=rows,
        extends_release=True,
        origin=draft.origin or release.path.as_posix(),
        sources=[*draft.sources, *part.sources, SourceEntry("earlier release", release.digest, len(part.shards))],
        findings=draft.findings if draft.rows else part.findings,  # upstream files make their own afresh
        # Joining a publication to its photos must give the very bytes that were validated, however old.
        list_feature=part.list_feature if is_publication else draft.list_feature,
    )


def _with_campaigns(draft: Draft, campaigns: Sequence[CollectedCampaign], corrections: Corrections) -> Draft:
    """Add the rows that only campaigns have, then everyone's explanations and masks."""
    all_work: list[_LabelledWork] = []
    sources = list(draft.sources)
    for campaign in campaigns:
        work_on_split = [work for work in campaign.results.contributions if work.split == draft.split]
        if work_on_split and campaign.results.dataset == draft.info.name:
            all_work += [(campaign.label, work) for work in work_on_split]
            sources.append(SourceEntry(CAMPAIGN_RESULTS, campaign.sha256))
    if not all_work:
        return draft
    _refuse_different_versions(all_work)

    rows = dict(draft.rows)
    origin_of = dict(draft.origin_of)
    for label, work in all_work:
        if work.row and work.id not in rows:
            rows[work.id] = work.row
            origin_of[work.id] = label
        elif work.row and not _is_same_item(work.row, rows[work.id], draft.info, corrections):
            raise Conflict(
                f"{label} and {origin_of.get(work.id, draft.origin)} give id {work.id} to different images, "
                "questions or answers. Build them into separate releases, or give the campaign's items other ids."
            )

    rejected = list(draft.rejected)
    for label, work in all_work:
        if work.id in rows:
            rows[work.id] = with_work(rows[work.id], work)
        elif work.is_new:
            remedy = "Add the campaign's release to --sources."
            rejected.append(Rejection(work.id, label, "no other source has this row", remedy))
    return dataclasses.replace(draft, rows=rows, origin_of=origin_of, sources=sources, rejected=rejected)


def _with_photo_facts(draft: Draft, sources: Sources) -> Draft:
    """Add what the photos' collection says about them, such as sizes and licences."""
    found = draft.dataset.add_photo_facts(sources.files, draft.split, draft.rows)
    return dataclasses.replace(draft, rows=found.rows, sources=[*draft.sources, *found.sources])


def _is_same_item(campaigns_row: Row, other_row: Row, info: DatasetInfo, corrections: Corrections) -> bool:
    """Whether two rows have one photo, question and answer. Either may be from before a correction."""
    first = corrections.corrected_row(info, campaigns_row)
    second = corrections.corrected_row(info, other_row)
    if not first or not second:
        return True  # the row is dropped anyway
    has_same_name = image_key(first.image_file) == image_key(second.image_file)
    has_same_bytes = bool(first.image_sha256) and first.image_sha256 == second.image_sha256
    return (has_same_name or has_same_bytes) and (first.question, first.answer) == (second.question, second.answer)


def _refuse_different_versions(all_work: Sequence[_LabelledWork]) -> None:
    """An older copy of a campaign beside the newer must not undo it. Which is which cannot be told."""
    first_seen: dict[tuple[str, str, str], tuple[str, object]] = {}
    for label, work in all_work:
        for kind, pieces in (("explanation", work.explanations), ("mask", work.masks)):
            for annotator in (*pieces, *work.withdrawn):
                piece = pieces.get(annotator)
                first_label, first_piece = first_seen.setdefault((work.id, kind, annotator), (label, piece))
                if piece != first_piece:
                    raise Conflict(
                        f"{first_label} and {label} are different versions of one campaign: they disagree about "
                        f"the {kind} of {annotator} for id {work.id}. Supply only the newer one."
                    )
