"""Bringing the server in line with a campaign's folder. Every step can be repeated, so a crash loses nothing.

The server has one number of annotators for a whole project. So a campaign has one project for each such number.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec
from label_studio_sdk.core.api_error import ApiError

from vqax_annotation.campaign import INSTRUCTIONS, TEMPLATE, Campaign
from vqax_annotation.kinds.registry import kind_of
from vqax_annotation.labelstudio.catch_up import require_same_server
from vqax_annotation.labelstudio.client import Client, Project, connect, project_marker, reason_of
from vqax_annotation.labelstudio.history import History
from vqax_annotation.labelstudio.hosting import image_host, verify_images
from vqax_annotation.review import review
from vqax_annotation.settings import change_setting
from vqax_annotation.tasks import served_files, task_data
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_text
from vqax_tools.io.parallel import batched

_TASKS_PER_IMPORT = 50_000
_TASKS_PER_DELETION = 500
_MAX_TITLE_LENGTH = 50  # the server's limit
_MAX_NAME_IN_TITLE = 26  # which leaves room for the kind and the splits


class Launched(NamedTuple):
    tasks_added: int
    project_urls: list[str]


class _ListedTask(msgspec.Struct):
    """A task that is on the server."""

    id: int
    data: dict[str, Any]
    total_annotations: int = 0
    cancelled_annotations: int = 0

    @property
    def token(self) -> str:
        """Empty for a task that was made by hand."""
        return str(self.data.get("item") or "")

    @property
    def work_count(self) -> int:
        return self.total_annotations + self.cancelled_annotations


def launch_campaign(campaign: Campaign, url: str | None, token: str | None) -> Launched:
    """Upload the images, make or update the projects, and add the tasks that they lack."""
    with connect(url or campaign.settings.server, token) as client:
        projects = client.projects(campaign.settings.id)
        campaign.settings = change_setting(campaign.settings_path, "server", client.url)
        files = served_files(campaign)
        host = image_host(client, campaign.settings.images, campaign.settings.id)
        host.upload(files)

        history = History(campaign)
        listed = {project.id: client.tasks(project.id, _ListedTask) for project in projects}
        lacking = _lacking_tasks(campaign, history, listed, host.base)
        current = {project.id: _annotators_of(campaign, project, listed[project.id]) for project in projects}
        annotators_of_project = _configure_projects(campaign, client, current, needed=lacking.keys())
        require_same_server(history, client, client.projects(campaign.settings.id))

        tasks_added = 0
        project_urls = []
        for project in sorted(annotators_of_project, key=lambda project: annotators_of_project[project]):
            host.attach(project)
            verify_images(host, client, project, files)
            new_tasks = lacking.pop(annotators_of_project[project], [])
            _add_tasks(client, project, listed.get(project, []), new_tasks)
            tasks_added += len(new_tasks)
            project_urls.append(f"{client.url}/projects/{project}")
    return Launched(tasks_added, project_urls)


def _lacking_tasks(
    campaign: Campaign, history: History, listed: Mapping[int, Sequence[_ListedTask]], image_base: str
) -> dict[int, list[dict[str, str]]]:
    """The tasks to add, by the number of annotators that they need."""
    not_needed: set[str] = set()
    for tasks in listed.values():
        not_needed.update(task.token for task in tasks)
    if history.annotations:
        # After someone deletes a project, what it had finished is not asked for again.
        not_needed |= review(campaign, history).finished

    lacking = defaultdict(list)
    for token, item in campaign.items.items():
        if token not in not_needed:
            lacking[campaign.annotators_needed(item)].append(task_data(campaign, token, item, image_base))
    return dict(lacking)


def _annotators_of(campaign: Campaign, project: Project, tasks: Sequence[_ListedTask]) -> int:
    """The number that the settings now ask for the project's tasks."""
    splits = {campaign.items[task.token].split for task in tasks if task.token in campaign.items}
    numbers = {campaign.settings.annotators[split] for split in splits}
    if len(numbers) > 1:
        raise VqaxError(
            f"{campaign.settings_path}: {' and '.join(sorted(splits))} were launched as one project, "
            "which has one number of annotators. Give them the same number."
        )
    return numbers.pop() if numbers else project.annotators


def _configure_projects(
    campaign: Campaign, client: Client, existing: Mapping[int, int], needed: Collection[int]
) -> dict[int, int]:
    """Update the `existing` projects, and add one for each `needed` number of annotators that none has.

    Like `existing`, the result gives each project's number of annotators by the project's id.
    """
    annotators_of_project = dict(existing)
    try:
        for project, annotators in existing.items():
            client.sdk.projects.update(project, **_project_options(campaign, annotators))
        for annotators in sorted(set(needed) - set(existing.values())):
            created = client.sdk.projects.create(**_project_options(campaign, annotators))
            annotators_of_project[created.id] = annotators
    except ApiError as error:
        if error.status_code != HTTPStatus.BAD_REQUEST:
            raise
        raise VqaxError(f"The server refuses {campaign.path / TEMPLATE}: {reason_of(error)}. Correct it.") from None
    return annotators_of_project


def _project_options(campaign: Campaign, annotators: int) -> dict[str, Any]:
    settings = campaign.settings
    splits = [split for split, number in settings.annotators.items() if number == annotators]
    title = f"{settings.title[:_MAX_NAME_IN_TITLE]}: {settings.kind} {' '.join(splits)}"
    return {
        "title": title[:_MAX_TITLE_LENGTH],
        "description": f'Press "Label All Tasks" to start. {project_marker(settings.id, annotators)}',
        "label_config": _read_text(campaign, TEMPLATE),
        "expert_instruction": _read_text(campaign, INSTRUCTIONS),
        "show_instruction": True,
        "maximum_annotations": annotators,
        "enable_empty_annotation": not kind_of(campaign).needs_a_region,
    }


def _read_text(campaign: Campaign, name: str) -> str:
    path = campaign.path / name
    return decode_text(path.read_bytes(), path)


def _add_tasks(client: Client, project: int, listed: Sequence[_ListedTask], new_tasks: list[dict[str, str]]) -> None:
    for batch in batched(new_tasks, _TASKS_PER_IMPORT):
        client.import_tasks(project, batch)
    # The import of a run that crashed can still land after this run has listed the tasks.
    expected = len({task.token for task in listed}) + len(new_tasks)
    if client.totals(project).tasks != expected:
        _remove_duplicates(client, project)


def _remove_duplicates(client: Client, project: int) -> None:
    """Of several tasks for one item, keep all that have work, or else the oldest."""
    tasks = client.tasks(project, _ListedTask)
    tasks.sort(key=lambda task: (-task.work_count, task.id))
    seen = set()
    duplicates = []
    for task in tasks:
        if task.token and task.token in seen and task.work_count == 0:
            duplicates.append(task.id)
        seen.add(task.token)
    for batch in batched(duplicates, _TASKS_PER_DELETION):
        client.delete_tasks(project, batch)
