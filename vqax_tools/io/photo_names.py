"""The names of photo files."""

import re
from pathlib import PurePosixPath

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif")
_COCO_2014_STEM = re.compile(r"coco_[a-z]+\d{4}_(\d{12})")


def image_key(file_name: str) -> str:
    """What identifies a photo across folders, letter case and COCO's 2014 and 2017 names.

    >>> image_key("val2014/COCO_val2014_000000000042.jpg"), image_key("000000000042.JPG")
    ('000000000042', '000000000042')
    """
    stem = file_name.replace("\\", "/").rpartition("/")[2].lower()
    if stem.endswith(IMAGE_SUFFIXES):
        stem = stem.rpartition(".")[0]
    coco_match = _COCO_2014_STEM.fullmatch(stem)
    return coco_match[1] if coco_match else stem


def coco_file_name(image_id: int, subset: str) -> str:
    """The name of a COCO photo in the 2014 edition, whose subsets are "train2014" and "val2014"."""
    return f"COCO_{subset}_{image_id:012d}.jpg"


def file_stem(file_name: str) -> str:
    """The name without its ending, if that is an image's."""
    if file_name.lower().endswith(IMAGE_SUFFIXES):
        return PurePosixPath(file_name).stem
    return file_name


def anonymous_image_id(sha256: str) -> str:
    """An id and file stem that says nothing about a photo. Under it, the photo is found by content, not by name."""
    return f"photo-{sha256[:16]}"


def distinct_image_id(stem: str, sha256: str) -> str:
    """An id and file stem for a photo whose name another has too. It is also found by content."""
    return f"{stem}-{sha256[:8]}"


def is_named_by_content(key: str, sha256: str) -> bool:
    """Whether an `image_key` is of one of the two forms above."""
    return key == anonymous_image_id(sha256) or key.endswith(distinct_image_id("", sha256))
