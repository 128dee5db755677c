"""A user's table as the items of a campaign. It is read as `build` reads it, so that the work will fit its rows."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import msgspec

from vqax_tools.build.draft import Draft
from vqax_tools.build.report import describe_rejections
from vqax_tools.build.row_rules import without_invalid_rows
from vqax_tools.datasets.own.dataset import OwnDataset, read_own_dataset
from vqax_tools.datasets.own.entries import made_id
from vqax_tools.datasets.own.settings import SETTINGS_FILE, Settings, is_settings_file, name_from, read_settings
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.errors import VqaxError
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.photo_names import IMAGE_SUFFIXES, anonymous_image_id
from vqax_tools.release.locate import locate
from vqax_tools.release.manifest import Rejection
from vqax_tools.schema import DatasetInfo, Row, Split


class TableItem(NamedTuple):
    split: Split
    row: Row
    photo: SourceFile
    where: str


class TableItems(NamedTuple):
    info: DatasetInfo
    items: list[TableItem]
    notes: list[str]


def read_items(path: Path, dataset: str | None, stack: ExitStack) -> TableItems:
    """Read the rows of a table, or of a whole dataset of the user's own.

    Args:
        path: A table, a dataset.toml, or the folder of one.
        dataset: For a table that no dataset.toml describes: the dataset that its rows will join.
        stack: The photos can be read until it closes.

    Raises:
        VqaxError: The table, or a row of it, cannot be used.
    """
    is_table = not path.is_dir() and not is_settings_file(path.name)
    folder = path if path.is_dir() else path.parent
    settings_path = path if is_settings_file(path.name) else folder / SETTINGS_FILE
    settings = read_settings(settings_path.read_bytes(), str(settings_path)) if settings_path.is_file() else None
    if not settings and not is_table:
        raise VqaxError(f"{settings_path} does not exist. Name a table, or the folder of a dataset.")
    if not settings or (is_table and not _lists_table(settings, settings_path, path)):
        return _loose_table(path, dataset)
    if dataset not in (None, settings.name):
        raise VqaxError(f"{settings_path} says that these rows are of {settings.name}. Leave out --dataset.")
    own = read_own_dataset(settings, settings_path.as_posix(), locate(folder, stack).files)
    items = _items(own)
    if is_table:
        items = [item for item in items if Path(item.where.rpartition(", ")[0]).resolve() == path.resolve()]
    return TableItems(own.definition.info, items, own.notes)


def _lists_table(settings: Settings, settings_path: Path, table: Path) -> bool:
    return any((settings_path.parent / name).resolve() == table.resolve() for _, name in settings.tables())


def _loose_table(path: Path, dataset: str | None) -> TableItems:
    """Its rows may join those of other tables, whose photos have the same names. So photos go by their content."""
    if not path.is_file():
        raise VqaxError(f"{path} does not exist. Check the path.")
    if dataset and name_from(dataset) != dataset:
        raise VqaxError(f"{dataset!r} cannot name a dataset. Try {name_from(dataset)}.")
    name = dataset or name_from(path.stem)
    if not dataset and name in DATASETS:
        name = f"own-{name}"
    own = read_own_dataset(Settings(name=name, rows=path.name), path.as_posix(), [], default_split="train")
    info = DATASETS[name].info if name in DATASETS else own.definition.info
    if info.is_pool or info.has_questions != own.definition.info.has_questions:
        raise VqaxError(f"The rows of {path} cannot join {name}, which is a pool, or differs in having questions.")
    notes = list(own.notes)
    if not dataset:
        notes.append(f"The items form a dataset called {name}. --dataset or a {SETTINGS_FILE} names another.")
    elif info.extra_columns != own.definition.info.extra_columns:
        notes.append(f"{name} has no place for the further columns, so they are ignored after all.")
    items = list(_named_by_content(_items(own), info, has_ids=own.has_ids))
    return TableItems(info, items, notes)


def _items(own: OwnDataset) -> list[TableItem]:
    items = []
    rejected: list[Rejection] = []
    for split, found in own.splits.items():
        draft = Draft(own.definition, split, found.rows, origin_of=found.origin_of, rejected=found.rejected)
        draft = without_invalid_rows(draft)
        rejected += draft.rejected
        for row in draft.rows.values():
            photos = found.media[row.id].photos
            if len(photos) == 1:
                items.append(TableItem(split, row, photos[0], found.origin_of[row.id]))
            else:
                reason = f"its photo {row.image_file} is {'in several folders' if photos else 'missing'}"
                rejected.append(draft.rejection(row.id, reason, "Give the photo's path from the table."))
    if rejected:
        raise VqaxError(describe_rejections(rejected))
    return items


def _named_by_content(items: list[TableItem], info: DatasetInfo, *, has_ids: bool) -> Iterator[TableItem]:
    files = {item.photo.label: item.photo for item in items}
    extra_names = [column.name for column in info.extra_columns]
    split_of_photo: dict[str, Split] = {}
    seen_ids = set()

    @cache
    def digest_of(label: str) -> str:
        return hashlib.sha256(files[label].read()).hexdigest()

    for item in items:
        digest = digest_of(item.photo.label)
        if split_of_photo.setdefault(digest, item.split) != item.split:
            raise VqaxError(
                f"{item.where}: this image is also in {split_of_photo[digest]}. Keep an image in one split."
            )
        ending = PurePosixPath(item.photo.name).suffix.lower()
        row = msgspec.structs.replace(
            item.row,
            id=item.row.id if has_ids else made_id(digest, item.row.question or "", item.row.answer),
            image_id=anonymous_image_id(digest),
            image_file=anonymous_image_id(digest) + (ending if ending in IMAGE_SUFFIXES else ".jpg"),
            extra={name: item.row.extra.get(name) for name in extra_names},
        )
        if row.id in seen_ids:
            raise VqaxError(f"{item.where}: another row has the same question and answer, and a copy of its photo.")
        seen_ids.add(row.id)
        yield item._replace(row=row)
