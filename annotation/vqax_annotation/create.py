"""`campaign create`: make the folder, then bring the server in line with it."""

from collections import defaultdict
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any, get_args

import msgspec
from label_studio_sdk.core.api_error import ApiError

from vqax_annotation.campaign import INSTRUCTIONS, SETTINGS, TEMPLATE, Campaign, Request
from vqax_annotation.client import Client, Project, connect, project_marker, reason_of
from vqax_annotation.exports import History
from vqax_annotation.hosting import Hosting
from vqax_annotation.prepare import prepare
from vqax_annotation.review import review
from vqax_annotation.selection import Selection
from vqax_annotation.settings import Kind
from vqax_annotation.tasks import task_data
from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.io.atomic import exclusive, write_file
from vqax_tools.io.decoding import decode_text
from vqax_tools.io.files import PathLike
from vqax_tools.io.parallel import batched
from vqax_tools.schema import Split

_TASKS_PER_IMPORT = 50_000


class CreateReport(msgspec.Struct):
    campaign: str
    items: int
    tasks_added: int
    projects: list[str]
    """Where annotators press "Label All Tasks"."""
    notes: list[str]


class _Listed(msgspec.Struct):
    id: int
    data: dict[str, Any]
    total_annotations: int = 0
    cancelled_annotations: int = 0


def create(
    folder: PathLike,
    kind: Kind | None = None,
    source: Selection | PathLike | None = None,
    *,
    annotators: Mapping[Split, int] | None = None,
    images: str | None = None,
    launch: bool = True,
    url: str | None = None,
    token: str | None = None,
) -> CreateReport:
    """Make a campaign from a `Selection` or a table of your own items, and launch it.

    On an existing campaign it only adds what the server lacks, and sends the current template and instructions.
    """
    folder, notes = Path(folder), []
    chosen = source if source is None or isinstance(source, Selection) else Path(source)
    request = msgspec.json.encode([kind, chosen, annotators or {}], enc_hook=str, order="sorted")
    if not (folder / SETTINGS).exists():
        if not kind or not chosen:
            raise VqaxError(f"{folder} is not a campaign yet. Give --kind, and --release or --items.")
        require_choice("kind", kind, get_args(Kind))
        notes = prepare(folder, kind, chosen, annotators or {}, request)
    elif kind or chosen or annotators:
        made, asked = map(_by_name, (Campaign(folder).request, msgspec.json.decode(request, type=Request)))
        if name := next((name for name in made if made[name] != asked.get(name)), None):
            raise VqaxError(
                f"{folder} was made with other options ({name}: {made[name]}). "
                "Leave all of them out to go on with it, or use a new folder."
            )
    with exclusive(folder):
        campaign = Campaign(folder)
        if images:
            _remember(campaign, images=images if images.startswith("s3://") else str(Path(images).resolve()))
        if not launch:
            return CreateReport(str(folder), len(campaign.items), 0, [], notes)
        with connect(url or campaign.settings.server, token) as client:
            added, projects = _launch(campaign, client)
            return CreateReport(
                str(folder), len(campaign.items), added, [f"{client.url}/projects/{n}" for n in projects], notes
            )


def _by_name(request: Request) -> dict[str, Any]:
    kind, source, annotators = request
    return {"kind": kind, **(source if isinstance(source, dict) else {"items": source}), "annotators": annotators}


def _remember(campaign: Campaign, **changes: str) -> None:
    if (settings := msgspec.structs.replace(campaign.settings, **changes)) != campaign.settings:
        write_file(campaign.path / SETTINGS, settings.encode())
        campaign.settings = settings


def _launch(campaign: Campaign, client: Client) -> tuple[int, list[int]]:
    existing = client.projects(campaign.settings.id)
    _remember(campaign, server=client.url)
    hosting = Hosting(campaign, client)
    hosting.upload()
    tasks = {project.id: client.tasks(project.id, _Listed) for project in existing}
    on_server = {task.data.get("item") for some in tasks.values() for task in some}
    # After someone deletes a project, what it had finished is not asked for again.
    history = History(campaign)
    finished = review(campaign, history).finished if history.annotations else set()
    lacking = defaultdict(list)
    for token, item in campaign.items.items():
        if token not in on_server and token not in finished:
            lacking[campaign.needed(item)].append(task_data(campaign, token, item, hosting.base))

    # The server has one number of annotators for a whole project, so each number gets its own.
    numbers = {project.id: _annotators_of(campaign, project, tasks[project.id]) for project in existing}
    try:
        for project, annotators in numbers.items():
            client.sdk.projects.update(project, **_project_options(campaign, annotators))
        for annotators in sorted(lacking.keys() - numbers.values()):
            numbers[client.sdk.projects.create(**_project_options(campaign, annotators)).id] = annotators
    except ApiError as error:
        if error.status_code != HTTPStatus.BAD_REQUEST:
            raise
        raise VqaxError(f"The server refuses {campaign.path / TEMPLATE}: {reason_of(error)}. Correct it.") from None
    history.require_same_server(client, client.projects(campaign.settings.id))

    added, projects = sum(map(len, lacking.values())), sorted(numbers, key=numbers.__getitem__)
    for project in projects:
        hosting.attach(project)
        hosting.verify(project)
        for batch in batched(new := lacking.pop(numbers[project], []), _TASKS_PER_IMPORT):
            client.import_tasks(project, batch)
        if client.totals(project).tasks != len({task.data.get("item") for task in tasks.get(project, ())}) + len(new):
            _remove_twins(client, project)
    return added, projects


def _annotators_of(campaign: Campaign, project: Project, tasks: list[_Listed]) -> int:
    """What the settings now ask for the project's tasks."""
    splits = {item.split for task in tasks if (item := campaign.items.get(str(task.data.get("item"))))}
    if len(numbers := {campaign.settings.annotators[split] for split in splits}) > 1:
        raise VqaxError(
            f"{campaign.path / SETTINGS}: {' and '.join(sorted(splits))} were launched as one project, "
            "which has one number of annotators. Give them the same number."
        )
    return numbers.pop() if numbers else project.annotators


def _project_options(campaign: Campaign, annotators: int) -> dict[str, Any]:
    settings = campaign.settings
    splits = " ".join(split for split, count in settings.annotators.items() if count == annotators)
    template, instructions = (
        decode_text((p := campaign.path / name).read_bytes(), p) for name in (TEMPLATE, INSTRUCTIONS)
    )
    return {
        "title": f"{settings.title[:26]}: {settings.kind} {splits}"[:50],
        "description": f'Press "Label All Tasks" to start. {project_marker(settings.id, annotators)}',
        "label_config": template,
        "expert_instruction": instructions,
        "show_instruction": True,
        "maximum_annotations": annotators,
        "enable_empty_annotation": settings.kind != "point",  # with it off, typed text cannot be submitted
    }


def _remove_twins(client: Client, project: int) -> None:
    """The import of a run that crashed can still land after the next run has looked."""
    seen, twins = set(), []
    for task in sorted(
        client.tasks(project, _Listed), key=lambda t: (-t.total_annotations - t.cancelled_annotations, t.id)
    ):
        if (item := task.data.get("item")) and item in seen and not task.total_annotations + task.cancelled_annotations:
            twins.append(task.id)
        seen.add(item)
    for batch in batched(twins, 500):
        client.sdk.actions.create(id="delete_tasks", project=project, selected_items={"all": False, "included": batch})
