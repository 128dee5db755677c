"""The fields that we read of Label Studio's JSON exports. An export is a list of tasks."""

from datetime import datetime
from typing import Any

import msgspec


class User(msgspec.Struct):
    id: int
    email: str | None = None


class Annotation(msgspec.Struct, gc=False):
    """What one person submitted for one task."""

    id: int
    completed_by: int | User
    """Some exports give a user's id, and others the whole user."""
    result: msgspec.Raw
    """A list of regions, left as JSON until it is needed."""
    created_at: datetime
    updated_at: datetime
    updated_by: int | User | None = None
    was_cancelled: bool = False
    """Whether the person pressed Skip."""
    lead_time: float | None = None
    """The seconds that it took."""
    unique_id: str | None = None

    @property
    def author(self) -> int:
        return _user_id(self.completed_by)

    @property
    def edited_by_another(self) -> bool:
        return self.updated_by is not None and _user_id(self.updated_by) != self.author


class TaskStamp(msgspec.Struct, gc=False):
    """Enough of a task to tell that an annotation of it was added, edited or deleted."""

    id: int
    updated_at: datetime
    total_annotations: int = 0
    """Not counting skips."""
    cancelled_annotations: int = 0

    def state(self) -> tuple[datetime, int, int]:
        return self.updated_at, self.total_annotations, self.cancelled_annotations


class Task(TaskStamp, kw_only=True):
    """One item on the server, with all work on it."""

    project: int
    data: dict[str, Any]
    """What the screen showed."""
    annotations: list[Annotation]


def _user_id(user: int | User) -> int:
    return user if isinstance(user, int) else user.id
