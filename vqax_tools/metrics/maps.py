"""Reading people's masks onto a grid, from a release or from VQA-HAT."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from vqax_tools.errors import VqaxError
from vqax_tools.io.masks import Floats, decode_mask, to_grid
from vqax_tools.io.parallel import thread_map
from vqax_tools.release.read import Release

HumanMaps = dict[str, Floats]
"""By id, the maps of those annotators who marked anything, of shape (annotators, grid, grid)."""

_Masks = tuple[str, list[bytes]]
"""An id, and a PNG from each of its annotators."""


def release_masks(release: Release, dataset: str, split: str, grid: int) -> HumanMaps:
    rows = release.rows(dataset, split, ["masks"], pointing=True)
    return _on_grid(((row.id, row.masks) for row in rows), grid)


def vqa_hat_maps(folder: Path, grid: int) -> HumanMaps:
    """VQA-HAT's `<id>_<annotator>.png`. Its ids are VQA v1's, so they are never joined to a release."""
    files_by_id: dict[str, list[Path]] = defaultdict(list)
    for file in sorted(folder.rglob("*.png")):
        match = re.fullmatch(r"(\d+)_\d", file.stem)
        if match:
            files_by_id[match[1]].append(file)
    human = _on_grid(_read_each(files_by_id), grid)
    if not human:
        raise VqaxError(f"{folder} holds no VQA-HAT maps, which are named like 12345_1.png.")
    return human


def _read_each(files_by_id: dict[str, list[Path]]) -> Iterator[_Masks]:
    for row_id, files in files_by_id.items():
        yield row_id, [file.read_bytes() for file in files]


def _on_grid(masks: Iterable[_Masks], grid: int) -> HumanMaps:
    def resample(entry: _Masks) -> tuple[str, list[Floats]]:
        row_id, pngs = entry
        try:
            maps = [to_grid(decode_mask(png), grid) for png in pngs]
        except VqaxError as error:
            raise VqaxError(f"A mask of id {row_id} {error}. Replace it.") from None
        return row_id, [cells for cells in maps if cells.any()]

    return {row_id: np.stack(maps) for row_id, maps in thread_map(resample, masks, batch=16) if maps}
