"""Which column of a user's table is which."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.io.tables import Table, plain_name, read_table, resembles

ALIASES: dict[str, tuple[str, ...]] = {
    "id": ("id", "question_id", "qid"),
    "split": ("split", "set", "subset", "partition"),
    "image": (
        "image",
        "image_file",
        "image_path",
        "image_name",
        "file_name",
        "file",
        "path",
        "photo",
        "picture",
        "img",
    ),
    "question": ("question", "question_text"),
    "answer": ("answer", "multiple_choice_answer", "activity", "label"),
    "answers": ("answers",),
    "explanation": ("explanation", "explanations", "rationale", "rationales", "justification", "justifications"),
    "mask": ("mask", "masks", "mask_file", "mask_path"),
    "descriptions": ("descriptions",),
    "image_id": ("image_id",),
    "image_license": ("image_license", "image_licence"),
    "image_url": ("image_url",),
    "video_id": ("video_id",),
    "question_type": ("question_type",),
    "answer_type": ("answer_type",),
    "category": ("category",),
}
"""Each of our columns, with the headers that stand for it, best first."""
LIST_COLUMNS = ("explanation", "mask", "answers", "descriptions")
"""These may also be spread over several columns, as in explanation, explanation_2 and explanation_3."""

EXPORT_HEADER = (
    *("id", "image_id", "image_file", "question", "question_type", "answer", "category"),
    *("answers", "masks", "explanation", "annotator"),
)
"""The first columns of `export --format csv`."""

_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
_LONGEST_SPLIT_NAME = len("development")
# Without one of these a build would succeed and be wrong, so a column that merely looks like one stops it.
_LOOK_ALIKES = {
    "question": ("question",),
    "split": ("split",),
    "explanation": ("explanation", "rationale", "justification", "reason"),
    "mask": ("mask", "segmentation"),
}


class Line(NamedTuple):
    where: str
    cells: dict[str, list[Any]]
    """By our column. Only a list column has more than one cell."""
    extra: dict[str, Any]
    """The cells of all other columns, by header."""


class OwnTable(NamedTuple):
    lines: list[Line]
    headers: dict[str, list[str]]
    """The table's own headers for each of our columns that it has."""
    extra_headers: list[str]
    is_our_export: bool

    def summary(self, label: str) -> str:
        """A sentence for the user on what was read."""
        read = []
        for column, headers in self.headers.items():
            is_plain = [plain_name(header) for header in headers] == [plain_name(column)]
            read.append(column if is_plain else f"{' and '.join(map(repr, headers))} as {column}")
        sentence = f"{label}: read {', '.join(read)}"
        if self.extra_headers:
            sentence += f"; kept {', '.join(map(repr, self.extra_headers))} as further columns"
        return sentence + "."


def read_own_table(data: bytes, label: str, stated: Mapping[str, str | list[str]]) -> OwnTable:
    """`stated` is the [columns] of dataset.toml. An empty name there says that the table has no such column."""
    stated_headers = {column: [names] if isinstance(names, str) else names for column, names in stated.items()}
    table = read_table(data, label, _wanted(stated_headers), required=["image"], keep_others=True)
    if not table.records:
        raise VqaxError(f"{label} has no rows.")
    is_our_export = set(EXPORT_HEADER) <= {*table.used.values(), *table.ignored}

    further = {column: _further_headers(column, stated_headers, table) for column in LIST_COLUMNS}
    taken = {header for headers in further.values() for header in headers}
    extra_headers = [header for header in table.ignored if header not in taken and not _is_row_number(header)]
    headers = {}
    for column in ALIASES:
        first = [table.used[column]] if column in table.used else []
        headers[column] = first + further.get(column, [])
    if is_our_export:
        headers["mask"] = []  # there, "masks" only counts them
    headers = {column: names for column, names in headers.items() if names}

    lines = []
    for (where, values), others in zip(table.records, table.other_cells, strict=True):
        cells = {column: [value] for column, value in values.items() if column in headers}
        for column, names in further.items():
            if names:
                cells.setdefault(column, []).extend(others.get(name) for name in names)
        lines.append(Line(where, cells, {header: others.get(header) for header in extra_headers}))
    own = OwnTable(lines, headers, extra_headers, is_our_export)
    _require_stated_columns(own, stated_headers, label)
    _refuse_doubtful_columns(own, stated_headers, label)
    return own


def _wanted(stated: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """A header that is stated for one column is no other's alias."""
    claimed = {plain_name(header) for headers in stated.values() for header in headers}
    wanted: dict[str, Sequence[str]] = {}
    for column, aliases in ALIASES.items():
        if column not in stated:
            wanted[column] = [alias for alias in aliases if plain_name(alias) not in claimed]
        elif stated[column][0]:  # `question = ""` says that the table has none
            wanted[column] = stated[column][:1]  # any others are a list's further headers
    return {column: aliases for column, aliases in wanted.items() if aliases}


def _further_headers(column: str, stated: Mapping[str, Sequence[str]], table: Table) -> list[str]:
    """The other columns that a list is spread over: those that are stated, or else those that are numbered."""
    by_plain_name = {plain_name(header): header for header in table.ignored}
    if len(stated.get(column, ())) > 1:
        return [by_plain_name[name] for name in map(plain_name, stated[column][1:]) if name in by_plain_name]
    singular = column.removesuffix("s")  # `answers` may be spread over answer_1, answer_2, ...
    stems = stated.get(column) or (*ALIASES[column], singular)
    plain_stems = {plain_name(stem).rstrip("0123456789") for stem in stems if stem}
    numbered = {}
    for name, header in by_plain_name.items():
        match = re.fullmatch(r"(\D+)(\d{1,3})", name)
        if match and match[1] in plain_stems:
            numbered[header] = int(match[2])
    return sorted(numbered, key=numbered.__getitem__)


def _is_row_number(header: str) -> bool:
    """What pandas calls its index when a table is saved and read again."""
    return bool(re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", header))


def _require_stated_columns(table: OwnTable, stated: Mapping[str, Sequence[str]], label: str) -> None:
    for column, headers in stated.items():
        found = {plain_name(header) for header in table.headers.get(column, ())}
        for header in headers:
            if header and plain_name(header) not in found:
                raise VqaxError(f"{label} has no column {header!r}, which [columns] names for {column}.")
    # A hidden test split has neither answers nor explanations. But an explanation must be of some answer.
    if "answer" not in table.headers and "answers" not in table.headers and "explanation" in table.headers:
        raise VqaxError(f"{label} has no answer column. {_how_to_name('answer', table.extra_headers)}")


def _refuse_doubtful_columns(table: OwnTable, stated: Mapping[str, Sequence[str]], label: str) -> None:
    for column, names in _LOOK_ALIKES.items():
        if column in table.headers or column in stated or table.is_our_export:
            continue
        for header in table.extra_headers:
            values = [line.extra[header] for line in table.lines]
            if any(resembles(header, name) for name in names) or _holds(column, values):
                raise VqaxError(
                    f"{label} has no {column} column, but {header!r} may be it. {_how_to_name(column, [header])} "
                    f'If the table has no {column}, write {column} = "" there.'
                )


def _holds(column: str, values: Sequence[Any]) -> bool:
    """Whether most of these cells look like questions, or all like splits."""
    texts = [value.strip().lower() for value in values if isinstance(value, str) and value.strip()]
    if column == "question":
        return 2 * sum(text.endswith(_QUESTION_MARKS) for text in texts) > len(values)
    if column == "split":
        return bool(texts) and all(
            text.startswith(("train", "val", "dev", "test")) and len(text) <= _LONGEST_SPLIT_NAME for text in texts
        )
    return False


def _how_to_name(column: str, candidates: Sequence[str]) -> str:
    example = candidates[0] if len(candidates) == 1 else "..."
    return f'Call the column {column}, or write {column} = "{example}" under [columns] in dataset.toml.'
