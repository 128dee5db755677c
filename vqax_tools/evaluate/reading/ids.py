"""Finding the column of ids, matching it to the rows of a split, and saying why when it does not match."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from vqax_tools.errors import VqaxError, counted, first_few
from vqax_tools.evaluate.reading.headers import header_words
from vqax_tools.evaluate.reading.sheet import ID_HEADERS, Sheet
from vqax_tools.io.ids import IdMatcher, clean_id
from vqax_tools.io.tables import plain_name
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release
from vqax_tools.schema import Row

_RANK_OF_NAME = {plain_name(header): rank for rank, header in enumerate(ID_HEADERS)}
_NAMES_OF_THE_ROW = ("id", "questionid", "qid")
_POSITION = "doc_id"  # lmms-eval's count of the rows, which could pass for ids


class MatchedIds(NamedTuple):
    header: str
    record_of_id: dict[str, int]
    """The number of each predicted row's record, in the split's order."""
    extra_ids: list[str]
    """Those of the records that are left out, since the split lacks them."""


def match_ids(
    sheet: Sheet, id_column: str | None, release: Release, part: Part, rows: Mapping[str, Row], *, partial: bool
) -> MatchedIds:
    """Use the column that holds the most ids of the split, since COCO results may number their records under "id".

    With `partial`, a sheet that has every row of the split may have others too. A mistyped id is still an error
    then, as it leaves a row without a prediction.

    Raises:
        VqaxError: An id is unknown or repeated, or two columns could be the ids.
    """
    matcher = IdMatcher(rows)
    ids_by_header = {}
    for header, typed in typed_ids(sheet, id_column).items():
        ids_by_header[header] = [matcher.find(text) or text for text in typed]
    header = max(ids_by_header, key=lambda header: len(rows.keys() & ids_by_header[header]))
    ids = ids_by_header[header]

    unknown = [row_id for row_id in dict.fromkeys(ids) if row_id not in rows]
    has_every_row = rows.keys() <= set(ids)
    if unknown and not (partial and has_every_row):
        verb = "is" if len(unknown) == 1 else "are"
        remedy = "If the release holds only part of the split, add --partial to score that part."
        raise VqaxError(
            f"{sheet.name}: {len(unknown):,} of {counted(len(set(ids)), 'id')} {verb} not in {part.name} "
            f"({first_few(unknown)}). {remedy if has_every_row else _likely_cause(unknown, release, rows)}"
        )
    repeated = [row_id for row_id, count in Counter(ids).items() if count > 1]
    if repeated:
        raise VqaxError(
            f"{sheet.name}: {counted(len(repeated), 'id occurs', 'ids occur')} more than once ({first_few(repeated)}). "
            "Keep one prediction per id; a distributed sampler that pads its last batch repeats some."
        )
    for other, other_ids in ids_by_header.items():
        if _own_name(other) in _NAMES_OF_THE_ROW and other_ids != ids and set(other_ids) == set(ids):
            raise VqaxError(f"{sheet.name}: both {header!r} and {other!r} could be the ids. Name one with --id-column.")

    record_of_id = {row_id: number for number, row_id in enumerate(ids)}
    return MatchedIds(header, {row_id: record_of_id[row_id] for row_id in rows if row_id in record_of_id}, unknown)


def typed_ids(sheet: Sheet, id_column: str | None) -> dict[str, list[str]]:
    """Each column that may be the ids, the likeliest first. One that has a gap or a rounded number is not."""
    headers = [sheet.require(id_column, "--id-column")] if id_column else _id_headers(sheet)
    typed_by_header = {}
    errors = []
    for header in headers:
        cells = sheet.columns[header]
        try:
            typed_by_header[header] = [clean_id(cells.get(number), where) for number, where in enumerate(sheet.places)]
        except VqaxError as error:
            # A damaged column of question ids must not give way to one of image ids or row numbers.
            if _own_name(header) in _NAMES_OF_THE_ROW and not typed_by_header:
                raise
            errors.append(error)
    if typed_by_header:
        return typed_by_header
    if errors:
        raise errors[0]
    raise VqaxError(f"{sheet.name} has no id among its columns ({sheet.listed_headers}). Name it with --id-column.")


def ids_of(release: Release, part: Part) -> set[str]:
    return {row.id for row in release.rows(part.dataset, part.split, columns=())}


def count_known(typed: Collection[str], known: Collection[str]) -> int:
    """How many of the typed ids stand for a known one."""
    matcher = IdMatcher(known)
    return sum(matcher.find(text) is not None for text in typed)


def _id_headers(sheet: Sheet) -> list[str]:
    headers = []
    for header in sheet.columns:
        is_id = _own_name(header) in _RANK_OF_NAME or header_words(header)[-1:] == ("id",)
        if is_id and header != _POSITION:
            headers.append(header)
    return sorted(headers, key=lambda header: _RANK_OF_NAME.get(_own_name(header), len(_RANK_OF_NAME)))


def _own_name(header: str) -> str:
    return plain_name(header.rpartition(".")[2])


def _likely_cause(unknown: list[str], release: Release, rows: Mapping[str, Row]) -> str:
    half = len(unknown) / 2
    if count_known(unknown, {row.image_id for row in rows.values()}) > half:
        return "They are image ids. Use the ids of the questions or rows, even in a field called image_id."
    for part in release.parts():
        if count_known(unknown, ids_of(release, part)) > half:
            return f"They belong to {part.name}: use --dataset {part.dataset} --split {part.split}, or remove them."
    return (
        f"Its ids are like {first_few(rows, 2)}. Score against the release that these are from, remove them, "
        "or name another column with --id-column."
    )
