"""Text and JSON, from bytes and to bytes, with errors that name the file."""

import codecs
import json
from collections import Counter
from typing import Any, TypeVar

import msgspec

from vqax_tools.errors import VqaxError, counted, first_few, require_known_version

T = TypeVar("T")

LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
LFS_POINTER_PROBLEM = "is a Git LFS pointer, not the file itself. Run `git lfs pull` where it was cloned"


class _Versioned(msgspec.Struct):
    format_version: int


def refuse_lfs_pointer(data: bytes, name: object) -> None:
    """A clone made without Git LFS has a few lines of text in place of each large file."""
    if data.startswith(LFS_POINTER_START):
        raise VqaxError(f"{name} {LFS_POINTER_PROBLEM}.")


def has_lone_surrogate(text: str) -> bool:
    r"""JSON can spell half of a character, as "\ud83d". Such text cannot be saved as UTF-8."""
    return not text.isascii() and printable(text) != text


def printable(text: str) -> str:
    """Text that can be saved and shown: lone surrogates, as in file names that are not UTF-8, are spelt out."""
    return text.encode(errors="backslashreplace").decode()


def decode_text(data: bytes, name: object) -> str:
    """UTF-8, with or without a byte-order mark."""
    refuse_lfs_pointer(data, name)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise VqaxError(f"{name}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from None


def decode_typed(data: bytes, shape: type[T], name: object) -> T:
    """Decode only the fields of `shape`: the fast way through large machine-written JSON."""
    refuse_lfs_pointer(data, name)
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise VqaxError(f"{name} does not have the expected shape: {error}. Supply an intact copy.") from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise _not_json(name, error) from None


def stored_version(data: bytes, newest: int, name: object) -> int:
    """The format version of one of our stored files. One above `newest` is refused."""
    version = decode_typed(data, _Versioned, name).format_version
    require_known_version(version, newest, name)
    return version


def decode_stored(data: bytes, shape: type[T], newest: int, name: object) -> T:
    """One of our stored formats. The version is read first, since a newer one may have another shape."""
    stored_version(data, newest, name)
    return decode_typed(data, shape, name)


def parse_json(text: str, name: object) -> Any:
    """Parse JSON, refusing the repeated keys that parsers otherwise drop in silence."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            repeated = [key for key, count in counts.items() if count > 1]
            how_many = counted(len(repeated), "repeated key")
            raise VqaxError(f"{name} has {how_many}: {first_few(repeated)}. Keep one of each.")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except RecursionError:
        raise VqaxError(f"{name} is nested too deeply. The limit is some hundreds of levels.") from None
    except ValueError as error:
        raise _not_json(name, error) from None


def readable_json(value: object) -> bytes:
    """Indented JSON, for files that people may open."""
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def _not_json(name: object, error: Exception) -> VqaxError:
    return VqaxError(f"{name} is cut off or is not valid JSON: {error}. Supply an intact copy.")
