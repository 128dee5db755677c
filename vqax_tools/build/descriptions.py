"""Descriptions: tables of image and sentence, and which dataset each is about.

An image is named as in its collection, such as 000000042 for an MPII frame, and then the name settles it. But a
spreadsheet saves that as 42, which is COCO's photo 42 just as well. A table of such bare numbers belongs to the
dataset that its own name or its folder's says, or else to the only dataset that it can be about.
"""

import dataclasses
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from vqax_tools.build.discover import Sources
from vqax_tools.build.draft import Draft
from vqax_tools.datasets.definition import Dataset
from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.io.archives import SourceFile
from vqax_tools.io.decoding import printable
from vqax_tools.io.ids import IdMatcher, clean_id
from vqax_tools.io.photo_names import image_key
from vqax_tools.io.tables import cell_text, read_table
from vqax_tools.release.manifest import SourceEntry

_COLUMNS = {
    "image": ("image", "image_id", "image_file", "image_name", "file_name", "file", "iid"),
    "sentence": ("sentence", "description", "caption", "text"),
}
_BARE_NUMBER = re.compile(r"[1-9][\d\W]*")


class _Description(NamedTuple):
    where: str
    image: str
    sentence: str


class _Table(NamedTuple):
    label: str
    entry: SourceEntry
    summary: str
    descriptions: list[_Description]
    named_for: str | None
    """The dataset that the table's name, or its folder's, mentions."""


class _Matches(NamedTuple):
    """How the descriptions fitted one split."""

    dataset: str
    used: set[str]
    """The places of the descriptions that found their image."""
    by_bare_number: set[str]
    """The labels of the tables that fitted by bare numbers, although nothing says that they are this dataset's."""


def with_descriptions(drafts: Sequence[Draft], sources: Sources) -> tuple[list[Draft], list[str]]:
    """The drafts with the descriptions of all tables among the sources, and notes on what was read."""
    tables = _read_tables(sources)
    described = [_described(draft, tables) for draft in drafts]
    all_matches = [matches for _, matches in described]
    _require_one_dataset_each(tables, all_matches, sources, built={draft.name for draft in drafts})
    return [draft for draft, _ in described], _notes(tables, all_matches)


def _read_tables(sources: Sources) -> list[_Table]:
    """A copy of a table, such as "descriptions (1).csv", counts once."""
    by_digest: dict[str, _Table] = {}
    for file in sorted(sources.description_tables, key=lambda file: (len(file.name), file.name)):
        data = file.read()
        digest = hashlib.sha256(data).hexdigest()
        if digest not in by_digest:
            by_digest[digest] = _read_table(file, data, digest, sources.datasets)
    return sorted(by_digest.values(), key=lambda table: table.entry)


def _described(draft: Draft, tables: Sequence[_Table]) -> tuple[Draft, _Matches]:
    """A sentence that a row or an earlier table has already is not added again."""
    matches = _Matches(draft.info.explained_name, set(), set())
    if not tables:
        return draft, matches
    photo_of_row = {row.id: image_key(row.image_file) for row in draft.rows.values()}
    photos = set(photo_of_row.values())
    matcher = IdMatcher(photos)
    sentences_of_photo: dict[str, list[str]] = defaultdict(list)
    sources = list(draft.sources)
    for table in tables:
        found = defaultdict(list)
        for where, image, sentence in table.descriptions:
            is_bare_number = bool(_BARE_NUMBER.fullmatch(image))
            if not is_bare_number:
                photo = image if image in photos else None
            else:
                photo = matcher.find(image) if table.named_for in (None, matches.dataset) else None
            if photo:
                found[photo].append(sentence)
                matches.used.add(where)
            if photo and is_bare_number and not table.named_for:
                matches.by_bare_number.add(table.label)
        for photo, sentences in found.items():
            sentences_of_photo[photo] = _joined(sentences_of_photo[photo], sentences)
        if found:
            sources.append(table.entry)

    rows = dict(draft.rows)
    for row in draft.rows.values():
        sentences = sentences_of_photo.get(photo_of_row[row.id], [])
        if sentences:
            rows[row.id] = msgspec.structs.replace(row, descriptions=_joined(row.descriptions, sentences))
    return dataclasses.replace(draft, rows=rows, sources=sources), matches


def _require_one_dataset_each(
    tables: Sequence[_Table],
    all_matches: Sequence[_Matches],
    sources: Sources,
    built: set[str],
) -> None:
    """Refuse a table of bare numbers that fits two datasets, or might fit a split that this build has not read."""
    unread = set()
    for name, dataset in sources.datasets.items():
        for split in dataset.splits:
            if not dataset.info.is_pool and f"{name}/{split}" not in built and sources.offers(name, split):
                unread.add(name)
    for table in tables:
        fitting = {matches.dataset for matches in all_matches if table.label in matches.by_bare_number}
        candidates = sorted(fitting | unread)
        if fitting and len(candidates) > 1:
            raise VqaxError(
                f"{table.label} names its images by bare numbers, which may be those of {' or '.join(candidates)}. "
                f"Say which in the file's name, as in {candidates[0]}-descriptions.csv."
            )


def _notes(tables: Sequence[_Table], all_matches: Sequence[_Matches]) -> list[str]:
    notes = [table.summary for table in tables]
    used = {where for matches in all_matches for where in matches.used}
    unused = [entry.where for table in tables for entry in table.descriptions if entry.where not in used]
    if unused:
        subject = counted(len(unused), "description matches", "descriptions match")
        notes.append(f"{subject} no image of the splits that were built: {first_few(unused, 2)}")
    return notes


def _read_table(file: SourceFile, data: bytes, digest: str, datasets: Mapping[str, Dataset]) -> _Table:
    table = read_table(data, file.label, _COLUMNS, required=_COLUMNS)
    descriptions = []
    for where, values in table.records:
        sentence = cell_text(values["sentence"], where, "the sentence").strip()
        if not sentence:
            raise VqaxError(f"{where}: the sentence is empty. Fill it in or remove the row.")
        descriptions.append(_Description(where, image_key(clean_id(values["image"], where)), sentence))
    path = PurePosixPath(file.label)
    named_for = _dataset_named_in(path.name, datasets) or _dataset_named_in(path.parent.name, datasets)
    entry = SourceEntry(printable(file.name), digest)
    return _Table(file.label, entry, table.summary(), descriptions, named_for)


def _dataset_named_in(name: str, datasets: Mapping[str, Dataset]) -> str | None:
    """The name of a pool stands for its dataset. Longer names are tried first, since one may contain another."""
    for dataset_name in sorted(datasets, key=len, reverse=True):
        any_spelling = "[-_ ]?".join(map(re.escape, dataset_name.split("-")))
        if re.search(rf"(?<![a-z]){any_spelling}(?![a-z])", name.lower()):
            return datasets[dataset_name].info.explained_name
    return None


def _joined(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """Both lists, where each sentence of the first stands in for one copy of it in the second.

    >>> _joined(["a", "b"], ["b", "c", "c"])
    ['a', 'b', 'c', 'c']
    """
    unmatched = Counter(first)
    joined = list(first)
    for sentence in second:
        if unmatched[sentence]:
            unmatched[sentence] -= 1
        else:
            joined.append(sentence)
    return joined
