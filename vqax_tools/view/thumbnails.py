"""The photos of the page. Each is embedded once, under a name that all its rows share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vqax_tools.errors import counted
from vqax_tools.io.archives import SourceFile, prefetch
from vqax_tools.io.files import PathLike
from vqax_tools.io.parallel import thread_map
from vqax_tools.io.photo_names import image_key
from vqax_tools.io.progress import track
from vqax_tools.release.photos import open_photos
from vqax_tools.release.read import Release
from vqax_tools.schema import Row
from vqax_tools.view.pictures import photo_jpeg
from vqax_tools.view.selection import RowKey


class Thumbnails(NamedTuple):
    name_of_row: dict[RowKey, str]
    jpeg_of_name: dict[str, bytes]
    """Without the photos that were not found."""
    notes: list[str]


def make_thumbnails(release: Release, rows: Mapping[RowKey, Row], photos: Sequence[PathLike]) -> Thumbnails:
    """`photos` are the places to look for those that the release only links."""
    name_of_row = _photo_names(rows)
    with open_photos(release, photos) as index:
        files: dict[str, SourceFile] = {}
        for key, row in rows.items():
            file = index.find(row)
            if file:
                files[name_of_row[key]] = file
        prefetch(list(files.values()))
        jpegs = track(thread_map(photo_jpeg, files.values(), batch=16), "Shrinking photos", len(files))
        jpeg_of_name = dict(zip(files, jpegs, strict=True))

    notes = []
    lacking = sum(row.has_photo and name_of_row[key] not in jpeg_of_name for key, row in rows.items())
    if lacking:
        subject = counted(lacking, "row is shown without its", "rows are shown without their")
        notes.append(f"{subject} linked photo. Name the photos with --photos.")
    removed = sum(not row.has_photo for row in rows.values())
    if removed:
        notes.append(f"A correction has removed the photo of {counted(removed, 'row')}.")
    return Thumbnails(name_of_row, jpeg_of_name, notes)


def _photo_names(rows: Mapping[RowKey, Row]) -> dict[RowKey, str]:
    """After the photo's file. Different photos whose files are named alike get a number, as in "42/2"."""
    name_of_photo: dict[tuple[str, str, str], str] = {}
    photos_per_stem: Counter[str] = Counter()
    name_of_row = {}
    for key, row in rows.items():
        photo = (key.dataset, row.image_id, row.image_file)
        if photo not in name_of_photo:
            stem = image_key(row.image_file)
            photos_per_stem[stem] += 1
            number = photos_per_stem[stem]
            # A stem has no slash, so this cannot be another photo's stem.
            name_of_photo[photo] = stem if number == 1 else f"{stem}/{number}"
        name_of_row[key] = name_of_photo[photo]
    return name_of_row
