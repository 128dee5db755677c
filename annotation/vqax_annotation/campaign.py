"""A campaign folder: its settings, its secret and its items."""

import hmac
from functools import cached_property
from pathlib import Path

import msgspec

from vqax_annotation.request import Request
from vqax_annotation.settings import read_settings
from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_typed, refuse_lfs_pointer
from vqax_tools.io.files import PathLike
from vqax_tools.release.contributions import CAMPAIGN_SETTINGS
from vqax_tools.schema import DatasetInfo, Row, Split

# The folder's other files. docs/campaigns.md describes each.
TEMPLATE = "template.xml"
INSTRUCTIONS = "instructions.html"
SECRET = "secret"
ITEMS = "items.jsonl"
REQUEST = "request.json"
DATASET_INFO = "dataset-info.json"
IMAGES = "images"
EXPORTS = "exports"
RESULTS = "results"


class Item(msgspec.Struct, omit_defaults=True, gc=False):
    """One row that annotators are asked about."""

    split: Split
    row: Row
    contrast: Row | None = None
    """The complementary question, shown beside it."""
    human: str | None = None
    generated: str | None = None
    """With `human`, the two explanations that judges compare."""
    brought_as: str | None = None
    """The name of the user's own image file."""

    @property
    def shown_rows(self) -> list[Row]:
        """The rows whose photos are on the screen."""
        return [self.row, self.contrast] if self.contrast else [self.row]


class Campaign:
    """An existing campaign folder.

    Raises:
        VqaxError: The folder is not a campaign, or one of its files is damaged or of a newer format version.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.settings_path = self.path / CAMPAIGN_SETTINGS
        if not self.settings_path.is_file():
            raise VqaxError(
                f"{path} is not a campaign: it has no {CAMPAIGN_SETTINGS}. Make one with `campaign create`."
            )
        self.settings = read_settings(self.settings_path)
        self.request = decode_typed((self.path / REQUEST).read_bytes(), Request, self.path / REQUEST)
        self.info = _read_info(self.path / DATASET_INFO)
        """What is known about the items' dataset, or else about their pool. Older campaigns have neither."""
        self._secret = (self.path / SECRET).read_bytes().strip()

        self._require_unchanged("kind", self.request.kind)
        if self.info:
            self._require_unchanged("dataset", self.info.explained_name)

    @cached_property
    def items(self) -> dict[str, Item]:
        """By the token that stands for each on the server, in an order that says nothing about them."""
        items = _read_items(self.path / ITEMS)
        lacking = {item.split for item in items} - self.settings.annotators.keys()
        if lacking:
            raise VqaxError(f"{self.settings_path}: [annotators] has no number for {min(lacking)}. Add one.")
        by_token = {self.token("item", item.row.id): item for item in items}
        return {token: by_token[token] for token in sorted(by_token)}

    def token(self, purpose: str, value: object, digits: int = 20) -> str:
        """A stable name for `value` that cannot be traced back, or predicted, without this folder's secret."""
        digest = hmac.digest(self._secret, f"{purpose} {value}".encode(), "sha256")
        return digest.hex()[:digits]

    def pseudonym(self, user: int) -> str:
        """What results and releases call the server's user with this id."""
        return "annotator-" + self.token("user", user, digits=8)

    def annotators_needed(self, item: Item) -> int:
        return self.settings.annotators[item.split]

    def _require_unchanged(self, name: str, original: str | None) -> None:
        if getattr(self.settings, name) != original:
            raise VqaxError(
                f'{self.settings_path}: a campaign cannot change its {name}. Put back {name} = "{original}".'
            )


def _read_info(path: Path) -> DatasetInfo | None:
    if not path.exists():
        return None
    return decode_typed(path.read_bytes(), DatasetInfo, path)


def _read_items(path: Path) -> list[Item]:
    data = path.read_bytes()
    refuse_lfs_pointer(data, path)
    try:
        return msgspec.json.Decoder(Item).decode_lines(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise VqaxError(f"{path} is damaged: {error}. Restore it from a copy.") from None
