"""Printing results. Text from data is printed as text: no markup and no control codes."""

import re
import sys
from collections.abc import Iterable

import msgspec

from vqax_tools.errors import first_few
from vqax_tools.release.manifest import Finding

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _plain(text: str) -> str:
    return _CONTROL_CODES.sub("\ufffd", text)


def report(result: object, as_json: bool, *lines: str) -> None:
    print(msgspec.json.encode(result).decode() if as_json else _plain("\n".join(lines)))


def report_failure(message: str, *, as_json: bool) -> None:
    print(f"Error: {_plain(message)}", file=sys.stderr)
    if as_json:
        report({"error": _plain(message)}, as_json)


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    return [
        f"{finding.severity}: {finding.message}{f' ({first_few(finding.ids, 3)})' if finding.ids else ''}"
        for finding in findings
    ]


def note_lines(notes: Iterable[str]) -> list[str]:
    return [f"note: {note}" for note in notes]
