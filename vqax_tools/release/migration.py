"""Reading the manifest of a release in format version 1.

Version 1 knew four datasets and did not describe them. data/version-1-datasets.json says what it took them to be.
Like the releases that it serves, that file never changes.
"""

from pathlib import Path
from typing import Any

import msgspec

from vqax_tools.io.decoding import decode_typed

_DATASETS_FILE = Path(__file__).parents[1] / "data" / "version-1-datasets.json"


class _Parts(msgspec.Struct):
    parts: list[dict[str, Any]]


def upgrade_version_1(data: bytes, where: object) -> bytes:
    """The same manifest in version 2. The shards need no change."""
    document = decode_typed(data, dict[str, Any], where)
    parts = decode_typed(data, _Parts, where).parts
    present = [part.get("dataset") for part in parts]
    known = msgspec.json.decode(_DATASETS_FILE.read_bytes())
    document["format_version"] = 2
    document["datasets"] = [info for info in known if info["name"] in present]
    document["parts"] = [part | {"list_feature": "List"} for part in parts]
    return msgspec.json.encode(document)
