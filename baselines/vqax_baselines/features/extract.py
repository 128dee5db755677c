"""Running the backbone over the photos that are not yet in the cache, and handing out their features."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vqax_baselines.features.backbone import Backbone, Pixels
from vqax_baselines.features.cache import FeatureCache
from vqax_baselines.features.photos import Photo, Photos
from vqax_baselines.hardware import Hardware
from vqax_tools.errors import VqaxError
from vqax_tools.io.files import cache_folder
from vqax_tools.io.parallel import batched, thread_map
from vqax_tools.io.progress import track
from vqax_tools.schema import Row

_PIXELS_PER_BATCH = {"cpu": 2**19, "cuda": 2**24}
_PIXELS_PER_BATCH_ELSEWHERE = 2**21
_SHARE_OF_FREE_GPU_MEMORY = 0.6
_IMAGES_PER_COPY = 512


class Features:
    """The cells of some images, which are numbered from 0. On a GPU with room for them, they live there.

    Args:
        values: (images, cells, channels). It may hold other images too.
        places: For each of these images, by SHA-256, its place in `values`.
    """

    def __init__(self, values: NDArray[np.float16], places: Mapping[str, int], hardware: Hardware) -> None:
        self.channels: int = values.shape[2]
        self._number_of_digest = {digest: number for number, digest in enumerate(places)}
        self._values = values
        self._places = np.array(list(places.values()))
        self._hardware = hardware
        self._on_gpu = self._copy_to_gpu() if self._fits_on_gpu() else None

    def number_of(self, row: Row) -> int:
        return self._number_of_digest[_digest(row)]

    def __getitem__(self, numbers: Tensor) -> Tensor:
        """(len(numbers), cells, channels), on the device and in its precision."""
        device = self._hardware.device
        if self._on_gpu is not None:
            cells = self._on_gpu[numbers.to(device, non_blocking=True)]
        else:
            places = self._places[numbers.numpy()]
            cells = torch.from_numpy(self._values[places]).to(device)
        return cells.to(self._hardware.dtype)

    def _fits_on_gpu(self) -> bool:
        if self._hardware.device.type != "cuda":
            return False
        free_bytes, _ = torch.cuda.mem_get_info()
        return len(self._places) * self._values[0].nbytes < _SHARE_OF_FREE_GPU_MEMORY * free_bytes

    def _copy_to_gpu(self) -> Tensor:
        shape = (len(self._places), *self._values.shape[1:])
        on_gpu = torch.empty(shape, dtype=torch.float16, device=self._hardware.device)
        for start in range(0, len(on_gpu), _IMAGES_PER_COPY):  # in pieces, which the host has memory for
            piece = slice(start, start + _IMAGES_PER_COPY)
            on_gpu[piece] = torch.from_numpy(self._values[self._places[piece]])
        return on_gpu


def extract(rows: Sequence[Row], photos: Photos, backbone: Backbone) -> Features:
    """The features of `rows`, which must have their digests: see `Photos.with_digests`."""
    hardware = backbone.hardware
    one_row_per_image = list({_digest(row): row for row in rows}.values())
    if not photos.worth_caching:
        values = np.concatenate([cells for _, cells in _run_backbone(one_row_per_image, photos, backbone)])
        places = {_digest(row): place for place, row in enumerate(one_row_per_image)}
        return Features(values, places, hardware)

    cache = FeatureCache(cache_folder("features", f"{backbone.digest[:16]}-{backbone.size}"))
    if hardware.processes > 1:
        # Each process does its share first. Then all catch up, in case their machines do not share a cache.
        _fill(cache, one_row_per_image[hardware.rank :: hardware.processes], photos, backbone)
        hardware.barrier()
    _fill(cache, one_row_per_image, photos, backbone)
    hardware.barrier()

    cached = cache.places()
    places = {_digest(row): cached[_digest(row)] for row in one_row_per_image}
    return Features(cache.values(), places, hardware)


def _fill(cache: FeatureCache, rows: Sequence[Row], photos: Photos, backbone: Backbone) -> None:
    cached = cache.places()
    lacking = [row for row in rows if _digest(row) not in cached]
    for digests, cells in _run_backbone(lacking, photos, backbone):
        cache.append(digests, cells)


def _run_backbone(
    rows: Sequence[Row], photos: Photos, backbone: Backbone
) -> Iterator[tuple[Sequence[str], NDArray[np.float16]]]:
    """The digests and the cells of the rows' photos, a batch at a time. Threads decode the next ones meanwhile."""

    def decode(photo: Photo) -> Pixels:
        try:
            return backbone.pixels(photo.content)
        except VqaxError as error:
            raise VqaxError(f"{photo.label} {error}. Replace it.") from None

    pixels_per_batch = _PIXELS_PER_BATCH.get(backbone.hardware.device.type, _PIXELS_PER_BATCH_ELSEWHERE)
    batch_size = max(1, pixels_per_batch // backbone.size**2)
    decoded = thread_map(decode, photos.read(rows), batch=8)
    images = zip(map(_digest, rows), track(decoded, "Extracting features", len(rows)), strict=True)
    for batch in batched(images, batch_size):
        digests, pixels = zip(*batch, strict=True)
        yield digests, backbone.cells(pixels).numpy()


def _digest(row: Row) -> str:
    assert row.image_sha256, "the row has not been through `Photos.with_digests`"
    return row.image_sha256
