"""campaign.toml: what a campaign asks for, and the rules that its annotations must meet."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import tomli_w

from vqax_tools.errors import VqaxError, require_known_version
from vqax_tools.io.decoding import decode_text
from vqax_tools.schema import Split

FORMAT_VERSION = 1
Kind = Literal["explain", "point", "judge"]
_Count = Annotated[int, msgspec.Meta(ge=1)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Rules(msgspec.Struct, forbid_unknown_fields=True):
    min_words: _Count = 3
    max_words: _Count = 100
    min_new_words: Annotated[int, msgspec.Meta(ge=0)] = 1
    """Words that are not in the question or the answer, and are not mere filler."""
    max_items_per_sentence: _Count = 3
    """For one person, among items with different answers or on more than three times as many with the same."""
    min_coverage: _Share = 0.0005
    max_coverage: _Share = 0.95
    accept_edits_by_others: bool = False
    accept_deleted: bool = False

    def __post_init__(self) -> None:
        if self.min_words > self.max_words or self.min_coverage > self.max_coverage:
            raise ValueError("a minimum is above its maximum, which would reject everything")


class Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    format_version: int = FORMAT_VERSION
    id: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{12}$")]
    kind: Kind
    dataset: Literal["vqa-x", "act-x"]
    title: str
    generated: bool = False
    """The items are generated data, as from the sample."""
    server: str = ""
    images: str = ""
    """Where the server finds them: its document root or `s3://BUCKET/PREFIX`. Empty means that of `campaign serve`."""
    annotators: dict[Split, _Count]
    rules: Rules = msgspec.field(default_factory=Rules)

    def encode(self) -> str:
        return tomli_w.dumps(msgspec.to_builtins(self))


def read_settings(path: Path) -> Settings:
    try:
        document = _lower_keys(tomllib.loads(decode_text(path.read_bytes(), path)))
        require_known_version(
            msgspec.convert(document.get("format_version", 1), int, strict=False), FORMAT_VERSION, path
        )
        return msgspec.convert(document, Settings, strict=False)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise VqaxError(f"{path}: {error}. Correct it; docs/campaigns.md lists the settings.") from None


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): _lower_keys(value) if isinstance(value, dict) else value for key, value in table.items()}
