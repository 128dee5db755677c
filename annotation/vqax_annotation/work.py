"""People's work on a campaign, once each piece has been accepted or rejected. review.py does that."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vqax_annotation.campaign import Campaign
from vqax_annotation.labelstudio.exports import Annotation


@dataclass(slots=True)
class Work:
    """One annotation of one item."""

    annotation: Annotation
    project: int
    token: str
    """The item's key in `Campaign.items`."""
    on_server: bool
    """False once someone has deleted it there."""
    rejection: str | None = None
    """Why it does not count, if it does not."""
    value: Any = None
    """What the campaign's kind read from it, such as a sentence, a mask or a rating."""


@dataclass
class Review:
    campaign: Campaign
    work: list[Work]
    """Oldest first."""

    @cached_property
    def accepted(self) -> dict[str, list[Work]]:
        """The work that counts, by the token of each item that has any."""
        by_token = defaultdict(list)
        for work in self.work:
            if not work.rejection:
                by_token[work.token].append(work)
        return dict(by_token)

    @cached_property
    def rejected(self) -> list[Work]:
        return [work for work in self.work if work.rejection]

    @cached_property
    def finished(self) -> set[str]:
        """The tokens of the items that have as much accepted work as they need."""
        tokens = set()
        for token, accepted in self.accepted.items():
            item = self.campaign.items[token]
            if len(accepted) >= self.campaign.annotators_needed(item):
                tokens.add(token)
        return tokens

    @cached_property
    def pseudonyms(self) -> dict[int, str]:
        """By each author's id on the server."""
        authors = {work.annotation.author for work in self.work}
        return {author: self.campaign.pseudonym(author) for author in authors}

    def pseudonym(self, work: Work) -> str:
        return self.pseudonyms[work.annotation.author]

    def accepted_values(self) -> list[list[Any]]:
        """For each item with accepted work, what its annotators gave."""
        values = []
        for accepted in self.accepted.values():
            values.append([work.value for work in accepted])
        return values
