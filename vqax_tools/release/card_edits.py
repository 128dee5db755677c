"""Carrying a person's edits of README.md over to the next card.

This is a three-way merge by lines. The card that we generated last is the base. What the person added to it is
put in the same place of the new card, and what they removed stays away for as long as we do not change it.
"""

import hashlib
import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import decode_text
from vqax_tools.release.manifest import CARD, FileEntry
from vqax_tools.release.read import Release

_LOADING_KEYS = ("configs", "dataset_info")
_HEADER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)", re.DOTALL)


class CardEdits(NamedTuple):
    where: str
    """The edited file, for messages."""
    generated: str
    edited: str


def card_edits(release: Release) -> CardEdits | None:
    """How the release's README.md differs from the card that was generated, if it does."""
    content = release.card()
    if content is None:
        return None
    where = str(release.path / CARD)
    edited = decode_text(content, where)
    generated = release.manifest.generated_card
    if generated is None:
        generated = _generated_part(edited, release.manifest.files.get(CARD), where)
    return CardEdits(where, generated, edited) if edited != generated else None


def with_edits(card: str, edits: CardEdits) -> str:
    r"""The newly generated `card`, with the edits that a person made to an earlier one.

    >>> edits = CardEdits("README.md", "# Title\n1 row\n", "# Title\nOur note.\n1 row\n")
    >>> with_edits("# Title\n2 rows\n", edits)
    '# Title\nOur note.\n2 rows\n'
    """
    old_header, old_body = _split(edits.generated)
    edited_header, edited_body = _split(edits.edited)
    header, body = _split(card)
    merged = "".join(line + "\n" for line in _merge(old_body, edited_body, body))
    if header:
        merged_header = _merge(old_header, edited_header, header) if edited_header else header
        merged = "\n".join(["---", *merged_header, "---", merged])
    if not loads_the_same(card, merged):
        raise VqaxError(
            f"{edits.where} has edits to its YAML that would change what `load_dataset` reads, or are not valid. "
            f"Undo those, above all under {' and '.join(_LOADING_KEYS)}. All other edits are kept."
        )
    return merged


def loads_the_same(card: str, other: str) -> bool:
    """Whether `load_dataset` finds the same rows and columns through both cards."""
    return _loading_settings(card) == _loading_settings(other)


def _loading_settings(card: str) -> list[Any] | None:
    header, _ = _split(card)
    try:
        settings = yaml.safe_load("\n".join(header))
    except (yaml.YAMLError, RecursionError):
        return None
    return [settings.get(key) for key in _LOADING_KEYS] if isinstance(settings, dict) else None


def _split(card: str) -> tuple[list[str], list[str]]:
    """The lines of the YAML header, and those of the prose."""
    card = card.replace("\r\n", "\n")
    header = _HEADER.match(card)
    if not header:
        return [], card.splitlines()
    return header[1].splitlines(), card[header.end() :].splitlines()


def _merge(base: list[str], edited: list[str], new: list[str]) -> list[str]:
    # What the person did, by the numbers of the base's lines.
    added_before: dict[int, list[str]] = {}
    removed: set[int] = set()
    for action, start, end, edited_start, edited_end in _changes(base, edited):
        if action != "equal":
            removed.update(range(start, end))
            added_before[start] = edited[edited_start:edited_end]

    # What we did, with the person's changes put in along the way.
    merged = []
    for action, start, end, new_start, new_end in _changes(base, new):
        if action == "equal":
            for number in range(start, end):
                merged += added_before.pop(number, [])
                if number not in removed:
                    merged.append(base[number])
        else:
            ours = new[new_start:new_end]
            theirs = added_before.pop(start, [])
            if not _contains(ours, theirs):  # both may have added the same text
                merged += theirs
            merged += ours
            for number in range(start + 1, end):
                merged += added_before.pop(number, [])
    return merged + added_before.pop(len(base), [])


def _changes(old: list[str], new: list[str]) -> list[tuple[Any, int, int, int, int]]:
    """Stretches that are "equal" or not, each with its start and end in both lists."""
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()


def _contains(lines: list[str], stretch: list[str]) -> bool:
    return any(lines[start : start + len(stretch)] == stretch for start in range(len(lines) + 1))


def _generated_part(edited: str, entry: FileEntry | None, where: str) -> str:
    """Format version 1 kept only the card's size and digest. They still tell text that was added in one place."""
    content = edited.replace("\r\n", "\n").encode()
    if entry and len(content) >= entry.size:
        added = len(content) - entry.size
        for start in range(entry.size + 1):
            rest = content[:start] + content[start + added :]
            if hashlib.sha256(rest).hexdigest() == entry.sha256:
                return rest.decode()
    raise VqaxError(
        f"{where} was edited, and its release is too old to tell your text from the generated one. Move the file out "
        "of the release, rebuild it, and put your text into the new card. From then on it is kept."
    )
