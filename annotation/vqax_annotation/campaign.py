"""A campaign folder: its settings, its secret and its items."""

import hmac
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vqax_annotation.settings import read_settings
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.files import PathLike
from vqax_tools.release.contributions import CAMPAIGN_SETTINGS
from vqax_tools.schema import Row, Split

SETTINGS, TEMPLATE, INSTRUCTIONS = CAMPAIGN_SETTINGS, "template.xml", "instructions.html"
SECRET, ITEMS, REQUEST = "secret", "items.jsonl", "request.json"
IMAGES, EXPORTS, RESULTS = "images", "exports", "results"


class Request(NamedTuple):
    """The options that a campaign was made with."""

    kind: str | None
    source: str | dict[str, Any] | None
    """A table's path, or the fields of a `Selection`."""
    annotators: dict[str, int]


class Item(msgspec.Struct, omit_defaults=True, gc=False):
    split: Split
    row: Row
    contrast: Row | None = None
    """The complementary question, shown beside it."""
    human: str | None = None
    generated: str | None = None
    """With `human`, the two explanations that judges compare."""
    brought_as: str | None = None
    """The name of the user's own image file."""


class Campaign:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not (self.path / SETTINGS).is_file():
            raise VqaxError(f"{path} is not a campaign: it has no {SETTINGS}. Make one with `campaign create`.")
        self.settings = read_settings(self.path / SETTINGS)
        self.request = decode_typed((self.path / REQUEST).read_bytes(), Request, self.path / REQUEST)
        if self.settings.kind != (kind := self.request.kind):
            raise VqaxError(f'{self.path / SETTINGS}: a campaign cannot change its kind. Put back kind = "{kind}".')
        self._secret = (self.path / SECRET).read_bytes().strip()

    @cached_property
    def items(self) -> dict[str, Item]:
        """By the token that stands for each on the server, in an order that says nothing about them."""
        try:
            items = msgspec.json.Decoder(Item).decode_lines((self.path / ITEMS).read_bytes())
        except msgspec.DecodeError as error:
            raise VqaxError(f"{self.path / ITEMS} is damaged: {error}. Restore it from a copy.") from None
        if lacking := {item.split for item in items} - self.settings.annotators.keys():
            raise VqaxError(f"{self.path / SETTINGS}: [annotators] has no number for {lacking.pop()}. Add one.")
        return dict(sorted((self.token("item", item.row.id), item) for item in items))

    def token(self, purpose: str, value: object, digits: int = 20) -> str:
        """A stable name that cannot be traced back, or predicted, without this folder."""
        return hmac.digest(self._secret, f"{purpose} {value}".encode(), "sha256").hex()[:digits]

    def pseudonym(self, user: int) -> str:
        return f"annotator-{self.token('user', user, 8)}"

    def needed(self, item: Item) -> int:
        return self.settings.annotators[item.split]

    def generated_side(self, item: Item) -> str:
        return "ab"[int(self.token("side", item.row.id), 16) % 2]
