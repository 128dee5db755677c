"""Printing results. Text from data is printed as text: no markup and no control codes."""

import json
import re
import sys
from collections.abc import Iterable

import msgspec

from vqax_tools.errors import first_few
from vqax_tools.release.manifest import Finding

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def report(result: object, as_json: bool, *lines: str) -> None:
    """Print the result as JSON, or else the lines that put it in words."""
    print(_as_json(result) if as_json else _plain("\n".join(lines)))


def report_failure(message: str, *, as_json: bool) -> None:
    print(f"Error: {_plain(message)}", file=sys.stderr)
    if as_json:
        print(_as_json({"error": _plain(message)}))


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    lines = []
    for finding in findings:
        examples = f" ({first_few(finding.ids, 3)})" if finding.ids else ""
        lines.append(f"{finding.severity}: {finding.message}{examples}")
    return lines


def note_lines(notes: Iterable[str]) -> list[str]:
    return [f"note: {note}" for note in notes]


def _plain(text: str) -> str:
    return _CONTROL_CODES.sub("\ufffd", text)


def _as_json(result: object) -> str:
    try:
        return msgspec.json.encode(result).decode()
    except UnicodeEncodeError:  # a path that is not UTF-8, which only escapes can spell
        return json.dumps(msgspec.to_builtins(result))
