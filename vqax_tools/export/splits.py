"""What each format's writer is given."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from vqax_tools.io.files import write_inside
from vqax_tools.schema import DatasetInfo, Row, Split


class ExportedSplit(NamedTuple):
    info: DatasetInfo
    split: Split
    rows: Iterable[Row]
    """They are read as they are asked for, and only once."""
    is_generated: bool


def saving_photos(rows: Iterable[Row], folder: Path) -> Iterator[Row]:
    """Write each row's photo into `folder`/images, and pass the row on without it."""
    for row in rows:
        if row.image:
            write_inside(folder, f"images/{row.image_file}", row.image)
        yield msgspec.structs.replace(row, image=None)
