"""Opening photos safely. Sizes and pixels are always those after EXIF rotation, as `load_dataset` returns them."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from vqax_tools.errors import VqaxError

MAX_PIXELS = 80_000_000
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif")
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF")
_COCO_STEM = re.compile(r"coco_[a-z]+\d{4}_(\d{12})")

# MAX_PIXELS is lower than Pillow's own limit, and refuses rather than warns.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def image_key(file_name: str) -> str:
    """What identifies a photo across folders, letter case and COCO's 2014 and 2017 names."""
    stem = file_name.replace("\\", "/").rpartition("/")[2].lower()
    if stem.endswith(IMAGE_SUFFIXES):
        stem = stem.rpartition(".")[0]
    return match[1] if (match := _COCO_STEM.fullmatch(stem)) else stem


def coco_file_name(image_id: int, subset: str) -> str:
    return f"COCO_{subset}_{image_id:012d}.jpg"


def file_stem(file_name: str) -> str:
    return PurePosixPath(file_name).stem if file_name.lower().endswith(IMAGE_SUFFIXES) else file_name


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Open an image lazily; any failure inside the block becomes a `VqaxError` with its cause."""
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image
    except Image.DecompressionBombError:
        raise VqaxError(f"has more than the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise VqaxError("is not a readable image") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise VqaxError(f"is cut off or damaged: {error}") from None


def probe_image(data: bytes) -> tuple[int, int]:
    """Width and height of a whole image file. It is decoded only when its end marker is in doubt."""
    with open_image(data) as image:
        ends_well = data.endswith(b"\xff\xd9" if image.format == "JPEG" else b"IEND\xaeB`\x82")
        if not ends_well:
            image.load()
        turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if turned else image.size


def decode_image(data: bytes, at_least: int | None = None) -> Image.Image:
    """Upright RGB pixels. With `at_least`, a JPEG may be decoded at a smaller scale that keeps both sides that long."""
    with open_image(data) as image:
        if at_least:
            image.draft("RGB", (at_least, at_least))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return image if image.mode == "RGB" else image.convert("RGB")
