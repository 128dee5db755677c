"""Opening photos safely. Sizes and pixels are always those after EXIF rotation, as `load_dataset` returns them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from vqax_tools.errors import VqaxError
from vqax_tools.io.decoding import LFS_POINTER_PROBLEM, LFS_POINTER_START

MAX_PIXELS = 80_000_000
"""Lower than the size at which Pillow warns, so whatever it warns of is refused."""
MAX_PHOTO_BYTES = 256 << 20
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF")
_JPEG_END = b"\xff\xd9"
_PNG_END = b"IEND\xaeB`\x82"
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that exchange width and height


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Open an image lazily. Any failure inside the block becomes a `VqaxError` that continues "the photo ..."."""
    if data.startswith(LFS_POINTER_START):
        raise VqaxError(LFS_POINTER_PROBLEM)
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):  # a caller may turn warnings into errors
        raise VqaxError(f"has more than the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise VqaxError("is not a readable image") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise VqaxError(f"is cut off or damaged: {error}") from None


def probe_image(data: bytes) -> tuple[int, int]:
    """Width and height of a whole image file. It is decoded only when its end marker is in doubt."""
    with open_image(data) as image:
        end_marker = _JPEG_END if image.format == "JPEG" else _PNG_END
        if not data.endswith(end_marker):
            image.load()
        may_be_turned = "exif" in image.info or "xmp" in image.info  # decoding honours either
        if may_be_turned and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
            return image.height, image.width
        return image.size


def decode_image(data: bytes, at_least: int | None = None) -> Image.Image:
    """Upright RGB pixels. With `at_least`, a JPEG may be decoded at a smaller scale that keeps both sides that long."""
    with open_image(data) as image:
        if at_least:
            image.draft("RGB", (at_least, at_least))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        image.info.pop("comment", None)  # Pillow would copy it into any thumbnail
        return image if image.mode == "RGB" else image.convert("RGB")
