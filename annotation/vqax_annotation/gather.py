"""Gathering what a new campaign is made of, from a release or from a table of the user's own items."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from vqax_annotation.campaign import Item
from vqax_annotation.choose import choose_items, source_dataset
from vqax_annotation.kinds.definition import Kind
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.decoding import printable
from vqax_tools.release.photos import PhotoIndex, open_photos
from vqax_tools.release.read import open_release
from vqax_tools.schema import DatasetInfo, Row


class Material(NamedTuple):
    items: list[Item]
    find_photo: Callable[[Row], SourceFile | None]
    info: DatasetInfo
    """Of the dataset that the work will join or, where only that is known, of the items' pool."""
    generated: bool
    notes: list[str]


def from_release(kind: Kind, selection: Selection, stack: ExitStack) -> Material:
    """The photos can be read until `stack` closes."""
    release = stack.enter_context(open_release(selection.release))
    info = source_dataset(kind, selection, release)
    photos = stack.enter_context(open_photos(release, selection.photos))
    may_download = selection.download and info.downloads_photos

    def has_photo(row: Row) -> bool:
        return row.has_photo and (may_download or photos.find(row) is not None)

    choice = choose_items(kind, selection, release, info, has_photo)
    if may_download:
        photos = _with_downloads(photos, info.name, choice.items)
    if release.parts(info.explained_name):
        info = release.info(info.explained_name)
    return Material(choice.items, photos.find, info, release.manifest.generated, choice.notes)


def from_table(path: Path, dataset: str | None, stack: ExitStack) -> Material:
    """`dataset` is the name that the user gave the items' dataset, if any."""
    from vqax_tools.build import read_items

    info, found, notes = read_items(path, dataset, stack)
    answered = [entry for entry in found if entry.row.answer]  # a test split may hide its answers
    if not answered:
        raise VqaxError(f"No row of {path} has an answer, so there is nothing to annotate. Fill in the answers.")
    if len(answered) < len(found):
        notes = [*notes, f"Left out {counted(len(found) - len(answered), 'row')} without an answer."]
    items = [Item(entry.split, entry.row, brought_as=printable(entry.photo.name)) for entry in answered]
    photo_by_name = {entry.row.image_file: entry.photo for entry in answered}

    def find_photo(row: Row) -> SourceFile | None:
        return photo_by_name.get(row.image_file)

    return Material(items, find_photo, info, generated=False, notes=notes)


def _with_downloads(photos: PhotoIndex, dataset: str, items: Sequence[Item]) -> PhotoIndex:
    from vqax_tools.build import download_photos

    lacking = []
    for item in items:
        lacking += [row for row in item.shown_rows if photos.find(row) is None]
    downloaded = download_photos(dataset, lacking)
    if downloaded.failures:
        how_many = counted(len(downloaded.failures), "photo")
        raise VqaxError(f"{how_many} could not be downloaded, such as {min(downloaded.failures.values())}. Run again.")
    return photos.plus(downloaded.files)
