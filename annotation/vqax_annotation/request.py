"""request.json: the options that a campaign was made with, so that `create` can tell a repeat from a mistake."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vqax_annotation.selection import Selection
from vqax_tools.io.decoding import printable
from vqax_tools.schema import Split


class Request(NamedTuple):
    kind: str | None
    source: str | dict[str, Any] | None
    """A table's path, or the fields of a `Selection`."""
    annotators: dict[str, int]
    dataset: str | None = None
    """The name that was given to a table's dataset."""

    def encode(self) -> bytes:
        return msgspec.json.encode(self, order="sorted")

    def options(self) -> dict[str, Any]:
        """Every option by name. One that was added after the request was stored has its default."""
        if isinstance(self.source, dict):
            defaults = _as_stored(vars(Selection("")))
            source_options = defaults | self.source
        else:
            source_options = {"items": self.source, "dataset": self.dataset}
        return {"kind": self.kind, **source_options, "annotators": self.annotators}


def make_request(
    kind: str | None, source: Selection | Path | None, annotators: Mapping[Split, int], dataset: str | None
) -> Request:
    """The arguments of `create`, in the form in which they are read back from the file."""
    source_fields = vars(source) if isinstance(source, Selection) else source
    return Request(kind, _as_stored(source_fields), _as_stored(annotators), _as_stored(dataset))


def _as_stored(value: object) -> Any:
    """Only what JSON has.

    >>> _as_stored({"skip": (Path("a"), "b"), "seed": 1})
    {'skip': ['a', 'b'], 'seed': 1}
    """
    if isinstance(value, str | os.PathLike):
        return printable(os.fspath(value))
    if isinstance(value, Mapping):
        return {key: _as_stored(entry) for key, entry in value.items()}
    if isinstance(value, Sequence):
        return [_as_stored(entry) for entry in value]
    return value
