"""The raw exports of a campaign, which are only ever added to, and the annotations that they add up to."""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from vqax_annotation.campaign import EXPORTS, RESULTS, Campaign
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.parallel import batched, thread_map
from vqax_tools.io.progress import track
from vqax_tools.release.contributions import CAMPAIGN_RESULTS, OUTDATED_MARKER

if TYPE_CHECKING:
    from vqax_annotation.client import Client, Project

_TASKS_PER_EXPORT = 400  # their ids must fit in a URL
_LAG = timedelta(seconds=10)  # a change is stamped some time before it is committed
_DELETED = "deleted-tasks"
_TaskKey = tuple[int, int]  # the project and the task


class _User(msgspec.Struct):
    id: int


class Annotation(msgspec.Struct, gc=False):
    id: int
    completed_by: int | _User
    result: msgspec.Raw
    created_at: datetime
    updated_at: datetime
    updated_by: int | _User | None = None
    was_cancelled: bool = False
    lead_time: float | None = None
    unique_id: str | None = None

    @property
    def author(self) -> int:
        return self.completed_by if isinstance(self.completed_by, int) else self.completed_by.id

    @property
    def edited_by_another(self) -> bool:
        return (self.updated_by.id if isinstance(self.updated_by, _User) else self.updated_by) not in (
            None,
            self.author,
        )


class Stamp(msgspec.Struct, gc=False):
    """Enough of a task to tell that an annotation of it was added, edited or deleted."""

    id: int
    updated_at: datetime
    total_annotations: int = 0
    cancelled_annotations: int = 0

    def state(self) -> tuple[datetime, int, int]:
        return self.updated_at, self.total_annotations, self.cancelled_annotations


class Task(Stamp, kw_only=True):
    project: int
    data: dict[str, Any]
    annotations: list[Annotation]


class History:
    """The newest version of every annotation that any export has shown."""

    def __init__(self, campaign: Campaign) -> None:
        self._folder = campaign.path / EXPORTS
        self._results = campaign.path / RESULTS
        self.tasks: dict[_TaskKey, Task] = {}
        self.annotations: dict[str, tuple[Task, Annotation]] = {}
        self._files = sorted(self._folder.glob("[0-9]*"))
        for path in self._files:
            try:
                data = gzip.decompress(path.read_bytes())
            except (OSError, EOFError, zlib.error) as error:
                raise VqaxError(f"{path} is damaged: {error}. Restore it, or move it away and collect again.") from None
            shape = list[_TaskKey] if _DELETED in path.name else list[Task]
            self._apply(decode_typed(data, shape, path))

    def is_deleted(self, task: Task, annotation: Annotation) -> bool:
        current = self.tasks.get((task.project, task.id))
        return current is not task and not (current and any(other.id == annotation.id for other in current.annotations))

    def add_file(self, path: Path, is_ours: Callable[[Task], bool]) -> None:
        data = path.read_bytes()
        try:
            tasks = decode_typed(data, list[Task], path)
        except VqaxError as error:
            raise VqaxError(f"{error} It must be a Label Studio export in the format JSON, not JSON-MIN.") from None
        if tasks and not any(map(is_ours, tasks)):
            raise VqaxError(f"{path} has no task of this campaign, so it was not saved. Export the campaign's project.")
        self._save("export", data, tasks)

    def catch_up(self, client: "Client", projects: list["Project"]) -> None:
        """Save what changed on the server, asking only about tasks that were touched since the last look."""
        self.require_same_server(client, projects)
        for project in (project.id for project in projects):
            mark, started = self._folder / f".seen-{project}", client.totals(project).time
            if seen := self._last_look(mark):
                self._export(client, project, self._changed(project, client.tasks(project, Stamp, seen - _LAG)))
            # Deleted tasks leave no trace but the total.
            if not seen or self._annotation_count(project) != client.totals(project).annotations:
                self._compare_all(client, project)
            write_file(mark, msgspec.json.encode((started, len(self._files))))

    def _last_look(self, mark: Path) -> datetime | None:
        """A mark holds only while the exports that it was made after are all still there."""
        if not mark.exists():
            return None
        seen, files = decode_typed(mark.read_bytes(), tuple[datetime, int], mark)
        return seen if files <= len(self._files) else None

    def _annotation_count(self, project: int) -> int:
        tasks = (task for task in self.tasks.values() if task.project == project)
        return sum(not annotation.was_cancelled for task in tasks for annotation in task.annotations)

    def _compare_all(self, client: "Client", project: int) -> None:
        """The slow way, which also shows the tasks that were deleted."""
        stamps = client.tasks(project, Stamp)
        unlisted = sorted({task_id for owner, task_id in self.tasks if owner == project} - {s.id for s in stamps})
        returned = self._export(client, project, self._changed(project, stamps) + unlisted)
        if gone := [(project, task_id) for task_id in unlisted if task_id not in returned]:
            self._save(_DELETED, msgspec.json.encode(gone), gone)

    def _export(self, client: "Client", project: int, task_ids: list[int]) -> set[int]:
        """Save these tasks, and return those that still exist."""
        batches, returned = list(batched(task_ids, _TASKS_PER_EXPORT)), set[int]()
        for data in track(thread_map(partial(client.export, project), batches, workers=2), "Exporting", len(batches)):
            tasks = decode_typed(data, list[Task], f"The export of {client.url}")
            returned |= {task.id for task in tasks}
            self._save("export", data, tasks)
        return returned

    def require_same_server(self, client: "Client", projects: list["Project"]) -> None:
        """A new database hands out the same ids again, so its tasks and people would be taken for the saved ones."""
        born = {project.id: project.created_at for project in projects}
        if any(task.updated_at < born.get(task.project, task.updated_at) for task in self.tasks.values()):
            raise VqaxError(
                f"{client.url} is not the server that this campaign's saved work came from. "
                "Keep that work with `campaign collect --offline`, and start a new campaign for the rest."
            )

    def _changed(self, project: int, stamps: list[Stamp]) -> list[int]:
        return [stamp.id for stamp in stamps if self._has_changed(project, stamp)]

    def _has_changed(self, project: int, stamp: Stamp) -> bool:
        if task := self.tasks.get((project, stamp.id)):
            return task.state() != stamp.state()
        return bool(stamp.total_annotations or stamp.cancelled_annotations)

    def _save(self, kind: str, data: bytes, changes: Iterable[Task | _TaskKey]) -> None:
        name = f"{kind}-{hashlib.sha256(data).hexdigest()[:16]}.json.gz"
        if not any(path.name.endswith(name) for path in self._files):
            if (self._results / CAMPAIGN_RESULTS).exists():
                write_file(self._results / OUTDATED_MARKER, "There is newer work. Run `vqax-tools campaign collect`.\n")
            number = int(self._files[-1].name.partition("-")[0]) + 1 if self._files else 1
            write_file(path := self._folder / f"{number:06d}-{name}", gzip.compress(data, 1, mtime=0))
            self._files.append(path)
            self._apply(changes)

    def _apply(self, changes: Iterable[Task | _TaskKey]) -> None:
        """A bare key stands for a task that was deleted."""
        for task in changes:
            if not isinstance(task, Task):
                self.tasks.pop(task, None)
                continue
            earlier = self.tasks.get(key := (task.project, task.id))
            if not earlier or earlier.updated_at <= task.updated_at:  # an old file, given late, undoes nothing
                self.tasks[key] = task
            for annotation in task.annotations:
                seen = self.annotations.get(identity := annotation.unique_id or f"{task.project} {annotation.id}")
                if not seen or (seen[1].updated_at, seen[0].updated_at) <= (annotation.updated_at, task.updated_at):
                    self.annotations[identity] = task, annotation
