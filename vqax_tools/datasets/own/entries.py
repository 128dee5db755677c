"""The lines of a user's tables as entries: one for each row, however many lines it takes."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vqax_tools.datasets.own import cells
from vqax_tools.datasets.own.header import ALIASES, LIST_COLUMNS, Line, OwnTable
from vqax_tools.datasets.own.settings import SPLIT_NAMES
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.ids import clean_id
from vqax_tools.schema import Split

_SHOWN = 5
_TEXT_COLUMNS = [column for column in ALIASES if column not in LIST_COLUMNS]
# These add up over the lines of one row. Of any other column, each line must give the same value, or none.
_ADDING_UP = ("explanation", "mask")


@dataclass
class Entry:
    where: str
    """Its first line."""
    table: str
    texts: dict[str, str]
    """By our column. Empty cells are absent."""
    lists: dict[str, list[str]]
    extra: list[dict[str, Any]]
    """The further cells of each of its lines."""
    problem: str | None = None

    def text(self, column: str) -> str:
        return self.texts.get(column, "")

    @property
    def answer(self) -> str:
        """As stated, or else the most frequent of the answers."""
        if "answer" in self.texts or not self.lists.get("answers"):
            return self.text("answer")
        answer, _ = Counter(self.lists["answers"]).most_common(1)[0]
        return answer


def read_entries(table: OwnTable, label: str, split: Split | None) -> list[Entry]:
    """One entry for each line. `split` is that of the whole table, if dataset.toml states one."""
    entries = []
    errors = []
    for line in table.lines:
        try:
            entry = _exported_entry(line, label) if table.is_our_export else _typed_entry(line, label)
            _settle_split(entry, split)
            entries.append(entry)
        except VqaxError as error:
            errors.append(str(error))
    if errors:
        lines = [f"{counted(len(errors), 'line')} cannot be read, so nothing was written.", *errors[:_SHOWN]]
        raise VqaxError("\n  ".join(lines))
    _remove_decimals_from_ids(entries)
    return entries


def merged(entries: Sequence[Entry], photo_names: Sequence[str]) -> dict[str, Entry]:
    """By id. Lines with one id are one row. So are lines without ids that share photo, question and answer."""
    lines_by_id = defaultdict(list)
    for entry, photo_name in zip(entries, photo_names, strict=True):
        row_id = entry.text("id") or made_id(photo_name, entry.text("question"), entry.answer)
        lines_by_id[row_id].append(entry)
    return {row_id: _merge(lines) for row_id, lines in lines_by_id.items()}


def made_id(photo: str, question: str, answer: str) -> str:
    """It stays the same when other rows come and go, and when the row's explanations change."""
    return hashlib.sha256(f"{photo} {question} {answer}".encode(errors="backslashreplace")).hexdigest()[:16]


def _typed_entry(line: Line, label: str) -> Entry:
    texts = {}
    lists = {}
    for column, values in line.cells.items():
        if column in LIST_COLUMNS:
            lists[column] = [text for value in values for text in cells.many_texts(value, line.where, column)]
        elif not cells.is_empty(values[0]):
            texts[column] = cells.one_text(values[0], line.where, column)
    if "id" in texts:
        texts["id"] = clean_id(texts["id"], line.where)
    if len(line.cells.get("answers", ())) == 1 and len(lists["answers"]) == 1:
        lists["answers"] = [answer.strip() for answer in re.split("[|;]", lists["answers"][0]) if answer.strip()]
    return Entry(line.where, label, texts, lists, [line.extra])


def _exported_entry(line: Line, label: str) -> Entry:
    """Our export keeps text exactly as it was written, spaces and brackets included."""
    texts = {column: cells.exported_text(values[0]) for column, values in line.cells.items()}
    explanation = texts.get("explanation", "")
    answers = texts.get("answers", "")
    lists = {
        "explanation": [explanation] if explanation else [],
        "answers": cells.exported_answers(answers),
    }
    extra = {header: cells.exported_text(value) for header, value in line.extra.items()}
    plain_texts = {column: text for column, text in texts.items() if text and column in _TEXT_COLUMNS}
    return Entry(line.where, label, plain_texts, lists, [extra])


def _settle_split(entry: Entry, split_of_table: Split | None) -> None:
    typed = entry.text("split")
    split = SPLIT_NAMES.get(typed.lower()) if typed else split_of_table
    if typed and not split:
        raise VqaxError(f"{entry.where}: the split is {typed!r}. Use train, val or test.")
    if split_of_table and split != split_of_table:
        raise VqaxError(f"{entry.where}: the split is {typed!r}, but dataset.toml says that this is {split_of_table}.")
    if split:
        entry.texts["split"] = split


def _remove_decimals_from_ids(entries: Sequence[Entry]) -> None:
    """A column of numbers may have gained ".0". One id alone, such as 1.10, says nothing of the kind."""
    with_ids = [entry for entry in entries if entry.text("id")]
    if all(re.fullmatch(r"\d+[.,]00?", entry.text("id")) for entry in with_ids):
        for entry in with_ids:
            entry.texts["id"] = re.split("[.,]", entry.text("id"))[0]


def _merge(lines: Sequence[Entry]) -> Entry:
    first = lines[0]
    if len(lines) == 1:
        return first
    entry = Entry(first.where, first.table, {}, defaultdict(list), [])
    for line in lines:
        entry.extra += line.extra
        differing = [column for column, text in line.texts.items() if entry.texts.setdefault(column, text) != text]
        for column, values in line.lists.items():
            if column in _ADDING_UP or not entry.lists[column]:
                entry.lists[column] += values
            elif values and values != entry.lists[column]:
                differing.append(column)
        if differing and not entry.problem:
            entry.problem = f"{line.where.rpartition('/')[2]} is the same row, and has another {differing[0]}"
    entry.lists["mask"] = list(dict.fromkeys(entry.lists["mask"]))  # each line may name the row's one mask again
    return entry
