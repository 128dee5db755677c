"""`campaign collect`: save the raw work, review it, and write the results."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from vqax_annotation.agreement import Judgement, agreement, judgement
from vqax_annotation.campaign import RESULTS, Campaign
from vqax_annotation.exports import History
from vqax_annotation.review import Review, TaskMatcher, review
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.atomic import exclusive, write_file
from vqax_tools.io.decoding import readable_json
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.io.spreadsheet import write_csv
from vqax_tools.release.contributions import CAMPAIGN_RESULTS, OUTDATED_MARKER, CampaignResults, Contribution

if TYPE_CHECKING:
    from vqax_annotation.client import Client


class CollectReport(msgspec.Struct):
    campaign: str
    items: int
    finished_items: int
    accepted: int
    rejected: dict[str, int]
    """By reason. results/rejected.csv lists them."""
    agreement: dict[str, float]
    judgement: Judgement | None
    requeued: int
    notes: list[str]


def collect(
    folder: PathLike,
    *,
    exports: Sequence[PathLike] = (),
    offline: bool = False,
    requeue: bool = False,
    url: str | None = None,
    token: str | None = None,
) -> CollectReport:
    """Read the server, or `exports`, or with `offline` only what is saved. The folder is then a source for `build`.

    `requeue` reopens unfinished items by deleting their rejected annotations from the server, once they are saved here.
    """
    campaign, notes, requeued = Campaign(folder), list[str](), 0
    if requeue and (exports or offline):
        raise VqaxError("--requeue needs the server. Leave out --export and --offline.")
    with exclusive(campaign.path):
        history, matcher = History(campaign), TaskMatcher(campaign)
        for path in as_paths(exports):
            history.add_file(path, matcher.is_ours)
        if exports or offline:
            reviewed = review(campaign, history)
        else:
            from vqax_annotation.client import connect

            with connect(url or campaign.settings.server, token) as client:
                reviewed = synchronize(campaign, history, client, notes)
                requeued = _requeue(reviewed, client) if requeue else 0
        report = CollectReport(
            campaign=str(folder),
            items=len(campaign.items),
            finished_items=len(reviewed.finished),
            accepted=sum(map(len, reviewed.accepted.values())),
            rejected=dict(Counter(work.rejection for work in reviewed.work if work.rejection).most_common()),
            agreement=agreement(reviewed),
            judgement=judgement(reviewed),
            requeued=requeued,
            notes=notes,
        )
        _write_results(reviewed, campaign.path / RESULTS)
        write_file(campaign.path / RESULTS / "report.json", readable_json(report))
        (campaign.path / RESULTS / OUTDATED_MARKER).unlink(missing_ok=True)
    return report


def synchronize(campaign: Campaign, history: History, client: "Client", notes: list[str]) -> Review:
    projects = client.projects(campaign.settings.id)
    history.catch_up(client, projects)
    if gone := {project for project, _ in history.tasks} - {project.id for project in projects}:
        notes.append(
            f"No longer on {client.url}: {counted(len(gone), 'project')}. The work counts as it was last saved here, "
            "and `campaign create` restores the unfinished tasks."
        )
    elif not projects:
        notes.append(f"{client.url} has no project of this campaign. Launch it with `campaign create`.")
    elif {project.annotators for project in projects} - set(campaign.settings.annotators.values()):
        notes.append("The server does not have the new [annotators] yet. Send them with `campaign create`.")
    reviewed = review(campaign, history)
    for work in reviewed.work:
        work.on_server = work.on_server and work.project not in gone
    return reviewed


def _requeue(reviewed: Review, client: "Client") -> int:
    """The server then offers each task again, and still not to those whose work on it stands."""
    unfinished = reviewed.campaign.items.keys() - reviewed.finished
    stale = [work for work in reviewed.work if work.rejection and work.on_server and work.token in unfinished]
    for work in stale:
        client.delete_annotation(work.annotation.id)
    return len({work.token for work in stale})


def _write_results(reviewed: Review, folder: Path) -> None:
    campaign = reviewed.campaign
    names = {author: campaign.pseudonym(author) for author in {work.annotation.author for work in reviewed.work}}

    def row_id(token: str) -> str:
        return campaign.items[token].row.id if token in campaign.items else ""

    rejected = [
        (row_id(w.token), names[w.annotation.author], w.annotation.id, w.rejection, w.text)
        for w in reviewed.work
        if w.rejection
    ]
    write_csv(folder / "rejected.csv", ("id", "annotator", "annotation", "reason", "text"), rejected)
    if campaign.settings.kind == "judge":
        verdicts = ("worse", "equivalent", "better")
        ratings = [
            (item.row.id, names[work.annotation.author], verdicts[work.rating + 1], item.generated, item.human)
            for token, item in campaign.items.items()
            for work in reviewed.accepted.get(token, ())
        ]
        write_csv(folder / "ratings.csv", ("id", "judge", "generated is", "generated", "human"), ratings)
        return
    turned_down = defaultdict(set)
    for work in reviewed.work:
        if work.rejection:
            turned_down[work.token].add(names[work.annotation.author])
    contributions = []
    for token, item in campaign.items.items():
        given = {names[work.annotation.author]: work for work in reviewed.accepted.get(token, ())}
        if given or token in turned_down:
            explanations = {name: work.text for name, work in given.items() if work.text}
            masks = {name: work.mask.png for name, work in given.items() if work.mask}
            withdrawn = sorted(turned_down.get(token, set()) - given.keys())
            contributions.append(
                Contribution(item.row.id, item.split, item.row if given else None, explanations, masks, withdrawn)
            )
    results = CampaignResults(
        dataset=campaign.settings.dataset, generated=campaign.settings.generated, contributions=contributions
    )
    write_file(folder / CAMPAIGN_RESULTS, msgspec.json.encode(results))
