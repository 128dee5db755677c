"""Saving what is new on the server, and reviewing all saved work. Both `collect` and `status` begin with this."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from vqax_annotation.campaign import Campaign
from vqax_annotation.labelstudio.catch_up import catch_up
from vqax_annotation.labelstudio.client import Client, Project
from vqax_annotation.labelstudio.history import History
from vqax_annotation.review import review
from vqax_annotation.work import Review
from vqax_tools.errors import counted


class Synchronized(NamedTuple):
    review: Review
    notes: list[str]
    """How the server differs from the campaign's folder."""


def synchronize(campaign: Campaign, client: Client) -> Synchronized:
    history = History(campaign)
    projects = client.projects(campaign.settings.id)
    catch_up(history, client, projects)
    reviewed = review(campaign, history)

    # This comes after the review, so the work of a deleted project still counts.
    saved_projects = {task.project for task in history.tasks.values()}
    deleted_projects = saved_projects - {project.id for project in projects}
    for work in reviewed.work:
        if work.project in deleted_projects:
            work.on_server = False
    return Synchronized(reviewed, _notes(campaign, client.url, projects, deleted_projects))


def _notes(campaign: Campaign, url: str, projects: Sequence[Project], deleted_projects: Collection[int]) -> list[str]:
    if deleted_projects:
        return [
            f"No longer on {url}: {counted(len(deleted_projects), 'project')}. The work counts as it was last saved "
            "here, and `campaign create` restores the unfinished tasks."
        ]
    if not projects:
        return [f"{url} has no project of this campaign. Launch it with `campaign create`."]
    wanted_numbers = campaign.settings.annotators.values()
    if any(project.annotators not in wanted_numbers for project in projects):
        return ["The server does not have the new [annotators] yet. Send them with `campaign create`."]
    return []
