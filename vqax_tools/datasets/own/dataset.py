"""Making a dataset's definition from dataset.toml and its tables."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from vqax_tools.datasets.definition import Dataset, RowMedia, SplitRows
from vqax_tools.datasets.own.cells import is_empty, typed_column
from vqax_tools.datasets.own.entries import Entry, merged, read_entries
from vqax_tools.datasets.own.header import read_own_table
from vqax_tools.datasets.own.media import MaskFinder, Photo, find_photos
from vqax_tools.datasets.own.paths import FileFinder
from vqax_tools.datasets.own.settings import SPLIT_NAMES, Settings, license_identifier
from vqax_tools.datasets.source_files import LoadedFile
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.decoding import printable
from vqax_tools.io.photo_names import file_stem
from vqax_tools.release.manifest import Rejection, SourceEntry
from vqax_tools.schema import COLUMNS, SPLITS, AnswerRule, Column, DatasetInfo, Row, Split

# Where splits are drawn, each photo gets a digit. These two are held out, and the other eight are train.
_HELD_OUT_DIGITS: dict[int, Split] = {8: "val", 9: "test"}
_ANSWERS_FOR_VOTING = 10  # VQA's accuracy is defined for ten. With fewer, a perfect model would not score 100.
_COCO_PHOTO_NAMES = r"(COCO_[a-z]+\d{4}_)?000000\d{6}\.jpg"  # the only names that surely say nothing private


class OwnDataset(NamedTuple):
    definition: Dataset
    splits: Mapping[Split, SplitRows]
    has_ids: bool
    """Whether the tables give them."""
    used_files: set[str]
    """The labels of the tables and COCO files that were read."""
    has_files_elsewhere: bool
    """Whether it names a file that is not among the sources."""
    notes: list[str]


def read_own_dataset(
    settings: Settings, label: str, files: Sequence[SourceFile], default_split: Split | None = None
) -> OwnDataset:
    """Read the tables that the settings name. No photo is read, unless two have the same name.

    Args:
        settings: The content of dataset.toml.
        label: Where that file is. Its paths start from there.
        files: All files of the sources, among which photos and masks are looked for.
        default_split: For tables without splits. By default they are drawn, photo by photo.
    """
    finder = FileFinder(files)
    lines: list[Entry] = []
    sources: dict[str, SourceEntry] = {}
    notes = []
    for split, path in settings.tables():
        file = _named_file(path, label, finder)
        loaded = LoadedFile(file.read(), file.label, file.name)
        table = read_own_table(loaded.data, file.label, settings.columns)
        lines += read_entries(table, file.label, split)
        sources[file.label] = loaded.entry()
        notes.append(table.summary(file.label))

    mask_finder = MaskFinder(finder, _named_file(settings.masks, label, finder) if settings.masks else None)
    photos = find_photos(lines, finder, mask_finder.labels(lines))
    photo_at = {(line.text("image"), line.table): photo for line, photo in zip(lines, photos, strict=True)}
    entries = merged(lines, [photo.name for photo in photos])
    extra_columns, extra_of_row = _extra_columns(entries)
    has_ids = any(line.text("id") for line in lines)
    has_splits = any(line.text("split") for line in lines)

    rows: dict[Split, dict[str, Row]] = defaultdict(dict)
    rejected: dict[Split, list[Rejection]] = defaultdict(list)
    media = {}
    for row_id, entry in entries.items():
        photo = photo_at.get((entry.text("image"), entry.table), Photo("", []))
        split = SPLIT_NAMES.get(entry.text("split")) or default_split or _drawn_split(entry, photo)
        problem = _problem(entry, needs_split=has_splits and not default_split)
        if problem:
            rejected[split].append(Rejection(row_id, entry.where, problem, "Correct the table."))
        else:
            rows[split][row_id] = _row(row_id, entry, photo, extra_of_row[row_id])
            media[row_id] = RowMedia(photo.files, mask_finder.masks_of(row_id, entry, photo))

    origin_of = {row_id: entry.where for row_id, entry in entries.items()}
    splits = {}
    for split in SPLITS:
        if rows[split] or rejected[split]:
            used = {sources[entries[row_id].table] for row_id in rows[split]}
            splits[split] = SplitRows(rows[split], label, sorted(used), rejected[split], (), media, origin_of)
    definition = Dataset(
        info=_info(settings, rows, extra_columns),
        offers=lambda files, split: split in splits,
        read=lambda files, split: splits[split],
        files_needed=lambda split: f"a table with a question and an answer in every row of {split}",
    )
    notes += _notes(settings.name, lines, entries, were_splits_drawn=not has_splits and not default_split)
    used_files = {*sources, *mask_finder.coco_labels}
    return OwnDataset(definition, splits, has_ids, used_files, finder.looked_elsewhere, notes + mask_finder.notes())


def _named_file(path: str, label: str, finder: FileFinder) -> SourceFile:
    file = finder.at_path(path, label)
    if not file:
        raise VqaxError(f"{label} names {path}, which does not exist. Paths start from that file's folder.")
    return file


def _drawn_split(entry: Entry, photo: Photo) -> Split:
    """By a hash of the video or else the photo, so that it does not change when other rows come or go."""
    group = entry.text("video_id") or photo.name
    number = int.from_bytes(hashlib.sha256(printable(group).encode()).digest()[:8])
    return _HELD_OUT_DIGITS.get(number % 10, "train")


def _problem(entry: Entry, *, needs_split: bool) -> str | None:
    if not entry.text("image"):
        return "its image is empty"
    if needs_split and not entry.text("split"):
        return "its split is empty, and other rows have one"
    return entry.problem


def _row(row_id: str, entry: Entry, photo: Photo, extra: dict[str, Any]) -> Row:
    return Row(
        id=row_id,
        image_id=entry.text("image_id") or file_stem(photo.name),
        image_file=photo.name,
        image_license=entry.texts.get("image_license"),
        image_url=entry.texts.get("image_url"),
        video_id=entry.texts.get("video_id"),
        question=entry.texts.get("question"),
        question_type=entry.texts.get("question_type"),
        answer_type=entry.texts.get("answer_type"),
        answer=entry.answer,
        answers=entry.lists.get("answers", []),
        category=entry.texts.get("category"),
        explanations=entry.lists.get("explanation", []),
        descriptions=entry.lists.get("descriptions", []),
        extra=extra,
    )


def _extra_columns(entries: Mapping[str, Entry]) -> tuple[list[Column], dict[str, dict[str, Any]]]:
    """The tables' other columns, and each row's values. Where one row's lines differ, the column holds lists."""
    headers = dict.fromkeys(header for entry in entries.values() for cells in entry.extra for header in cells)
    columns: list[Column] = []
    extra_of_row: dict[str, dict[str, Any]] = {row_id: {} for row_id in entries}
    for header in headers:
        per_line = [[cells.get(header) for cells in entry.extra] for entry in entries.values()]
        filled = [[value for value in values if not is_empty(value)] for values in per_line]
        lines_differ = any(value != values[0] for values in filled for value in values)
        first_values = [values[0] if values else None for values in filled]
        name = _column_name(header, taken=[column.name for column in columns])
        column, values = typed_column(name, per_line if lines_differ else first_values)
        columns.append(msgspec.structs.replace(column, meaning="a further column of the dataset's table"))
        for row_id, value in zip(entries, values, strict=True):
            extra_of_row[row_id][name] = value
    return columns, extra_of_row


def _column_name(header: str, taken: Sequence[str]) -> str:
    """The header itself, but for dots, which Parquet takes for nesting, and names that a release has already."""
    name = re.sub(r"[./\\]", "_", " ".join(printable(header).split()))
    while name in COLUMNS or name in taken:
        name = f"own_{name}"
    return name


def _info(settings: Settings, rows: Mapping[Split, Mapping[str, Row]], extra_columns: list[Column]) -> DatasetInfo:
    """Nothing is credited or licensed that the settings do not state."""
    all_rows = [row for some in rows.values() for row in some.values()]
    answer_counts = {len(row.answers) for row in all_rows if row.answers}
    is_voted_on = bool(answer_counts) and min(answer_counts) >= _ANSWERS_FOR_VOTING
    is_test_hidden = bool(rows["test"]) and not any(row.answer or row.explanations for row in rows["test"].values())
    stated_license = (settings.license or "").strip()
    return DatasetInfo(
        name=settings.name,
        title=settings.title or settings.name,
        description=settings.description,
        language=settings.language.lower().partition("-")[0] if settings.language else None,
        has_questions=any(row.question for row in all_rows),
        answer_rule=AnswerRule(votes="leave-one-out" if is_voted_on else None),
        extra_columns=extra_columns,
        rows_may_wait=True,
        hidden_splits=["test"] if is_test_hidden else [],
        creators=[settings.creators] if isinstance(settings.creators, str) else settings.creators,
        published=settings.published,
        url=settings.url,
        citation=settings.citation,
        license=license_identifier(stated_license) or stated_license or None,
        public_photo_names=_COCO_PHOTO_NAMES,
    )


def _notes(name: str, lines: Sequence[Entry], entries: Mapping[str, Entry], *, were_splits_drawn: bool) -> list[str]:
    notes = []
    if len(entries) < len(lines):
        notes.append(f"{name}: {len(lines):,} lines make {counted(len(entries), 'row')}, as some repeat a row.")
    without_ids = sum(not entry.text("id") for entry in entries.values())
    if without_ids:
        notes.append(f"{name}: made {counted(without_ids, 'id')} from each row's photo, question and answer.")
    if were_splits_drawn:
        notes.append(f"{name}: drew the splits by photo, about 80% train, 10% val and 10% test.")
    return notes
