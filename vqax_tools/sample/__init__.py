"""A generated corpus in the upstream formats, for trying, testing and timing the toolkit without a network."""

from collections.abc import Sequence
from pathlib import Path

from vqax_tools.files import PathLike
from vqax_tools.sample.rows import activity_rows, question_rows
from vqax_tools.schema import EXPLAINED, SPLITS, Dataset, Split
from vqax_tools.sources.authors_layout import AuthorsLayout

SCENES = {"vqa-x": {"train": 400, "val": 30, "test": 50}, "act-x": {"train": 240, "val": 40, "test": 80}}


def write_sample(
    folder: PathLike,
    *,
    scale: float = 1.0,
    seed: int = 0,
    datasets: Sequence[Dataset] = EXPLAINED,
    splits: Sequence[Split] = SPLITS,
    photos: bool = True,
) -> None:
    """Write `scale` times the sample below `folder`, ready for `build(sources=[folder])`.

    A split is the same whichever others are drawn with it. Without `photos` there are no images and no masks.
    """
    layout = AuthorsLayout(Path(folder), generated=True)
    for dataset in datasets:
        draw = question_rows if dataset == "vqa-x" else activity_rows
        # Val and test share their upstream files, which therefore hold both.
        for split in SPLITS:
            if split in splits or (split != "train" and set(splits) != {"train"}):
                layout.add(dataset, split, draw(split, max(2, round(SCENES[dataset][split] * scale)), seed, photos))
    layout.finish()
