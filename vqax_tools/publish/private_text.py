"""The guard against e-mail addresses, access tokens and local paths. People type and paste all sorts of things.

All patterns run in Arrow's engine, RE2, whose time is linear in the length of any text. There, `\\pL` is a letter
of any script, `\\pM` an accent and `\\pN` a digit.
"""

from array import array
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from vqax_tools.errors import VqaxError
from vqax_tools.release.columns import columns
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release


class _Kind(NamedTuple):
    name: str
    patterns: list[str]
    look_alikes: str | None = None
    """Harmless text that is taken out before the patterns are tried."""


_NAME = r"[\pL\pM\pN_.$-]+"
_PATH_START = r"""(?:^|[\s"'`“‘«(\[{<=,;:|])"""  # noqa: RUF001
_KINDS = [
    _Kind(
        "an access token",
        [
            r"\bhf_[A-Za-z0-9]{30,}",  # the Hub's
            r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS's
            r"\beyJ[\w-]{10,}\.eyJ",  # a JSON web token, as Label Studio's
            r"://[^/\s:]+:[^/\s]+@",  # a password in a URL
        ],
    ),
    _Kind(
        "an e-mail address",
        [r"[\pL\pM\pN_.+-]@[\pL\pM\pN-]+(?:\.[\pL\pM\pN-]+)*\.\pL{2,}"],
        look_alikes=r"(?i)@[\w-]+\.(?:jpe?g|png|webp|gif|bmp)\b|\bgit@",  # logo@2x.png, git@github.com
    ),
    _Kind(
        "a local path",
        [
            rf"{_PATH_START}/(?:home|Users|Volumes|root|tmp|mnt|var|data)/\S",
            rf"{_PATH_START}(?:/{_NAME}){{3}}",
            rf"{_PATH_START}~[/\\]{_NAME}",
            rf"{_PATH_START}[A-Za-z]:\\+{_NAME}",  # C:\Users
            rf"{_PATH_START}[A-Za-z]:/{_NAME}",  # C:/Users
            rf"{_PATH_START}\\\\+(?:{_NAME}|\?)\\{_NAME}",  # \\server\share
            rf"""(?:^|[\s"'(])//{_NAME}/{_NAME}""",  # //server/share
            r"file://",
        ],
        look_alikes=r"https?://\S+",
    ),
]
# Every pattern needs one of these, and hardly any sentence has one. Searching for them first saves most of the time.
_HINT = r"[@/\\]|hf_|AKIA|ASIA|eyJ"


class PrivateText(NamedTuple):
    kind: str
    """Such as "an e-mail address"."""
    text: str


def find_private_text(texts: pa.Array) -> PrivateText | None:
    """One of the texts that holds something private, if any does.

    >>> find_private_text(pa.array(["he is in/on the bus", "ask josé@example.org"]))
    PrivateText(kind='an e-mail address', text='ask josé@example.org')
    """
    suspects = texts.filter(pc.match_substring_regex(texts, _HINT))
    if len(suspects) == 0:
        return None
    for kind in _KINDS:
        searched = suspects
        if kind.look_alikes:
            searched = pc.replace_substring_regex(suspects, kind.look_alikes, " ")
        hits = suspects.filter(pc.match_substring_regex(searched, "|".join(kind.patterns)))
        if len(hits) > 0:
            return PrivateText(kind.name, hits[0].as_py())
    return None


def find_in_lines(text: str) -> PrivateText | None:
    """A line of the text that holds something private, if any does."""
    # By way of a buffer, because converting Python's strings makes pyarrow import pandas.
    content = text.encode()
    offsets = pa.py_buffer(array("q", [0, len(content)]))
    whole = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(content)])
    return find_private_text(pc.split_pattern(whole, "\n").flatten())


def refuse_private_rows(release: Release) -> None:
    """Search every column of text, also those that only one dataset has."""
    for part in release.parts():
        all_columns = columns(release.info(part.dataset), part.embedded)
        names = [column.name for column in all_columns if column.kind == "string"]
        for batch in release.batches(part, names):
            for name in names:
                _refuse_private_cells(release, part, batch, name)


def _refuse_private_cells(release: Release, part: Part, batch: pa.RecordBatch, name: str) -> None:
    is_list = pa.types.is_list(batch[name].type)
    values = batch[name].flatten() if is_list else batch[name]
    found = find_private_text(values)
    if not found:
        return
    place = values.to_pylist().index(found.text)
    row = pc.list_parent_indices(batch[name])[place].as_py() if is_list else place
    raise VqaxError(
        f"{release.path}, {part.name}, id {batch['id'][row]}: {name} holds {found.kind}, which is never published. "
        "Remove it from the source and build again."
    )


def refuse_private_document(name: str, content: bytes) -> None:
    """Search a file that is to go out. Of JSON we search the strings, since its escapes hide some things."""
    text = "\n".join(_strings(msgspec.json.decode(content))) if name.endswith(".json") else content.decode()
    found = find_in_lines(text)
    if found:
        raise VqaxError(
            f"{name} would hold {found.kind}, which is never published, in the line {found.text.strip()[:60]!r}. "
            "Remove it from README.md, or from the source that it is from."
        )


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings([*value.keys(), *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
