"""Choosing the columns that hold the model's answers and explanations.

Columns are tried in the order of their headers' ranks, until both are found. A column whose content is the release's
own is passed over, whatever it is called, unless the user named it.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.reading.headers import MARKED, NAMED, PLAIN, SPARE, UNKNOWN, Hint, Role, hint_of
from vqax_tools.evaluate.reading.known import Known
from vqax_tools.evaluate.reading.parsing import ColumnParser, Parsed
from vqax_tools.evaluate.reading.sheet import Sheet
from vqax_tools.evaluate.reading.wrappers import saved_list, unwrap
from vqax_tools.io.tables import cell_text, plain_name
from vqax_tools.metrics.options import ReadingOptions
from vqax_tools.schema import MAX_TEXT_LENGTH

_PARTS: tuple[Role, ...] = ("answer", "explanation")
_SHARE_OF_AGREEMENT = 0.98
_PREDICT_HEADERS = {"id", "answer", "explanation", "explains"}


@dataclass(frozen=True)
class Column:
    """A column that has been parsed."""

    header: str
    hint: Hint
    parsed: Parsed

    def texts(self, part: Role) -> dict[str, str]:
        return self.parsed.answers if part == "answer" else self.parsed.explanations


class Chosen(NamedTuple):
    columns: dict[Role, Column]
    """For "answer" and "explanation", if found. Raw output serves as both."""
    copies: dict[str, str]
    """The headers that were passed over, with what of the release's own they hold."""


class ColumnChooser:
    """Chooses among the columns of one sheet.

    Args:
        sheet: The predictions.
        record_of_id: The number of each row's record.
        known: The split.
        options: What the user said about the columns.
        exempt_ids: The rows that need no answer.
    """

    def __init__(
        self,
        sheet: Sheet,
        record_of_id: Mapping[str, int],
        known: Known,
        options: ReadingOptions,
        exempt_ids: Collection[str],
    ) -> None:
        self._sheet = sheet
        self._record_of_id = record_of_id
        self._id_of_record = {number: row_id for row_id, number in record_of_id.items()}
        self._known = known
        self._options = options
        self._exempt_ids = exempt_ids

    def choose(self, id_header: str) -> Chosen:
        """Raises a `VqaxError` if a choice is in doubt, or if the truth stands where a prediction should."""
        hints = self._hints(id_header)
        copies = self._copies(hints)
        candidates = {header: hint for header, hint in hints.items() if header not in copies}

        chosen: dict[Role, Column] = {}
        parsed_columns: list[Column] = []
        for rank in (NAMED, MARKED, PLAIN, SPARE):
            wanted = [part for part in _PARTS if part not in chosen]
            if not wanted:
                break
            columns = []
            for header, hint in candidates.items():
                if hint.rank == rank and hint.role in (*wanted, "text"):
                    columns.append(self._parse(header, hint))
            for part in wanted:
                fitting = [column for column in columns if column.hint.role in (part, "text") and column.texts(part)]
                if fitting:
                    chosen[part] = self._one_of(fitting, part)
            parsed_columns += columns
        # Failing a column of its own, a part may be in the other's, as where `pred` is "yes because ...".
        for column in parsed_columns:
            for part in _PARTS:
                if part not in chosen and column.texts(part):
                    chosen[part] = column

        if len(chosen) < len(_PARTS):
            chosen |= self._from_unknown_headers(candidates, chosen)
        self._refuse_truth_in_place_of_model(copies, hints, chosen)
        return Chosen(chosen, copies)

    def written(self, header: str, what: str, optional_for: Collection[str] = ()) -> dict[str, str]:
        """A column's text for each id. Only the ids in `optional_for` may lack the field."""
        cells = self._sheet.columns[header]
        texts = {}
        for row_id, number in self._record_of_id.items():
            where = self._sheet.places[number]
            if number not in cells and row_id not in optional_for:
                raise VqaxError(f"{where}: no {what}, though other records have one. Add it; it may be empty.")
            cell = cells.get(number)
            is_nan = isinstance(cell, float) and math.isnan(cell)
            texts[row_id] = "" if is_nan else cell_text(cell, where, what)
        return texts

    def _cells(self, header: str) -> dict[str, Any]:
        """By row id, those that have a value."""
        cells = self._sheet.columns[header].items()
        return {
            self._id_of_record[number]: cell
            for number, cell in cells
            if number in self._id_of_record and cell is not None
        }

    def _hints(self, id_header: str) -> dict[str, Hint]:
        """The columns that may hold predictions."""
        hints = {}
        for header in self._sheet.columns:
            hint = hint_of(header)
            cells = self._cells(header)
            if hint is None or header == id_header or not cells:
                continue
            if hint.role == "text" and not any(isinstance(cell, str | list) for cell in cells.values()):
                hint = hint._replace(rank=UNKNOWN)
            if all(cell == "" for cell in cells.values()):
                hint = hint._replace(rank=max(hint.rank, SPARE))
            hints[header] = hint
        names: dict[Role, str | None] = {
            "text": self._options.text_column,
            "answer": self._options.answer_column,
            "explanation": self._options.explanation_column,
        }
        named: dict[str, Hint] = {}
        for role, name in names.items():
            if name:
                header = self._sheet.require(name, f"--{role}-column")
                named[header] = Hint("text" if header in named else role, NAMED, names_the_model=True)
        return hints | named

    def _copies(self, hints: Mapping[str, Hint]) -> dict[str, str]:
        # `predict` never writes the truth, so a model that has learnt an easy dataset needs no option.
        if set(self._sheet.columns) - {"trained_on_split"} == _PREDICT_HEADERS:
            return {}
        copies = {}
        for header, hint in hints.items():
            copied = None if hint.rank == NAMED else self._known.copied_in(self._cells(header))
            if copied:
                copies[header] = copied
        return copies

    def _parse(self, header: str, hint: Hint) -> Column:
        what = repr(header) if hint.role == "text" else hint.role
        written = self.written(header, what, self._exempt_ids if hint.role == "answer" else ())
        texts = {}
        wrappers: Counter[str] = Counter()
        for row_id, cell in written.items():
            where = self._sheet.places[self._record_of_id[row_id]]
            text, removed = unwrap(cell)
            if len(text) > MAX_TEXT_LENGTH:
                raise VqaxError(f"{where}: the {what} is over the limit of {MAX_TEXT_LENGTH:,} characters. Shorten it.")
            items = saved_list(text) or []
            if len(items) > 1:
                raise VqaxError(f"{where}: the {what} is a list of {len(items):,}. Keep the one that is to be scored.")
            texts[row_id] = text
            wrappers.update(removed)
        parsed = ColumnParser(texts, self._known, f"{self._sheet.name}, column {header!r}").parse(
            hint.role,
            self._options.captions,
            is_named=hint.rank == NAMED,
            is_caption=plain_name(header) == "caption",
        )
        return Column(header, hint, replace(parsed, forms=parsed.forms + wrappers))

    def _one_of(self, columns: Sequence[Column], part: Role) -> Column:
        """Columns of one rank must say the same, as do raw output and the answers that were taken from it."""
        first, *others = sorted(columns, key=lambda column: column.hint.role == "text")
        for other in others:
            pairs = zip(first.texts(part).values(), other.texts(part).values(), strict=True)
            agreeing = sum(plain_name(one) == plain_name(another) for one, another in pairs)
            if first.hint.rank != NAMED and agreeing < _SHARE_OF_AGREEMENT * len(self._record_of_id):
                raise VqaxError(
                    f"{self._sheet.name}: both {first.header!r} and {other.header!r} could be the model's {part}s, "
                    f"and they differ. Name one with --{part}-column, or with --text-column if it is raw output."
                )
        return first

    def _from_unknown_headers(
        self, candidates: Mapping[str, Hint], chosen: Mapping[Role, Column]
    ) -> dict[Role, Column]:
        """A column whose header says nothing is read if it is the only one that could be the model's."""
        if any(column.hint.rank == NAMED for column in chosen.values()):
            return {}
        headers = [header for header, hint in candidates.items() if hint.rank == UNKNOWN and self._is_output(header)]
        if not headers:
            return {}
        if chosen or len(headers) > 1:
            raise VqaxError(
                f"{self._sheet.name}: cannot tell whether {headers[0]!r} is the model's. Name the columns to score "
                "with --answer-column and --explanation-column, or with --text-column for raw output."
            )
        column = self._parse(headers[0], candidates[headers[0]])
        return {part: column for part in _PARTS if column.texts(part)}

    def _is_output(self, header: str) -> bool:
        texts = {}
        for row_id, cell in self._cells(header).items():
            if isinstance(cell, str):
                texts[row_id] = unwrap(cell).text[:MAX_TEXT_LENGTH]
        is_filled = len(texts) > len(self._record_of_id) / 2
        return is_filled and ColumnParser(texts, self._known, header).looks_like_output()

    def _refuse_truth_in_place_of_model(
        self, copies: Mapping[str, str], hints: Mapping[str, Hint], chosen: Mapping[Role, Column]
    ) -> None:
        """The truth is passed over where the model's column stands beside it. Otherwise it may be a perfect model's."""
        tells_model_apart = any(column.hint.names_the_model for column in chosen.values())
        # A header that names the model comes first, since it is the likelier one to be named.
        for header in sorted(copies, key=lambda header: not hints[header].names_the_model):
            hint = hints[header]
            part: Role = "answer" if copies[header] == "answers" else "explanation"
            if copies[header] == "questions" or (hint.rank == UNKNOWN and chosen):
                continue
            if part in chosen:
                is_passed_over = chosen[part].hint.names_the_model or not hint.names_the_model
            else:
                is_passed_over = tells_model_apart and not hint.names_the_model
            if not is_passed_over:
                role = part if part == "answer" else hint.role
                raise VqaxError(
                    f"{self._sheet.name}: {header!r} holds the release's own {copies[header]}, so it is not scored as "
                    f"a model's. If the model really wrote them, say so with --{role}-column {header}. If not, name "
                    "the model's column, or remove this one."
                )
