"""Saving what changed on the server.

A whole export of 30,000 tasks takes a minute. So each project has a mark with the time of the last look, and only
the tasks that were touched since then are exported. A deleted task leaves no trace but the project's total of
annotations. Where that total is not ours, every task is compared.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import msgspec

from vqax_annotation.labelstudio.client import Client, Project
from vqax_annotation.labelstudio.exports import Task, TaskStamp
from vqax_annotation.labelstudio.history import History
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.parallel import batched, thread_map
from vqax_tools.io.progress import track

_TASKS_PER_EXPORT = 400  # their ids must fit in a URL
_COMMIT_LAG = timedelta(seconds=10)  # a change is stamped some time before others can see it


def catch_up(history: History, client: Client, projects: Sequence[Project]) -> None:
    """Add to `history` all that it lacks of these projects."""
    require_same_server(history, client, projects)
    for project in projects:
        _catch_up_with_project(history, client, project.id)


def require_same_server(history: History, client: Client, projects: Sequence[Project]) -> None:
    """A new database hands out the same ids again, so its tasks and people would be taken for the saved ones.

    It shows in a project that is younger than the tasks which were saved from it.
    """
    created_at = {project.id: project.created_at for project in projects}
    for task in history.tasks.values():
        if task.project in created_at and task.updated_at < created_at[task.project]:
            raise VqaxError(
                f"{client.url} is not the server that this campaign's saved work came from. "
                "Keep that work with `campaign collect --offline`, and start a new campaign for the rest."
            )


def _catch_up_with_project(history: History, client: Client, project: int) -> None:
    mark = history.folder / f".seen-{project}"
    started = client.totals(project).time
    last_look = _last_look(history, mark)
    if last_look:
        touched = client.tasks(project, TaskStamp, since=last_look - _COMMIT_LAG)
        _export(history, client, project, _changed_ids(history, project, touched))
    if not last_look or _annotation_count(history, project) != client.totals(project).annotations:
        _compare_all(history, client, project)
    write_file(mark, msgspec.json.encode((started, len(history.files))))


def _last_look(history: History, mark: Path) -> datetime | None:
    """A mark holds only while the exports that it was made after are all still there."""
    if not mark.exists():
        return None
    time, file_count = decode_typed(mark.read_bytes(), tuple[datetime, int], mark)
    return time if file_count <= len(history.files) else None


def _annotation_count(history: History, project: int) -> int:
    """Without skips, as the server counts."""
    count = 0
    for task in history.tasks.values():
        if task.project == project:
            count += sum(not annotation.was_cancelled for annotation in task.annotations)
    return count


def _compare_all(history: History, client: Client, project: int) -> None:
    stamps = client.tasks(project, TaskStamp)
    saved_ids = {task.id for task in history.tasks.values() if task.project == project}
    unlisted_ids = sorted(saved_ids - {stamp.id for stamp in stamps})
    # A task can slip between the pages of a list. Only one that an export lacks too is surely deleted.
    exported_ids = _export(history, client, project, _changed_ids(history, project, stamps) + unlisted_ids)
    deleted = [(project, task_id) for task_id in unlisted_ids if task_id not in exported_ids]
    if deleted:
        history.add_deletions(deleted)


def _changed_ids(history: History, project: int, stamps: Iterable[TaskStamp]) -> list[int]:
    changed = []
    for stamp in stamps:
        saved = history.tasks.get((project, stamp.id))
        if saved:
            has_changed = saved.state() != stamp.state()
        else:
            has_changed = stamp.total_annotations + stamp.cancelled_annotations > 0
        if has_changed:
            changed.append(stamp.id)
    return changed


def _export(history: History, client: Client, project: int, task_ids: list[int]) -> set[int]:
    """Save these tasks, and return the ids of those that still exist."""
    batches = list(batched(task_ids, _TASKS_PER_EXPORT))
    exports = thread_map(partial(client.export, project), batches, workers=2)
    exported_ids: set[int] = set()
    for data in track(exports, "Exporting", len(batches)):
        tasks = decode_typed(data, list[Task], f"The export of {client.url}")
        history.add_export(data, tasks)
        exported_ids.update(task.id for task in tasks)
    return exported_ids
