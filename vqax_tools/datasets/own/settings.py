"""dataset.toml: what a user says about their dataset."""

import json
import re
import tomllib
from typing import Any

import msgspec

from vqax_tools.datasets.own.header import ALIASES, LIST_COLUMNS
from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io.decoding import decode_text
from vqax_tools.schema import Split

SETTINGS_FILE = "dataset.toml"
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}
_SPELLINGS = {"licence": "license", "authors": "creators"}
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
_LANGUAGE = re.compile(r"[a-z]{2,3}")
_LICENSE_IDENTIFIER = re.compile(r"[a-z0-9][a-z0-9.+-]*")


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/own-datasets.md describes each setting."""

    name: str
    rows: str | dict[str, str]
    masks: str | None = None
    title: str | None = None
    description: str = ""
    license: str | None = None
    creators: list[str] | str = []
    citation: str | None = None
    language: str | None = None
    url: str | None = None
    published: str | None = None
    columns: dict[str, str | list[str]] = {}

    def tables(self) -> list[tuple[Split | None, str]]:
        """The path of each table, with the split that it holds, if it holds just one."""
        if isinstance(self.rows, str):
            return [(None, self.rows)]
        return [(SPLIT_NAMES[split], path) for split, path in self.rows.items()]


def is_settings_file(name: str) -> bool:
    """Several datasets can share a folder, as a.dataset.toml and b.dataset.toml."""
    return name.lower() == SETTINGS_FILE or name.lower().endswith(f".{SETTINGS_FILE}")


def read_settings(data: bytes, label: str) -> Settings:
    """Keys may be in any letter case."""
    try:
        document = _lower_keys(tomllib.loads(decode_text(data, label)), label)
        if "published" in document:  # TOML reads a bare year as a number, and a bare date as a date
            document["published"] = str(document["published"])
        settings = msgspec.convert(document, Settings)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise VqaxError(
            f"{label} is not valid TOML: {error}. Text needs straight quotes, and paths need / in place of \\."
        ) from None
    except msgspec.ValidationError as error:
        raise VqaxError(f"{label}: {error}. The settings are {', '.join(Settings.__struct_fields__)}.") from None
    problem = _problem(settings)
    if problem:
        raise VqaxError(f"{label}: {problem}.")
    return settings


def license_identifier(stated: str) -> str | None:
    """The Hub's identifier for a licence as people write it. None for one in words of their own.

    >>> license_identifier("CC BY-NC 4.0"), license_identifier("MIT"), license_identifier("Research only, ask us")
    ('cc-by-nc-4.0', 'mit', None)
    """
    identifier = "-".join(stated.lower().split())
    is_known_family = re.match(r"(cc0?|apache|mit|bsd|[al]?gpl|mpl|odbl|odc|cdla|pddl|unlicense)\b", identifier)
    return identifier if is_known_family and _LICENSE_IDENTIFIER.fullmatch(identifier) else None


def name_from(text: str) -> str:
    """A valid name for a dataset.

    >>> name_from("Kitchen Photos (2)")
    'kitchen-photos-2'
    """
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:60] or "my-dataset"


def settings_to_start_from(name: str, table_name: str) -> str:
    """It states nothing on the user's behalf: all but the name and the table is left to them."""
    return f"""name = "{name_from(name)}"
rows = {json.dumps(table_name, ensure_ascii=False)}
# title = "..."
# description = "..."
# license = "cc-by-4.0"
# creators = ["..."]
# citation = "..."
# language = "en"

# [columns]  # ours = "theirs", only where they differ
# image = "photo file"
"""


def _lower_keys(table: dict[str, Any], label: str) -> dict[str, Any]:
    lowered = {}
    for key, value in table.items():
        name = _SPELLINGS.get(key.lower(), key.lower())
        if name in lowered:
            raise VqaxError(f"{label}: {name} is set twice. Keep one.")
        lowered[name] = _lower_keys(value, label) if isinstance(value, dict) else value
    return lowered


def _problem(settings: Settings) -> str | None:
    if not _NAME.fullmatch(settings.name) or settings.name.endswith("-pointing"):
        return (
            "the name must be at most 60 small letters, digits and dashes, and not end in -pointing. "
            f'Try "{name_from(settings.name.removesuffix("-pointing"))}", and put the spelling that you like in title'
        )
    if settings.language and not _LANGUAGE.fullmatch(settings.language.lower().partition("-")[0]):
        return f'the language is {settings.language!r}. Give its code of two or three letters, such as "en"'
    if isinstance(settings.rows, dict):
        splits = [SPLIT_NAMES.get(name) for name in settings.rows]
        if not splits or None in splits or len(set(splits)) < len(splits):
            return f"rows has the splits {first_few(settings.rows)}. Name each of train, val and test at most once"
    for column, headers in settings.columns.items():
        if column not in ALIASES:
            return f'[columns] has {column!r}. Write ours = "theirs", where ours is one of {", ".join(ALIASES)}'
        if isinstance(headers, list) and (column not in LIST_COLUMNS or not headers):
            return f"[columns] {column} must be one name"
    return None
