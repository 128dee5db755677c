"""Writing the sample's rows as source files."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vqax_tools.datasets.formats.original_layout import OriginalLayout
from vqax_tools.errors import require_choice
from vqax_tools.io.files import PathLike
from vqax_tools.sample.rows import activity_rows, question_rows
from vqax_tools.schema import SPLITS, Row, Split


class _Imitation(NamedTuple):
    """How the sample imitates one dataset."""

    scenes: dict[Split, int]
    draw_rows: Callable[[Split, int, int, bool], Iterable[Row]]
    add_to_layout: Callable[[OriginalLayout, str, Split, Iterable[Row]], None]


IMITATIONS = {
    "vqa-x": _Imitation({"train": 400, "val": 30, "test": 50}, question_rows, OriginalLayout.add_questions),
    "act-x": _Imitation({"train": 240, "val": 40, "test": 80}, activity_rows, OriginalLayout.add_activities),
}
SAMPLE_DATASETS = tuple(IMITATIONS)


def write_sample(
    folder: PathLike,
    *,
    scale: float = 1.0,
    seed: int = 0,
    datasets: Sequence[str] = SAMPLE_DATASETS,
    splits: Sequence[Split] = SPLITS,
    photos: bool = True,
) -> None:
    """Write the sample's source files, ready for `build(sources=[folder])`.

    Args:
        folder: Where to write them.
        scale: A multiple of the sample's usual size.
        seed: Another seed draws other scenes.
        datasets: "vqa-x", "act-x" or both.
        splits: A split is the same whichever others are drawn with it.
        photos: If False, there are no images and no masks.

    Raises:
        VqaxError: The sample has no such dataset.
    """
    drawn_splits = set(splits)
    if drawn_splits & {"val", "test"}:  # these share their upstream files, which therefore hold both
        drawn_splits |= {"val", "test"}
    layout = OriginalLayout(Path(folder), generated=True)
    for dataset in datasets:
        require_choice("sample dataset", dataset, IMITATIONS)
        imitation = IMITATIONS[dataset]
        for split in SPLITS:
            if split in drawn_splits:
                scenes = max(2, round(imitation.scenes[split] * scale))
                imitation.add_to_layout(layout, dataset, split, imitation.draw_rows(split, scenes, seed, photos))
    layout.finish()
