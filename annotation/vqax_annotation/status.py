"""`campaign status`: how far a campaign is, and how each annotator is doing."""

from collections import defaultdict
from statistics import fmean, median

import msgspec

from vqax_annotation.agreement import pairwise
from vqax_annotation.campaign import Campaign
from vqax_annotation.client import connect
from vqax_annotation.collect import synchronize
from vqax_annotation.exports import History
from vqax_annotation.review import Work
from vqax_tools.io.atomic import exclusive
from vqax_tools.io.files import PathLike

_RECENT = 500


class AnnotatorStatus(msgspec.Struct):
    pseudonym: str
    email: str
    annotations: int
    median_seconds: float | None
    rejection_rate: float
    agreement: float | None
    """With the others on the same items: word overlap, IoU or the share of equal ratings."""


class Status(msgspec.Struct):
    items: int
    finished_items: int
    annotations_needed: int
    annotations_accepted: int
    """Not counting surplus ones."""
    work_hours_left: float | None
    """People's time, at the seconds spent so far for each accepted annotation."""
    clock_hours_left: float | None
    """At the pace of the last 500 annotations, breaks included."""
    annotators: list[AnnotatorStatus]
    notes: list[str]


def status(folder: PathLike, *, url: str | None = None, token: str | None = None) -> Status:
    """Like `collect`, this saves what is new on the server."""
    campaign, notes = Campaign(folder), list[str]()
    with exclusive(campaign.path), connect(url or campaign.settings.server, token) as client:
        reviewed, emails = synchronize(campaign, History(campaign), client, notes), client.emails()
    needed = {key: campaign.needed(item) for key, item in campaign.items.items()}
    accepted = sum(min(len(some), needed[key]) for key, some in reviewed.accepted.items())
    left = sum(needed.values()) - accepted

    by_author, alike = defaultdict(list), pairwise(reviewed)
    for work in reviewed.work:
        by_author[work.annotation.author].append(work)
    annotators = [
        AnnotatorStatus(
            pseudonym=campaign.pseudonym(author),
            email=emails.get(author, ""),
            annotations=len(some),
            median_seconds=_median_seconds(some),
            rejection_rate=fmean(bool(work.rejection) for work in some),
            agreement=fmean(alike[author]) if author in alike else None,
        )
        for author, some in sorted(by_author.items(), key=lambda pair: -len(pair[1]))
    ]
    pace, recent = _median_seconds(reviewed.work), reviewed.work[-_RECENT:]
    work_hours = left * pace * len(reviewed.work) / accepted / 3600 if pace and accepted else None
    clock_hours = None
    if good := sum(not work.rejection for work in recent[1:]):
        clock_hours = (
            left * (recent[-1].annotation.created_at - recent[0].annotation.created_at).total_seconds() / good / 3600
        )
    return Status(
        len(needed), len(reviewed.finished), sum(needed.values()), accepted, work_hours, clock_hours, annotators, notes
    )


def _median_seconds(some: list[Work]) -> float | None:
    seconds = [work.annotation.lead_time for work in some if work.annotation.lead_time]
    return median(seconds) if seconds else None
