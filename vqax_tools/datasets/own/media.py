"""The photos and masks that the entries of a user's table name."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, NoReturn

from vqax_tools.datasets.definition import MaskSource
from vqax_tools.datasets.formats.coco_masks import CocoMasks
from vqax_tools.datasets.formats.mask_files import mask_source
from vqax_tools.datasets.own.entries import Entry
from vqax_tools.datasets.own.paths import FileFinder
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.photo_names import IMAGE_SUFFIXES, distinct_image_id, file_stem, image_key


class Photo(NamedTuple):
    name: str
    """Its `image_file`, which no other photo of the dataset has."""
    files: Sequence[SourceFile]
    """Empty if it was not found."""


def find_photos(entries: Sequence[Entry], finder: FileFinder, mask_labels: set[str]) -> list[Photo]:
    """The photo of each entry. It keeps its file's name, unless two folders each have a photo of that name."""
    files_of: dict[tuple[str, str], Sequence[SourceFile]] = {}
    for entry in entries:
        place = (entry.text("image"), entry.table)
        if place not in files_of:
            files_of[place] = _files_at(*place, finder, mask_labels)

    # A photo is known by its file or, if that is missing, by what was typed.
    identity_of = {place: files[0].label if files else place[0] for place, files in files_of.items()}
    identities_by_key = defaultdict(set)
    for identity in identity_of.values():
        identities_by_key[image_key(identity)].add(identity)

    photos = {}
    for place, identity in identity_of.items():
        name = posixpath.basename(identity.replace("\\", "/"))
        if len(identities_by_key[image_key(identity)]) > 1:
            content = files_of[place][0].read() if files_of[place] else identity.encode()
            stem = file_stem(name)
            name = distinct_image_id(stem, hashlib.sha256(content).hexdigest()) + name.removeprefix(stem)
        photos[place] = Photo(name, files_of[place])
    return [photos[entry.text("image"), entry.table] for entry in entries]


def _files_at(typed: str, table: str, finder: FileFinder, mask_labels: set[str]) -> Sequence[SourceFile]:
    if not typed:
        return []
    file = finder.at_path(typed, table)
    if file:
        return [file]
    namesakes = finder.by_name(typed, table)
    return [file for file in namesakes if file.name.lower().endswith(IMAGE_SUFFIXES) and file.label not in mask_labels]


class MaskFinder:
    """Finds the mask files that entries name, and reads each COCO file once."""

    def __init__(self, finder: FileFinder, for_all_rows: SourceFile | None) -> None:
        self._finder = finder
        self._coco_files: dict[str, CocoMasks] = {}
        self._for_all_rows = self._coco(for_all_rows) if for_all_rows else None

    def labels(self, entries: Sequence[Entry]) -> set[str]:
        """Of the files at the paths that the entries name. A mask must not be taken for a photo of the same name."""
        files = (self._finder.at_path(typed, entry.table) for entry in entries for typed in entry.lists.get("mask", ()))
        return {file.label for file in files if file}

    def masks_of(self, row_id: str, entry: Entry, photo: Photo) -> list[MaskSource]:
        masks = []
        photo_labels = {file.label for file in photo.files}
        for typed in entry.lists.get("mask", ()):
            file = self._finder.at_path(typed, entry.table)
            files = [file] if file else self._finder.by_name(typed, entry.table)
            files = [file for file in files if file.label not in photo_labels and _has_ending_of(file, typed)]
            if not files:
                masks.append(_unusable(typed, f"{typed} is missing"))
            elif files[0].name.lower().endswith(".json"):
                in_file = self._coco(files[0]).for_row(row_id, entry.text("image"))
                masks.append(in_file or _unusable(files[0].label, "has no annotation for this row or its photo"))
            else:
                masks.append(mask_source(files))
        shared = self._for_all_rows.for_row(row_id, entry.text("image")) if self._for_all_rows else None
        return [*masks, shared] if shared else masks

    def notes(self) -> list[str]:
        """Call it once all rows have asked for their masks."""
        notes = []
        for file in self._coco_files.values():
            annotations = counted(file.annotation_count - file.unused_count, "annotation")
            note = f"{file.label}: united {annotations} into one mask for each row and annotator"
            if file.unused_count:
                note += f"; ignored {file.unused_count:,} that match no row"
            notes.append(note + ".")
        return notes

    @property
    def coco_labels(self) -> set[str]:
        return set(self._coco_files)

    def _coco(self, file: SourceFile) -> CocoMasks:
        if file.label not in self._coco_files:
            self._coco_files[file.label] = CocoMasks(file)
        return self._coco_files[file.label]


def _has_ending_of(file: SourceFile, typed: str) -> bool:
    return file.name.lower().endswith(posixpath.splitext(typed)[1].lower())


def _unusable(label: str, problem: str) -> MaskSource:
    """A mask that rejects its row when it is read, like any other bad one."""
    return MaskSource(label, partial(_refuse, problem))


def _refuse(problem: str, image_size: tuple[int, int] | None) -> NoReturn:
    raise VqaxError(problem)
