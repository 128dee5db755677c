"""Finding and reading a model's attention maps."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.evaluate.map_values import MAX_MAP_VALUES, TOO_LARGE, decode_map
from vqax_tools.io.decoding import printable
from vqax_tools.io.id_files import id_file_stem
from vqax_tools.io.masks import Floats, to_grid
from vqax_tools.schema import DatasetInfo, Row

_MAX_MAP_BYTES = 8 * MAX_MAP_VALUES + (1 << 16)  # doubles and a header
_SUFFIXES = (".npy", ".png")
_PJX_FOLDER = "att_maps"  # where the authors' code puts its maps

_Opener = Callable[[], IO[bytes]]


class MapFiles:
    """A folder of `<id>.npy` or `<id>.png`, named by `id_file_stem`, or an `.npz` with an array for each id.

    Args:
        path: The folder or the `.npz`.
        image_ids: For rows whose map may be named after their image instead: that image's id.

    Raises:
        VqaxError: It holds no maps, or two under one name.
    """

    def __init__(self, path: Path, image_ids: Mapping[str, str] | None = None) -> None:
        self.path = path
        self._image_ids = image_ids or {}
        self._conversion_of_id: dict[str, str] = {}
        self._openers = _list_folder(path) if path.is_dir() else _list_archive(path)
        if not self._openers:
            raise VqaxError(f"{path} holds no maps. Give a folder of <id>.npy or <id>.png, or an .npz keyed by id.")

    @classmethod
    def for_rows(cls, path: Path, info: DatasetInfo, rows: Mapping[str, Row]) -> "MapFiles":
        """Without questions, a row is about its whole image, and the authors' code names its map after that."""
        if info.has_questions:
            return cls(path)
        return cls(path, {row.id: row.image_id for row in rows.values()})

    def covered(self, ids: Sequence[str], *, partial_ok: bool) -> list[str]:
        """Those of `ids` that have a map. That must be all of them or, if `partial_ok`, at least one."""
        found = [row_id for row_id in ids if self._name_for(row_id)]
        if len(found) == len(ids) or (found and partial_ok):
            return found
        missing = [row_id for row_id in ids if not self._name_for(row_id)]
        remedy = "Check the split, or add --partial to score the rest." if found else "Check the split."
        raise VqaxError(
            f"{self.path} lacks maps for {len(missing):,} of {counted(len(ids), 'id')} ({first_few(missing)}); "
            f"its own are like {first_few(self._openers, 2)}. {remedy}"
        )

    def notes(self, ids: Sequence[str]) -> list[str]:
        """What a user should know about how the maps of these covered ids were found and read."""
        name = printable(self.path.name)
        notes = []
        by_image = [row_id for row_id in ids if not self._name_of(row_id)]
        if by_image:
            how_many = counted(len(by_image), "map was", "maps were")
            notes.append(f"{name}: {how_many} found by the image's id, as none has the row's.")
        conversions = Counter(filter(None, map(self._conversion_of_id.get, ids)))
        for conversion, count in conversions.items():
            notes.append(f"{name}: {counted(count, 'map was', 'maps were')} read {conversion}.")
        return notes

    def read(self, row_id: str) -> Floats:
        """The map of a covered id, of shape (rows, columns)."""
        try:
            decoded = decode_map(_read_bytes(self._openers[self._name_for(row_id)]))
        except VqaxError as error:
            raise VqaxError(f"{self.path}, id {row_id}: the map {error}. Save it again.") from None
        self._conversion_of_id[row_id] = decoded.conversion
        return decoded.values

    def on_grid(self, ids: Sequence[str], grid: int) -> Floats:
        """The maps of covered ids, of shape (ids, grid, grid)."""
        return np.stack([to_grid(self.read(row_id), grid) for row_id in ids])

    def _name_for(self, row_id: str) -> str:
        """The name of the row's map, or "" if it has none."""
        return self._name_of(row_id) or self._name_of(self._image_ids.get(row_id, ""))

    def _name_of(self, any_id: str) -> str:
        """The keys of an `.npz` need no escaping, so an id may also stand as it is."""
        for name in (id_file_stem(any_id), any_id):
            if name in self._openers:
                return name
        return ""


def _list_folder(folder: Path) -> dict[str, _Opener]:
    if (folder / _PJX_FOLDER).is_dir():
        folder = folder / _PJX_FOLDER
    openers: dict[str, _Opener] = {}
    for file in folder.iterdir():
        if file.suffix.lower() not in _SUFFIXES or file.name.startswith("."):
            continue
        if file.stem in openers:
            raise VqaxError(f"{folder} has two maps for id {file.stem}. Keep one.")
        openers[file.stem] = partial(io.FileIO, file)
    return openers


def _list_archive(path: Path) -> dict[str, _Opener]:
    """An `.npz` is a zip archive with an `.npy` for each key."""
    if not zipfile.is_zipfile(path):
        return {}
    try:
        archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    except zipfile.BadZipFile as error:
        raise VqaxError(f"{path} is damaged: {error}. Save it again.") from None
    openers: dict[str, _Opener] = {}
    for member in archive.namelist():
        if member.lower().endswith(_SUFFIXES) and not member.startswith("__MACOSX/"):
            key = member.rpartition(".")[0]
            openers[key] = partial(archive.open, member)
    # A slash in a key is part of an id, unless the archive is one zipped folder.
    folders = {PurePosixPath(key).parent for key in openers}
    if len(folders) == 1:
        openers |= {PurePosixPath(key).name: opener for key, opener in openers.items()}
    return openers


def _read_bytes(open_map: _Opener) -> bytes:
    """Its errors, like those of `decode_map`, continue "the map ..."."""
    try:
        with open_map() as stream:
            data = stream.read(_MAX_MAP_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise VqaxError(f"is damaged: {error}") from None
    if len(data) > _MAX_MAP_BYTES:
        raise VqaxError(TOO_LARGE)
    return data
