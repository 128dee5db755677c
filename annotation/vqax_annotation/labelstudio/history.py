"""A campaign's exports/ folder, which is only ever added to, and the annotations that its files add up to.

Each file is named NUMBER-CONTENT-DIGEST.json.gz. It holds either an export, or a list of tasks that were found to
be deleted. Replaying them in order gives the server's last known state, and all work that it ever had.
"""

import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_annotation.campaign import EXPORTS, RESULTS, Campaign
from vqax_annotation.labelstudio.exports import Annotation, Task
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import decode_typed, refuse_lfs_pointer
from vqax_tools.release.contributions import CAMPAIGN_RESULTS, OUTDATED_MARKER

TaskKey = tuple[int, int]
"""The ids of a project and of a task."""

_EXPORT = "export"
_DELETIONS = "deleted-tasks"


class SavedAnnotation(NamedTuple):
    task: Task
    """As it was in the export that had this version of the annotation."""
    annotation: Annotation


class History:
    """All that a campaign has saved from its server."""

    def __init__(self, campaign: Campaign) -> None:
        self.folder = campaign.path / EXPORTS
        self.files = sorted(self.folder.glob("[0-9]*"))
        self.tasks: dict[TaskKey, Task] = {}
        """The newest version of each task that is not known to be deleted."""
        self.annotations: dict[str, SavedAnnotation] = {}
        """The newest version of every annotation that any export has shown."""
        self._results = campaign.path / RESULTS
        for path in self.files:
            data = _decompress(path)
            if _DELETIONS in path.name:
                self._forget(decode_typed(data, list[TaskKey], path))
            else:
                self._remember(decode_typed(data, list[Task], path))

    def is_deleted(self, task: Task, annotation: Annotation) -> bool:
        """Whether the newest version of its task lacks this annotation."""
        newest = self.tasks.get((task.project, task.id))
        if newest is None:
            return True
        if newest is task:
            return False
        return all(other.id != annotation.id for other in newest.annotations)

    def add_file(self, path: Path, is_ours: Callable[[Task], bool]) -> None:
        """Save an export that the user made. One with only other campaigns' tasks is refused."""
        data = path.read_bytes()
        try:
            tasks = decode_typed(data, list[Task], path)
        except VqaxError as error:
            raise VqaxError(f"{error} It must be a Label Studio export in the format JSON, not JSON-MIN.") from None
        if tasks and not any(is_ours(task) for task in tasks):
            raise VqaxError(f"{path} has no task of this campaign, so it was not saved. Export the campaign's project.")
        self.add_export(data, tasks)

    def add_export(self, data: bytes, tasks: Iterable[Task]) -> None:
        """Save an export. `tasks` is what `data` decodes to."""
        is_new = self._save(_EXPORT, data)
        if is_new:
            self._remember(tasks)

    def add_deletions(self, keys: list[TaskKey]) -> None:
        """Save that these tasks are no longer on the server."""
        is_new = self._save(_DELETIONS, msgspec.json.encode(keys))
        if is_new:
            self._forget(keys)

    def _save(self, content: str, data: bytes) -> bool:
        """Write the next file. Returns False if an earlier one holds the same."""
        ending = f"{content}-{hashlib.sha256(data).hexdigest()[:16]}.json.gz"
        if any(path.name.endswith(ending) for path in self.files):
            return False
        # The marker comes first, so that even after a crash no build takes results that lack saved work.
        if (self._results / CAMPAIGN_RESULTS).exists():
            write_file(self._results / OUTDATED_MARKER, "There is newer work. Run `vqax-tools campaign collect`.\n")
        last_number = int(self.files[-1].name.partition("-")[0]) if self.files else 0
        path = self.folder / f"{last_number + 1:06d}-{ending}"
        write_file(path, gzip.compress(data, compresslevel=1, mtime=0))
        self.files.append(path)
        return True

    def _remember(self, tasks: Iterable[Task]) -> None:
        """The newer version wins, so an old export that is given late undoes nothing."""
        for task in tasks:
            key = (task.project, task.id)
            known_task = self.tasks.get(key)
            if known_task is None or known_task.updated_at <= task.updated_at:
                self.tasks[key] = task
            for annotation in task.annotations:
                identity = annotation.unique_id or f"{task.project} {annotation.id}"
                saved = SavedAnnotation(task, annotation)
                known = self.annotations.get(identity)
                if known is None or not _is_newer(known, saved):
                    self.annotations[identity] = saved

    def _forget(self, keys: Iterable[TaskKey]) -> None:
        for key in keys:
            self.tasks.pop(key, None)


def _is_newer(first: SavedAnnotation, second: SavedAnnotation) -> bool:
    if first.annotation.updated_at != second.annotation.updated_at:
        return first.annotation.updated_at > second.annotation.updated_at
    return first.task.updated_at > second.task.updated_at


def _decompress(path: Path) -> bytes:
    data = path.read_bytes()
    refuse_lfs_pointer(data, path)
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise VqaxError(f"{path} is damaged: {error}. Restore it, or move it away and collect again.") from None
