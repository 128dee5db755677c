"""File names for ids, as in folders of masks and attention maps."""

import hashlib
import re

_UNSAFE = re.compile(r"[^\w .,+@=#-]|^[ .-]")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MAX_STEM_BYTES = 240  # file systems allow 255, ending included


def id_file_stem(row_id: str) -> str:
    """The name, without an ending, of the file for a row. It is the id itself wherever that is safe.

    Other characters are written as in a URL, so that different ids never share a name.

    >>> id_file_stem("4465359505.jpg#2r1c"), id_file_stem("../a/b")
    ('4465359505.jpg#2r1c', '%2E.%2Fa%2Fb')
    """
    stem = _UNSAFE.sub(lambda match: _escaped(match[0]), row_id)
    if _WINDOWS_DEVICES.fullmatch(stem):
        stem = _escaped(stem[0]) + stem[1:]
    if len(stem.encode()) > _MAX_STEM_BYTES:
        return f"{stem[:40]}%%{hashlib.sha256(row_id.encode()).hexdigest()[:32]}"
    return stem


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())
