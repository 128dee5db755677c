"""Accepting or rejecting each annotation, with a reason."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

import msgspec

from vqax_annotation.campaign import Campaign, Item
from vqax_annotation.exports import Annotation, History, Task
from vqax_annotation.regions import MaskCache, Misfit, Painted, Region
from vqax_annotation.settings import Rules
from vqax_annotation.tasks import task_text
from vqax_tools.schema import MAX_TEXT_LENGTH, words

_FILLER = frozenset(
    "a an the is are was were be it it's its he she they this that there there's because answer person doing of so "
    "yes no not i can see says said".split()
)
_LEAD = re.compile(r"^(?:the (?:answer is|person is doing) .{0,120}?)?because\b[\s.,:]*", re.IGNORECASE)
_regions = msgspec.json.Decoder(list[Region]).decode


@dataclass(slots=True)
class Work:
    """One annotation. Of `text`, `mask` and `rating`, it has the one of its campaign's kind."""

    annotation: Annotation
    project: int
    token: str
    on_server: bool
    rejection: str | None = None
    text: str = ""
    mask: Painted | None = None
    rating: int = 0
    """The generated explanation is worse (-1), equivalent (0) or better (1)."""


@dataclass
class Review:
    campaign: Campaign
    work: list[Work]
    """Oldest first."""

    @cached_property
    def accepted(self) -> dict[str, list[Work]]:
        by_item = defaultdict(list)
        for work in self.work:
            if not work.rejection:
                by_item[work.token].append(work)
        return dict(by_item)

    @cached_property
    def finished(self) -> set[str]:
        campaign = self.campaign
        return {token for token, some in self.accepted.items() if len(some) >= campaign.needed(campaign.items[token])}


def review(campaign: Campaign, history: History) -> Review:
    rules, masks = campaign.settings.rules, MaskCache(campaign.path / ".masks.cache")
    matcher, done = TaskMatcher(campaign), []
    for task, annotation in sorted(history.annotations.values(), key=lambda pair: (pair[1].created_at, pair[1].id)):
        token, problem = matcher.match(task)
        done.append(work := Work(annotation, task.project, token, not history.is_deleted(task, annotation)))
        if annotation.was_cancelled:
            work.rejection = "skipped"
        elif annotation.edited_by_another and not rules.accept_edits_by_others:
            work.rejection = "edited by someone else"
        else:
            work.rejection = problem or _read(work, campaign, campaign.items[token], masks)
    masks.save()
    _reject_pasted(done, campaign)
    given = set()
    for work in done:
        if not work.rejection and not work.on_server and not rules.accept_deleted:
            work.rejection = "deleted on the server"
        elif not work.rejection and (key := (work.token, work.annotation.author)) in given:
            work.rejection = "repeat by the same person"
        elif not work.rejection:
            given.add(key)
    return Review(campaign, done)


class TaskMatcher:
    """Finds a task's item by its token or, for tasks made by hand, by its image's name, question and answer."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._matched = campaign, dict[int, tuple[str, str | None]]()

    @cached_property
    def _by_content(self) -> dict[str, str]:
        return {
            str([item.brought_as or item.row.image_file, item.row.question, item.row.answer]): token
            for token, item in self._campaign.items.items()
        }

    def match(self, task: Task) -> tuple[str, str | None]:
        if id(task) not in self._matched:
            self._matched[id(task)] = self._match(task)
        return self._matched[id(task)]

    def is_ours(self, task: Task) -> bool:
        return self._match(task)[0] in self._campaign.items

    def _match(self, task: Task) -> tuple[str, str | None]:
        data = task.data
        if not (token := str(data.get("item", ""))):
            name = re.split("[/=]", unquote(str(data.get("image", ""))))[-1]
            token = self._by_content.get(str([name, data.get("question"), data.get("answer")]), "")
        if not (item := self._campaign.items.get(token)):
            return token, "not an item of this campaign"
        changed = any(data.get(key, shown) != shown for key, shown in task_text(self._campaign, item).items())
        return token, "the task was changed" if changed else None


def _read(work: Work, campaign: Campaign, item: Item, masks: MaskCache) -> str | None:
    """Fill in what `work` says, and return what is wrong with it."""
    kind, rules, result = campaign.settings.kind, campaign.settings.rules, work.annotation.result
    try:
        if kind == "point":
            work.mask = masks.painted(result, item.row.width or 0, item.row.height or 0)
            if not work.mask.coverage or work.mask.coverage < rules.min_coverage:
                return "empty mask"
            return "whole-image mask" if work.mask.coverage > rules.max_coverage else None
        values = [region.value for region in _regions(result)]
    except Misfit:
        return "mask does not fit the image"
    except (msgspec.DecodeError, RecursionError):
        return "unreadable result"
    if kind == "explain":
        texts = [
            text for value in values for text in ([value.text] if isinstance(value.text, str) else value.text or ())
        ]
        work.text = _LEAD.sub("", " ".join(" ".join(texts).split()))
        return _text_problem(work.text, item, rules)
    choices = [choice.lower() for value in values for choice in value.choices or ()]
    if choices not in (["a"], ["b"], ["tie"]):
        return "no valid choice"
    work.rating = 0 if choices == ["tie"] else 1 if choices[0] == campaign.generated_side(item) else -1
    return None


def _text_problem(text: str, item: Item, rules: Rules) -> str | None:
    if not (written := words(text)):
        return "blank text"
    # Chinese, Japanese and Thai have no spaces, so there a word is taken to be two characters.
    length = (
        len(written) if text.isascii() else len(written) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", text)) // 2
    )
    if length < rules.min_words:
        return "too short"
    if length > rules.max_words or len(text) > MAX_TEXT_LENGTH:
        return "too long"
    new = set(written).difference(_FILLER, words(f"{item.row.question or ''} {item.row.answer}"))
    return "repeats the question or answer" if len(new) < rules.min_new_words else None


def _reject_pasted(done: list[Work], campaign: Campaign) -> None:
    """One person may fairly say "it has a long neck" of several giraffes, so one answer is allowed more."""
    uses = defaultdict(list)
    for work in done:
        if work.text and not work.rejection:
            uses[work.annotation.author, work.text.lower().rstrip(".!")].append(work)
    limit = campaign.settings.rules.max_items_per_sentence
    for some in uses.values():
        if len(some) >= limit:
            tokens = {work.token for work in some}
            answers = {campaign.items[token].row.answer for token in tokens}
            if len(tokens) > limit * (3 if len(answers) == 1 else 1):
                for work in some:
                    work.rejection = "pasted across items"
