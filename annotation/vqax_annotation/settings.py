"""campaign.toml: what a campaign asks for, and the rules that its annotations must meet."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from vqax_tools.errors import VqaxError, require_known_version
from vqax_tools.io.atomic import write_file
from vqax_tools.io.decoding import decode_text
from vqax_tools.schema import Split

FORMAT_VERSION = 1

_Count = Annotated[int, msgspec.Meta(ge=1)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
# TOML's two ways to write a string on one line: "with \" escapes" and 'without'.
_TOML_STRING = r'"(?:[^"\\\n]|\\.)*"' + "|" + r"'[^'\n]*'"


class Rules(msgspec.Struct, forbid_unknown_fields=True):
    """The table [rules]. `collect` rejects the work that breaks one."""

    min_words: _Count = 3
    max_words: _Count = 100
    min_new_words: Annotated[int, msgspec.Meta(ge=0)] = 1
    """Words that are not in the question or the answer, and are not mere filler."""
    max_items_per_sentence: _Count = 3
    """On how many items one person may write the same sentence. Three times as many if all have one answer."""
    min_coverage: _Share = 0.0005
    """The share of its image that a mask must cover."""
    max_coverage: _Share = 0.95
    accept_edits_by_others: bool = False
    accept_deleted: bool = False
    """Whether saved work still counts after someone deletes it on the server."""

    def __post_init__(self) -> None:
        if self.min_words > self.max_words or self.min_coverage > self.max_coverage:
            raise ValueError("a minimum is above its maximum, which would reject everything")


class Settings(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The whole file. The campaign's owner may edit it."""

    format_version: int = FORMAT_VERSION
    id: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{12}$")]
    """A random name that marks the campaign's projects and images on the server."""
    kind: str
    dataset: str
    """The dataset that the collected work joins."""
    title: str
    generated: bool = False
    """Whether the items are generated data, as from the sample."""
    server: str = ""
    images: str = ""
    """Where the server finds them: its document root or `s3://BUCKET/PREFIX`. Empty means that of `campaign serve`."""
    annotators: dict[Split, _Count]
    """How many people work on each item of a split."""
    rules: Rules = msgspec.field(default_factory=Rules)

    def encode(self) -> bytes:
        return _to_toml(msgspec.to_builtins(self)).encode()


def read_settings(path: Path) -> Settings:
    return _parse(decode_text(path.read_bytes(), path), path)


def change_setting(path: Path, name: str, value: str) -> Settings:
    """Change one top-level string in the file, and return all settings. A person's comments and layout stay."""
    text = decode_text(path.read_bytes(), path)
    settings = _parse(text, path)
    wanted = msgspec.structs.replace(settings, **{name: value})
    if wanted == settings:
        return settings

    assignment = _to_toml({name: value}).strip()
    old_assignment = re.search(rf"^[ \t]*{name}[ \t]*=[ \t]*(?:{_TOML_STRING})", text, re.IGNORECASE | re.MULTILINE)
    if old_assignment:
        text = text[: old_assignment.start()] + assignment + text[old_assignment.end() :]
    else:
        text = f"{assignment}\n{text}"
    if not _parses_as(text, wanted, path):
        raise VqaxError(f"{path}: cannot change {name} in the way it is written there. Put in: {assignment}")
    write_file(path, text)
    return wanted


def _parses_as(text: str, settings: Settings, path: Path) -> bool:
    try:
        return _parse(text, path) == settings
    except VqaxError:
        return False


def _parse(text: str, path: Path) -> Settings:
    try:
        document = _lower_keys(tomllib.loads(text))
        # The version comes first, since a newer one may have settings that are unknown here.
        version = msgspec.convert(document.get("format_version", 1), int, strict=False)
        require_known_version(version, FORMAT_VERSION, path)
        return msgspec.convert(document, Settings, strict=False)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise VqaxError(f"{path}: {error}. Correct it; docs/campaigns.md lists the settings.") from None


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered = {}
    for key, value in table.items():
        lowered[key.lower()] = _lower_keys(value) if isinstance(value, dict) else value
    return lowered


def _to_toml(document: dict[str, Any]) -> str:
    import tomli_w  # of the annotation extra, which `--help` must do without

    return tomli_w.dumps(document)
