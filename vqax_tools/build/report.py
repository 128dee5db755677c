"""What `build` tells its caller."""

from collections import defaultdict

import msgspec

from vqax_tools.errors import VqaxError, counted
from vqax_tools.release.manifest import Finding, Part, Rejection

_SHOWN_PER_REMEDY = 5


class BuildReport(msgspec.Struct):
    """What `build` wrote."""

    out: str
    digest: str
    rows: int
    """Rows that this build wrote. Splits that it kept are not counted."""
    parts: list[Part]
    """The splits that it wrote."""
    findings: list[Finding]
    """About the whole release."""
    notes: list[str]
    """What was read, and what was ignored."""
    ok: bool = True
    """False if a finding is an error, such as test images in train. The release is written, to be looked into."""
    unchanged: bool = False
    """The same build was already there, so nothing was written."""


class InvalidRows(VqaxError):
    """Some rows cannot be built. `rejected` holds all of them."""

    def __init__(self, rejected: list[Rejection]) -> None:
        self.rejected = rejected
        super().__init__(
            f"{describe_rejections(rejected)}\nTo build the other rows and list these, add --skip-invalid."
        )


def describe_rejections(rejected: list[Rejection]) -> str:
    """Their count and, for each remedy, the first few."""
    by_remedy = defaultdict(list)
    for entry in rejected:
        by_remedy[entry.remedy].append(entry)
    lines = [f"{counted(len(rejected), 'row')} cannot be built, so nothing was written."]
    for remedy, entries in by_remedy.items():
        for entry in entries[:_SHOWN_PER_REMEDY]:
            lines.append(f"  {entry.source}, id {entry.id[:200]}: {entry.reason}")
        if len(entries) > _SHOWN_PER_REMEDY:
            lines.append(f"  ... and {len(entries) - _SHOWN_PER_REMEDY:,} more")
        lines.append(remedy)
    return "\n".join(lines)
