"""Reading attention maps and human masks onto a grid."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io.arrays import read_array
from vqax_tools.io.masks import Floats, decode_mask, to_grid
from vqax_tools.io.parallel import thread_map
from vqax_tools.release.read import Release

HumanMaps = dict[str, Floats]
"""By id, a stack of the maps of those annotators who marked anything."""

MAX_MAP_VALUES = 25_000_000
_MAX_MAP_BYTES = 8 * MAX_MAP_VALUES + (1 << 16)  # doubles and a header


class MapFiles:
    """A folder of `<id>.npy` or `<id>.png`, or an `.npz` with one array per id."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.loaders: dict[str, Callable[[], IO[bytes]]] = {}
        if path.is_dir():
            folder = path / "att_maps" if (path / "att_maps").is_dir() else path
            for file in folder.iterdir():
                if file.suffix.lower() in (".npy", ".png") and not file.name.startswith("."):
                    if file.stem in self.loaders:
                        raise VqaxError(f"{folder} has two maps for id {file.stem}. Keep one.")
                    self.loaders[file.stem] = partial(io.FileIO, file)
        elif zipfile.is_zipfile(path):
            archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
            self.loaders = {Path(name).stem: partial(archive.open, name) for name in archive.namelist()}
        if not self.loaders:
            raise VqaxError(f"{path} holds no maps. Give a folder of <id>.npy or <id>.png, or an .npz keyed by id.")

    def read(self, map_id: str) -> Floats:
        try:
            values = self._decode(map_id)
            values = values.reshape(values.shape[-2:]) if set(values.shape[:-2]) == {1} else values
            if values.ndim != 2 or not values.size:
                raise VqaxError(f"has shape {values.shape}, not (rows, columns)")
            if not (values.min() >= 0 and 0 < values.max() < np.inf):
                raise VqaxError("is empty or has negative or infinite values; apply the softmax before saving")
        except VqaxError as error:
            raise VqaxError(f"{self.path}, id {map_id}: the map {error}. Save it again.") from None
        return values.astype(np.float64)

    def _decode(self, map_id: str) -> NDArray[Any]:
        try:
            with self.loaders[map_id]() as stream:
                data = stream.read(_MAX_MAP_BYTES + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise VqaxError(f"is damaged: {error}") from None
        if len(data) <= _MAX_MAP_BYTES:
            values = decode_mask(data) if data.startswith(b"\x89PNG") else read_array(data)
            if values.size <= MAX_MAP_VALUES:
                return values
        raise VqaxError(f"has more than the limit of {MAX_MAP_VALUES:,} values")

    def on_grid(self, ids: Sequence[str], grid: int) -> Floats:
        return np.stack([to_grid(self.read(map_id), grid) for map_id in ids])

    def covered(self, ids: Sequence[str], *, partial_ok: bool) -> list[str]:
        """Those of `ids` that have a map, which must be all of them unless `partial_ok`."""
        missing = [map_id for map_id in ids if map_id not in self.loaders]
        if missing and (not partial_ok or len(missing) == len(ids)):
            remedy = ", or add --partial to score the rest" * (len(missing) < len(ids))
            raise VqaxError(
                f"{self.path} lacks maps for {len(missing):,} of {len(ids):,} ids ({first_few(missing)}); its own are "
                f"like {first_few(self.loaders, 2)}. Check the split{remedy}."
            )
        return [map_id for map_id in ids if map_id in self.loaders]


def release_masks(release: Release, dataset: str, split: str, grid: int) -> HumanMaps:
    rows = release.rows(dataset, split, ["masks"], pointing=True)
    return _on_grid(((row.id, row.masks) for row in rows), grid)


def vqa_hat_maps(folder: Path, grid: int) -> HumanMaps:
    """VQA-HAT's `<id>_<annotator>.png`. Its ids are VQA v1's, so they are never joined to a release."""
    files = defaultdict(list)
    for file in sorted(folder.rglob("*.png")):
        if match := re.fullmatch(r"(\d+)_\d", file.stem):
            files[match[1]].append(file)
    if not files:
        raise VqaxError(f"{folder} holds no VQA-HAT maps, which are named like 12345_1.png.")
    return _on_grid(((key, [file.read_bytes() for file in paths]) for key, paths in files.items()), grid)


def _on_grid(masks: Iterable[tuple[str, list[bytes]]], grid: int) -> HumanMaps:
    def resample(entry: tuple[str, list[bytes]]) -> tuple[str, list[Floats]]:
        try:
            return entry[0], [cells for png in entry[1] if (cells := to_grid(decode_mask(png), grid)).any()]
        except VqaxError as error:
            raise VqaxError(f"A mask of id {entry[0]} {error}. Replace it.") from None

    return {key: np.stack(maps) for key, maps in thread_map(resample, masks, batch=16) if maps}
