"""Text and JSON, from bytes and to bytes, with errors that name the file."""

import codecs
import json
from collections import Counter
from typing import Any, TypeVar

import msgspec

from vqax_tools.errors import VqaxError, first_few, require_known_version

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format_version: int


def decode_text(data: bytes, name: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise VqaxError(f"{name}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from None


def decode_typed(data: bytes, shape: type[T], name: object) -> T:
    """Decode only the fields of `shape`: the fast way through large machine-written JSON."""
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise VqaxError(f"{name} does not have the expected shape: {error}. Supply an intact copy.") from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise VqaxError(f"{name} is cut off or is not valid JSON: {error}. Supply an intact copy.") from None


def decode_stored(data: bytes, shape: type[T], newest: int, name: object) -> T:
    """One of our stored formats. The version is read first, since a newer one may have another shape."""
    require_known_version(decode_typed(data, _Versioned, name).format_version, newest, name)
    return decode_typed(data, shape, name)


def parse_json(text: str, name: object) -> Any:
    """Parse JSON, refusing the repeated keys that parsers otherwise drop in silence."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
            raise VqaxError(f"{name} has {len(repeated):,} repeated keys: {first_few(repeated)}. Keep one of each.")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=unique)
    except RecursionError:
        raise VqaxError(f"{name} is nested too deeply. The limit is some hundreds of levels.") from None
    except ValueError as error:
        raise VqaxError(f"{name} is cut off or is not valid JSON: {error}. Supply an intact copy.") from None


def readable_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"
