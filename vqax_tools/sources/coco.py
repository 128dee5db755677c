"""COCO's caption and instance files: sizes, licences, addresses and captions."""

from collections import defaultdict
from collections.abc import Collection

import msgspec

from vqax_tools.documents import decode_typed
from vqax_tools.images import image_key
from vqax_tools.schema import Row
from vqax_tools.sources.discover import Sources


class _License(msgspec.Struct):
    id: int
    name: str


class _Image(msgspec.Struct, gc=False):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None
    license: int | None = None
    coco_url: str | None = None


class _Caption(msgspec.Struct, gc=False):
    image_id: int | str
    caption: str


class _Instances(msgspec.Struct):
    images: list[_Image]
    licenses: list[_License] = []


class _Captions(_Instances):
    annotations: list[_Caption] = []


def add_coco(sources: Sources, rows: Collection[Row], subset: str) -> list[str]:
    """Complete `rows` from the first file that knows each photo, and return the roles that had something to add."""
    waiting: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        waiting[image_key(row.image_file)].append(row)
    used = []
    # Captions come first, and the likeliest file among them, so that the 300 MB instance files are rarely opened.
    for role in sorted(sources.roles("coco/"), key=lambda role: ("/instances/" in role, f"/{subset}2014" not in role)):
        if not waiting:
            break
        data, label = sources.read(role)
        document = decode_typed(data, _Instances if "/instances/" in role else _Captions, label)
        licenses: dict[int | None, str] = {entry.id: entry.name for entry in document.licenses}
        captions = defaultdict(list)
        for annotation in document.annotations if isinstance(document, _Captions) else ():
            captions[annotation.image_id].append(annotation.caption)
        before = len(waiting)
        for image in document.images:
            for row in waiting.pop(image_key(image.file_name), ()):
                if isinstance(image.id, str):  # not COCO's, so its name cannot be told from its id
                    row.image_file = image.file_name
                row.width, row.height = row.width or image.width, row.height or image.height
                row.image_license = licenses.get(image.license, row.image_license)
                row.image_url = image.coco_url or row.image_url
                row.descriptions = captions[image.id] or row.descriptions
        if len(waiting) < before:
            used.append(role)
    return used
