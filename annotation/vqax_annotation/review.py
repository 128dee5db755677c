"""Accepting or rejecting each annotation, with a reason. The first reason that applies is the one that is given."""

from datetime import datetime

from vqax_annotation.campaign import Campaign
from vqax_annotation.kinds.definition import Submission
from vqax_annotation.kinds.registry import kind_of
from vqax_annotation.labelstudio.history import History, SavedAnnotation
from vqax_annotation.tasks import Match, TaskMatcher
from vqax_annotation.work import Review, Work


def review(campaign: Campaign, history: History) -> Review:
    """Apply the campaign's current rules to all its saved work."""
    all_work = _unread_work(campaign, history)

    # The kind's own rules, about what the work says.
    readable = [work for work in all_work if not work.rejection]
    submissions = [_submission(campaign, work) for work in readable]
    readings = kind_of(campaign).read(campaign, submissions)
    for work, reading in zip(readable, readings, strict=True):
        work.value = reading.value
        work.rejection = reading.problem

    # Each person's first good work on an item counts, as long as it is on the server.
    counted: set[tuple[str, int]] = set()
    for work in readable:
        if work.rejection:
            continue
        item_and_author = (work.token, work.annotation.author)
        if not work.on_server and not campaign.settings.rules.accept_deleted:
            work.rejection = "deleted on the server"
        elif item_and_author in counted:
            work.rejection = "repeat by the same person"
        else:
            counted.add(item_and_author)
    return Review(campaign, all_work)


def _unread_work(campaign: Campaign, history: History) -> list[Work]:
    """Every annotation, oldest first, with the rejections that do not depend on what it says."""
    matcher = TaskMatcher(campaign)
    # By the object and not by the task's id, since each export holds its own version of a task.
    matches: dict[int, Match] = {}
    all_work = []
    for task, annotation in sorted(history.annotations.values(), key=_creation_order):
        if id(task) not in matches:
            matches[id(task)] = matcher.match(task)
        match = matches[id(task)]
        if annotation.was_cancelled:
            rejection: str | None = "skipped"
        elif annotation.edited_by_another and not campaign.settings.rules.accept_edits_by_others:
            rejection = "edited by someone else"
        else:
            rejection = match.problem
        on_server = not history.is_deleted(task, annotation)
        all_work.append(Work(annotation, task.project, match.token, on_server, rejection))
    return all_work


def _creation_order(saved: SavedAnnotation) -> tuple[datetime, int]:
    return saved.annotation.created_at, saved.annotation.id


def _submission(campaign: Campaign, work: Work) -> Submission:
    return Submission(campaign.items[work.token], work.annotation.author, work.annotation.result)
