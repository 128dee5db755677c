"""What the server is told about an item, and the way back from a task to its item. Annotators can read all of it."""

import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from vqax_annotation.campaign import IMAGES, Campaign, Item
from vqax_annotation.kinds.registry import kind_of
from vqax_annotation.labelstudio.exports import Task
from vqax_annotation.wording import wording_of
from vqax_tools.schema import Row


def served_name(campaign: Campaign, row: Row) -> str:
    """The photo's name on the server. With its own name, its published explanations could be looked up."""
    ending = PurePosixPath(row.image_file).suffix.lower()
    return campaign.token("image", row.image_sha256) + ending


def served_files(campaign: Campaign) -> dict[str, Path]:
    """All the campaign's photos, by `served_name`."""
    row_by_file = {}
    for item in campaign.items.values():
        for row in item.shown_rows:
            row_by_file[row.image_file] = row
    return {served_name(campaign, row): campaign.path / IMAGES / file for file, row in row_by_file.items()}


def task_text(campaign: Campaign, item: Item) -> dict[str, str]:
    """The words on the screen, by the names that the template has for them."""
    row = item.row
    wording = wording_of(row, campaign.info)
    text = {
        "question": row.question or wording.question,
        "answer": row.answer,
        "lead": wording.lead.format(answer=row.answer),
    }
    if item.contrast:
        text["other_answer"] = item.contrast.answer
    kind = kind_of(campaign)
    if kind.task_text:
        text |= kind.task_text(campaign, item)
    return text


def task_data(campaign: Campaign, token: str, item: Item, image_base: str) -> dict[str, str]:
    """A whole task. `image_base` is the beginning of the address of each of the campaign's photos."""
    addresses = {"image": image_base + served_name(campaign, item.row)}
    if item.contrast:
        addresses["other_image"] = image_base + served_name(campaign, item.contrast)
    return {**addresses, **task_text(campaign, item), "item": token}


class Match(NamedTuple):
    token: str
    problem: str | None = None
    """Why no work on this task can count."""


class TaskMatcher:
    """Finds a task's item by its token or, for tasks made by hand, by its image's name, question and answer."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign

    def is_ours(self, task: Task) -> bool:
        return self._token_of(task) in self._campaign.items

    def match(self, task: Task) -> Match:
        token = self._token_of(task)
        item = self._campaign.items.get(token)
        if item is None:
            return Match(token, "not an item of this campaign")
        for name, text in task_text(self._campaign, item).items():
            if name in task.data and task.data[name] != text:
                return Match(token, "the task was changed")
        return Match(token)

    def _token_of(self, task: Task) -> str:
        token = str(task.data.get("item", ""))
        if token:
            return token
        address = unquote(str(task.data.get("image", "")))
        image_name = re.split("[/=]", address)[-1]  # as in /data/local-files/?d=a.jpg
        key = _content_key(image_name, task.data.get("question"), task.data.get("answer"))
        return self._token_by_content.get(key, "")

    @cached_property
    def _token_by_content(self) -> dict[str, str]:
        tokens = {}
        for token, item in self._campaign.items.items():
            image_name = item.brought_as or item.row.image_file
            tokens[_content_key(image_name, item.row.question, item.row.answer)] = token
        return tokens


def _content_key(image_name: str, question: object, answer: object) -> str:
    """It is text because a task may hold any JSON, such as a list, which could not be a key."""
    return repr((image_name, question, answer))
