"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from vqax_tools.files import replacing_file

# Formulas, also behind white space, and digits that would lose leading zeros or precision.
_WOULD_BE_INTERPRETED = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n']|0\d+$|\d{16,}$")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run or change gets a leading apostrophe. The BOM is for Excel."""
    with replacing_file(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        for row in rows:
            writer.writerow([f"'{c}" if isinstance(c, str) and _WOULD_BE_INTERPRETED.match(c) else c for c in row])
