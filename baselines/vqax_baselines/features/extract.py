"""Finding each row's photo and making sure that its features are in the cache."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.cache import FeatureCache
from vqax_tools.errors import VqaxError, first_few
from vqax_tools.io.archives import SourceFile, prefetch
from vqax_tools.io.files import PathLike, cache_folder
from vqax_tools.io.masks import Grey
from vqax_tools.io.parallel import batched, thread_map
from vqax_tools.io.photo_names import image_key
from vqax_tools.io.progress import track
from vqax_tools.release.photos import PhotoIndex, open_photos
from vqax_tools.release.read import Release
from vqax_tools.schema import Row

_PIXELS_PER_BATCH = {"cpu": 1 << 19, "cuda": 1 << 24}
_RESIDENT_SHARE = 0.6


class Features:
    """The cells of some images, by SHA-256. On a GPU with room for them, they live there."""

    def __init__(self, values: NDArray[np.float16], places: dict[str, int], backbone: Backbone) -> None:
        self.backbone_digest = backbone.digest
        self.number = {digest: number for number, digest in enumerate(places)}
        self.channels: int = values.shape[2]
        self._values, self._places, self._hardware = values, np.array(list(places.values())), backbone.hardware
        self._resident = None
        device = self._hardware.device
        if device.type == "cuda" and len(places) * values[0].nbytes < _RESIDENT_SHARE * torch.cuda.mem_get_info()[0]:
            self._resident = torch.empty((len(places), *values.shape[1:]), dtype=torch.float16, device=device)
            for start in range(0, len(places), 512):
                self._resident[start : start + 512] = torch.from_numpy(values[self._places[start : start + 512]])

    def __getitem__(self, numbers: torch.Tensor) -> torch.Tensor:
        if self._resident is not None:
            cells = self._resident[numbers.to(self._hardware.device, non_blocking=True)]
        else:
            cells = torch.from_numpy(self._values[self._places[numbers.numpy()]]).to(self._hardware.device)
        return cells.to(self._hardware.dtype)


def extract(rows: Sequence[Row], release: Release, photos: Sequence[PathLike], backbone: Backbone) -> Features:
    """Features for `rows`, whose `image_sha256` is filled in if need be. A missing photo is an error, never zeros."""
    cache = FeatureCache(cache_folder("features", f"{backbone.digest[:16]}-{backbone.size}"))
    hardware = backbone.hardware
    with open_photos(release, photos) as index:
        known = cache.places()
        lacking = [row for row in rows if row.image_sha256 not in known]
        files = _photo_files(lacking, release, index) if lacking else {}
        # First each process does its share. Then all catch up, in case their machines do not share a cache.
        for rank, processes in dict.fromkeys([(hardware.rank, hardware.processes), (0, 1)]):
            known = cache.places()
            share = [
                item for item in files.items() if int(item[0][:8], 16) % processes == rank and item[0] not in known
            ]
            _fill(cache, share, backbone)
            hardware.barrier()
    known = cache.places()
    return Features(cache.values(), {(digest := row.image_sha256 or ""): known[digest] for row in rows}, backbone)


def _photo_files(rows: list[Row], release: Release, index: PhotoIndex) -> dict[str, SourceFile]:
    by_key = {image_key(row.image_file): file for row in rows if (file := index.find(row))}
    if missing := dict.fromkeys(row.image_file for row in rows if image_key(row.image_file) not in by_key):
        raise VqaxError(
            f"{release.path} links {len(missing):,} photos that were not found ({first_few(missing, 3)}). "
            "Name the folder or archive that holds them with --photos."
        )
    keys = [image_key(row.image_file) for row in rows]
    prefetch(by_key[key] for key in keys)
    unhashed = dict.fromkeys(key for key, row in zip(keys, rows, strict=True) if not row.image_sha256)
    hashed = thread_map(lambda key: hashlib.sha256(by_key[key].read()).hexdigest(), unhashed, batch=16)
    digests = dict(zip(unhashed, track(hashed, "Reading photos", len(unhashed)), strict=True))
    files = {}
    for key, row in zip(keys, rows, strict=True):
        row.image_sha256 = row.image_sha256 or digests[key]
        files[row.image_sha256] = by_key[key]
    return files


def _fill(cache: FeatureCache, files: list[tuple[str, SourceFile]], backbone: Backbone) -> None:
    def load(item: tuple[str, SourceFile]) -> tuple[str, Grey]:
        digest, file = item
        if hashlib.sha256(photo := file.read()).hexdigest() != digest:
            raise VqaxError(f"{file.label} is not the photo that the release was built with. Supply that one.")
        try:
            return digest, backbone.pixels(photo)
        except VqaxError as error:
            raise VqaxError(f"{file.label} {error}. Replace it.") from None

    size = max(1, _PIXELS_PER_BATCH.get(backbone.hardware.device.type, 1 << 21) // backbone.size**2)
    for batch in batched(track(thread_map(load, files, batch=8), "Extracting features", len(files)), size):
        digests, pixels = zip(*batch, strict=True)
        cache.append(digests, backbone.cells(pixels).numpy())
