"""Photos, masks and attention maps as images that are small enough to embed by the thousand."""

import io

import numpy as np
from PIL import Image

from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.images import decode_image
from vqax_tools.io.masks import Floats, Grey, to_grid

# In pixels. The page stretches masks and maps over their photo.
_PHOTO_SIDE = 320
_MASK_SIDE = 96
_MAP_SIDE = 32
_JPEG_QUALITY = 65


def photo_jpeg(file: SourceFile) -> bytes:
    data = file.read()
    try:
        photo = decode_image(data, at_least=_PHOTO_SIDE // 2)
    except VqaxError as error:
        raise VqaxError(f"{file.label} {error}. Run `vqax-tools check`.") from None
    photo.thumbnail((_PHOTO_SIDE, _PHOTO_SIDE))
    return _encode(photo, "JPEG", quality=_JPEG_QUALITY)


def mask_png(mask: Grey) -> bytes:
    small = Image.fromarray(mask).resize((_MASK_SIDE, _MASK_SIDE), Image.Resampling.BOX)
    return _encode(small, "PNG")


def attention_png(attention: Floats) -> bytes:
    """The strongest cell is white. The square root lets weak attention show too."""
    cells = to_grid(attention, min(_MAP_SIDE, max(attention.shape)))
    brightness = 255 * np.sqrt(cells / cells.max())
    return _encode(Image.fromarray(brightness.astype(np.uint8)), "PNG")


def _encode(image: Image.Image, file_format: str, **options: int) -> bytes:
    stream = io.BytesIO()
    image.save(stream, file_format, **options)
    return stream.getvalue()
