"""`campaign status`: how far a campaign is, and how each annotator is doing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, median

import msgspec

from vqax_annotation.agreement import similarities_by_author
from vqax_annotation.campaign import Campaign
from vqax_annotation.labelstudio.client import connect
from vqax_annotation.synchronize import synchronize
from vqax_annotation.work import Review, Work
from vqax_tools.io.atomic import exclusive
from vqax_tools.io.files import PathLike

_RECENT_ANNOTATIONS = 500
_SECONDS_PER_HOUR = 3600


class AnnotatorStatus(msgspec.Struct):
    """How one person is doing."""

    pseudonym: str
    """Their name in results and releases."""
    email: str
    """Empty if their account is gone."""
    annotations: int
    """Accepted or not."""
    median_seconds: float | None
    """For one annotation, as the editor timed it."""
    rejection_rate: float
    """From 0 to 1."""
    agreement: float | None
    """With the others on the same items, from 0 to 1: word overlap, IoU or the share of equal ratings."""


class Status(msgspec.Struct):
    """How far a campaign is."""

    items: int
    finished_items: int
    """Those that have as many accepted annotations as they need."""
    annotations_needed: int
    """For all items together."""
    annotations_accepted: int
    """Not counting surplus ones."""
    work_hours_left: float | None
    """People's time, at the seconds spent so far for each accepted annotation."""
    clock_hours_left: float | None
    """At the pace of the last 500 annotations, breaks included."""
    annotators: list[AnnotatorStatus]
    """The busiest first."""
    notes: list[str]
    """How the server differs from the campaign's folder."""


def status(folder: PathLike, *, url: str | None = None, token: str | None = None) -> Status:
    """Report on a campaign. Like `collect`, this first saves what is new on the server.

    Args:
        folder: The campaign.
        url: Your own server. By default the campaign's.
        token: For `url`. By default the variable LABEL_STUDIO_API_KEY.

    Returns:
        The progress, the time left, and figures for each annotator.

    Raises:
        VqaxError: The folder is not a campaign, or the server cannot be read.
    """
    campaign = Campaign(folder)
    with exclusive(campaign.path), connect(url or campaign.settings.server, token) as client:
        reviewed, notes = synchronize(campaign, client)
        emails = client.emails()

    needed = 0
    accepted = 0
    for item_token, item in campaign.items.items():
        needed_for_item = campaign.annotators_needed(item)
        needed += needed_for_item
        accepted += min(needed_for_item, len(reviewed.accepted.get(item_token, ())))
    return Status(
        items=len(campaign.items),
        finished_items=len(reviewed.finished),
        annotations_needed=needed,
        annotations_accepted=accepted,
        work_hours_left=_work_hours(reviewed.work, accepted, left=needed - accepted),
        clock_hours_left=_clock_hours(reviewed.work[-_RECENT_ANNOTATIONS:], left=needed - accepted),
        annotators=_annotators(reviewed, emails),
        notes=notes,
    )


def _annotators(reviewed: Review, emails: Mapping[int, str]) -> list[AnnotatorStatus]:
    work_by_author = defaultdict(list)
    for work in reviewed.work:
        work_by_author[work.annotation.author].append(work)
    similarities = similarities_by_author(reviewed)
    annotators = [
        AnnotatorStatus(
            pseudonym=reviewed.pseudonyms[author],
            email=emails.get(author, ""),
            annotations=len(their_work),
            median_seconds=_median_seconds(their_work),
            rejection_rate=fmean(bool(work.rejection) for work in their_work),
            agreement=fmean(similarities[author]) if author in similarities else None,
        )
        for author, their_work in work_by_author.items()
    ]
    return sorted(annotators, key=lambda annotator: annotator.annotations, reverse=True)


def _work_hours(all_work: Sequence[Work], accepted: int, left: int) -> float | None:
    seconds_per_attempt = _median_seconds(all_work)
    if not seconds_per_attempt or not accepted:
        return None
    attempts_per_accepted = len(all_work) / accepted
    return left * attempts_per_accepted * seconds_per_attempt / _SECONDS_PER_HOUR


def _clock_hours(recent: Sequence[Work], left: int) -> float | None:
    accepted = sum(not work.rejection for work in recent[1:])  # the first only starts the clock
    if not accepted:
        return None
    elapsed = recent[-1].annotation.created_at - recent[0].annotation.created_at
    return left * elapsed.total_seconds() / accepted / _SECONDS_PER_HOUR


def _median_seconds(all_work: Sequence[Work]) -> float | None:
    seconds = [work.annotation.lead_time for work in all_work if work.annotation.lead_time]
    return median(seconds) if seconds else None
