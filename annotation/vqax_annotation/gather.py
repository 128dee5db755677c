"""Gathering what a new campaign is made of, from a release or from a table of the user's own items."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from vqax_annotation.campaign import Item
from vqax_annotation.choose import choose_items, source_dataset
from vqax_annotation.kinds.definition import Kind
from vqax_annotation.own_items import read_own_items
from vqax_annotation.selection import Selection
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.photo_names import image_key
from vqax_tools.release.photos import PhotoIndex, open_photos
from vqax_tools.release.read import open_release
from vqax_tools.schema import AnswerRule, DatasetInfo, Row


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
        return may_download or photos.find(row) is not None

    choice = choose_items(kind, selection, release, info, has_photo)
    if may_download:
        photos = _with_downloads(photos, info.name, choice.items)
    if release.parts(info.explained_name):
        info = release.info(info.explained_name)
    return Material(choice.items, photos.find, info, release.manifest.generated, choice.notes)


def from_table(path: Path, dataset: str | None) -> Material:
    """`dataset` is the name that the user gave the items' dataset, if any."""
    items, photos, info, notes = _read_table(path, dataset)
    answered = [item for item in items if item.row.answer]
    if not answered:
        raise VqaxError(f"No row of {path} has an answer, so there is nothing to annotate. Fill in the answers.")
    if len(answered) < len(items):
        notes = [*notes, f"Left out {counted(len(items) - len(answered), 'row')} without an answer."]

    def find_photo(row: Row) -> SourceFile | None:
        return photos.get(image_key(row.image_file))

    return Material(answered, find_photo, info, generated=False, notes=notes)


def _read_table(path: Path, dataset: str | None) -> tuple[list[Item], dict[str, SourceFile], DatasetInfo, list[str]]:
    """The table's items, their photos by `image_key`, their dataset, and notes on how the table was read."""
    items, photos = read_own_items(path)
    has_questions = bool(items[0].row.question)
    name = dataset or ("vqa-x" if has_questions else "act-x")
    answer_rule = AnswerRule(short_labels=name == "act-x")
    return items, photos, DatasetInfo(name=name, title=name, has_questions=has_questions, answer_rule=answer_rule), []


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
