"""The layout of Park et al., which builds back into the same rows."""

from collections.abc import Iterable
from pathlib import Path

from vqax_tools.datasets.formats.original_layout import OriginalLayout
from vqax_tools.export.splits import ExportedSplit


def write_original(folder: Path, splits: Iterable[ExportedSplit]) -> None:
    # A release lists its pools last. Here they go first, so that the fuller rows of the explained datasets win.
    pools_first = list(splits)[::-1]
    layout = OriginalLayout(folder, generated=pools_first[0].is_generated)
    for info, split, rows, _ in pools_first:
        if info.original_layout == "questions":
            layout.add_questions(info.name, split, rows)
        elif info.original_layout == "activities":
            layout.add_activities(info.name, split, rows)
    layout.finish()
