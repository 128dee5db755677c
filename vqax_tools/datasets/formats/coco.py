"""COCO's caption and instance files, with each photo's size, licence, address and captions, and its photos."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec

from vqax_tools.datasets.definition import RemoteFile, SplitRows
from vqax_tools.datasets.source_files import LoadedFile, SourceFiles
from vqax_tools.io.decoding import decode_typed
from vqax_tools.io.photo_names import image_key
from vqax_tools.schema import Row

# Models' result files have such names too, and another shape.
FILE_ROLES = {r"(captions|instances)_(?!.*(?:result|pred))(.+)\.json": "coco/{}/{}"}
PHOTO_NAMES = r"(COCO_[a-z]+\d{4}_)?\d{12}\.jpg"
PHOTO_TERMS = "COCO photos are licensed one by one: the column image_license has those that are known."
CREDIT = (
    "Lin et al., Microsoft COCO: Common Objects in Context, ECCV 2014, "
    "for the Flickr photographers' photos and any captions."
)

# The bucket behind images.cocodataset.org, which under its own name has no valid certificate.
HOST = "https://s3.amazonaws.com/images.cocodataset.org/"
ANNOTATIONS_2014 = RemoteFile(
    HOST,
    "annotations/annotations_trainval2014.zip",
    "031296bbc80c45a1d1f76bf9a90ead27e94e99ec629208449507a4917a3bf009",
)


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


class _PhotoFacts(NamedTuple):
    image: _Image
    license: str | None
    captions: list[str]


def photo_download(row: Row) -> RemoteFile | None:
    """Where a photo with a name of the 2014 edition is served."""
    match = re.fullmatch(r"COCO_((?:train|val)2014)_\d{12}\.jpg", row.image_file)
    return RemoteFile(HOST, f"{match[1]}/{row.image_file}") if match else None


def with_photo_facts(files: SourceFiles, rows: Mapping[str, Row], likeliest_subset: str) -> SplitRows:
    """Complete each row from the first file that knows its photo."""

    def order(role: str) -> tuple[bool, bool]:
        # Captions come first, and the likeliest file among them, so that the 300 MB instance files are rarely opened.
        return "/instances/" in role, f"/{likeliest_subset}" not in role

    roles = sorted(files.roles("coco/"), key=order)
    if not roles:
        return SplitRows(rows)
    key_of_row = {row.id: image_key(row.image_file) for row in rows.values()}
    unknown_photos = set(key_of_row.values())
    facts: dict[str, _PhotoFacts] = {}
    sources = []
    for role in roles:
        if not unknown_photos:
            break
        file = files.load(role)
        found = _read_facts(file, unknown_photos, has_captions="/captions/" in role)
        if found:
            facts |= found
            unknown_photos -= found.keys()
            sources.append(file.entry())
    completed = {row.id: _completed(row, facts.get(key_of_row[row.id])) for row in rows.values()}
    return SplitRows(completed, sources=sources)


def _read_facts(file: LoadedFile, wanted: Collection[str], *, has_captions: bool) -> dict[str, _PhotoFacts]:
    document = decode_typed(file.data, _Captions if has_captions else _Instances, file.label)
    license_names: dict[int | None, str] = {entry.id: entry.name for entry in document.licenses}
    captions = defaultdict(list)
    if isinstance(document, _Captions):
        for annotation in document.annotations:
            captions[annotation.image_id].append(annotation.caption)
    facts: dict[str, _PhotoFacts] = {}
    for image in document.images:
        key = image_key(image.file_name)
        if key in wanted and key not in facts:
            facts[key] = _PhotoFacts(image, license_names.get(image.license), captions[image.id])
    return facts


def _completed(row: Row, facts: _PhotoFacts | None) -> Row:
    if not facts:
        return row
    is_from_coco = isinstance(facts.image.id, int)  # the name of any other photo cannot be told from its id
    return msgspec.structs.replace(
        row,
        image_file=row.image_file if is_from_coco else facts.image.file_name,
        width=row.width or facts.image.width,
        height=row.height or facts.image.height,
        image_license=facts.license or row.image_license,
        image_url=facts.image.coco_url or row.image_url,
        descriptions=facts.captions or row.descriptions,
    )
