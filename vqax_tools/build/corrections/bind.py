"""Turning typed lines into corrections, by looking up what each of them replaces."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from vqax_tools.build.corrections.apply import (
    SENTENCE_COLUMN,
    Corrections,
    exact_fingerprint,
    field_of,
    loose_fingerprint,
    value_of,
)
from vqax_tools.build.corrections.table import TypedCorrection, refuse_corrections
from vqax_tools.build.draft import Draft
from vqax_tools.datasets.own.cells import many_texts
from vqax_tools.errors import VqaxError
from vqax_tools.io.ids import IdMatcher
from vqax_tools.io.tables import plain_name
from vqax_tools.release.manifest import Correction
from vqax_tools.schema import Column, DatasetInfo, Row

_CORRECTABLE = [
    *(Column(name, "string") for name in ("question", "answer", "question_type", "answer_type", "category")),
    *(Column(name, "string") for name in ("image_license", "image_url", "video_id")),
    Column("answers", "string", is_list=True),
]
_PYTHON_TYPES: dict[str, Any] = {"string": str, "int64": int, "float64": float, "bool": bool}

PhotoDigest = Callable[[Draft, Row], str | None]


class _Target(NamedTuple):
    """The row that a line names."""

    draft: Draft
    id: str
    row: Row | None
    """With the remembered corrections made. None if it is dropped, or could not be read."""


def bind(
    lines: Sequence[TypedCorrection], drafts: Sequence[Draft], remembered: Corrections, photo_digest: PhotoDigest
) -> Corrections:
    """The remembered corrections and the new ones. A line that was given before changes only its reason.

    Every line refers to the rows as they are without any of the new lines, so their order does not matter.
    """
    finder = _TargetFinder(drafts, remembered)
    entries = remembered.entries
    seen: set[tuple[str, str, str, str]] = set()
    errors = []
    for line in lines:
        try:
            target = finder.find(line)
            column = _column_name(line, target.draft.info)
            cell = (target.draft.info.name, target.id, column or line.action, line.old)
            if cell in seen and line.action != "undo":
                raise VqaxError("an earlier line corrects the same thing. Keep one")
            seen.add(cell)
            entries = _with_line(entries, line._replace(column=column), target, photo_digest)
        except VqaxError as error:
            errors.append(f"{line.where}, id {line.id}: {str(error).rstrip('.')}.")
    refuse_corrections(errors)
    return Corrections(entries)


class _TargetFinder:
    def __init__(self, drafts: Sequence[Draft], remembered: Corrections) -> None:
        self._remembered = remembered
        self._matchers = []
        for draft in drafts:
            ids = {*draft.rows, *(rejection.id for rejection in draft.rejected)}
            ids |= {
                entry.id
                for entry in remembered.entries
                if (entry.dataset, entry.split) == (draft.info.name, draft.split)
            }
            self._matchers.append((draft, IdMatcher(ids)))

    def find(self, line: TypedCorrection) -> _Target:
        found = []
        for draft, matcher in self._matchers:
            row_id = matcher.find(line.id)
            # A pool repeats the ids of its dataset, so it has to be named.
            is_meant = draft.info.name == line.dataset if line.dataset else not draft.info.is_pool
            if row_id and is_meant:
                found.append((draft, row_id))
        found = [(draft, row_id) for draft, row_id in found if row_id == line.id] or found
        if not found:
            built = ", ".join(draft.name for draft, _ in self._matchers)
            raise VqaxError(f"no row of {built} has this id. Correct it, remove the line, or build its split too")
        names = sorted({draft.info.name for draft, _ in found})
        if len(names) > 1:
            raise VqaxError(f"{' and '.join(names)} both have this id. Say which in a column called dataset")
        draft, row_id = found[0]
        row = draft.rows.get(row_id)
        return _Target(draft, row_id, self._remembered.corrected_row(draft.info, row) if row else None)


def _column_name(line: TypedCorrection, info: DatasetInfo) -> str:
    """In our spelling. "Explanation 1" is "explanation", as in a table of rows."""
    if not line.column or line.action == "drop-photo":
        return ""
    plain = plain_name(line.column)
    sentence = re.fullmatch(r"(explanation|description)(?:s|([1-9]\d{0,3}))?", plain)
    if sentence:
        return plain.rstrip("0123456789") + (f"_{sentence[2]}" if sentence[2] not in (None, "1") else "")
    names = [column.name for column in (*_CORRECTABLE, *info.extra_columns)]
    for name in names:
        if plain_name(name) == plain:
            return name
    raise VqaxError(
        f"{line.column!r} cannot be corrected. Use explanation, explanation_2, description, {', '.join(names)}"
    )


def _with_line(
    entries: list[Correction], line: TypedCorrection, target: _Target, photo_digest: PhotoDigest
) -> list[Correction]:
    of_row = [entry for entry in entries if (entry.dataset, entry.id) == (target.draft.info.name, target.id)]
    if line.action == "undo":
        undone = [entry for entry in of_row if not line.column or field_of(entry.column or "") == field_of(line.column)]
        return [entry for entry in entries if entry not in undone]
    repeated = [entry for entry in of_row if entry.line == _line_fingerprint(line)]
    if repeated:
        return [msgspec.structs.replace(entry, reason=line.reason) if entry in repeated else entry for entry in entries]
    for new in _corrections_for(line, target, photo_digest):
        superseded = [entry for entry in of_row if _supersedes(new, entry)]
        entries = [entry for entry in entries if entry not in superseded]
        entries.append(_taking_over(new, superseded))
    return entries


def _line_fingerprint(line: TypedCorrection) -> str:
    return exact_fingerprint([line.action, line.column, line.value, line.old])


def _supersedes(new: Correction, earlier: Correction) -> bool:
    """Whether the new correction changes or removes what the earlier one put there."""
    if earlier.action == "drop-photo" or not earlier.column or new.action == "drop-photo":
        return False
    if not new.column:
        return True  # the row is dropped, and no text of it should stay in the manifest
    if field_of(new.column) != field_of(earlier.column):
        return False
    if not SENTENCE_COLUMN.fullmatch(new.column):
        return True
    if earlier.action == "drop":
        return False
    return exact_fingerprint(earlier.value) in new.old or loose_fingerprint(earlier.value) in new.old


def _taking_over(new: Correction, superseded: Sequence[Correction]) -> Correction:
    """Upstream files still have what the earlier corrections replaced, so the new one must know that too."""
    if not new.column:
        return new
    inherited = [fingerprint for entry in superseded for fingerprint in entry.old]
    was_added = any(entry.adds_sentence for entry in superseded)
    return msgspec.structs.replace(
        new,
        old=list(dict.fromkeys([*inherited, *new.old])),
        copies_kept=new.copies_kept + sum(entry.copies_kept for entry in superseded),
        adds_sentence=new.adds_sentence or (was_added and new.action == "set"),
    )


def _corrections_for(line: TypedCorrection, target: _Target, photo_digest: PhotoDigest) -> list[Correction]:
    draft, row_id, row = target
    base = Correction(
        dataset=draft.info.name,
        split=draft.split,
        id=row_id,
        action="drop",
        reason=line.reason,
        line=_line_fingerprint(line),
    )
    if line.action == "drop" and not line.column:
        return [base]
    if not row:
        raise VqaxError("the row is dropped, or cannot be read from its source. Undo that, or mend the source")
    if line.action == "drop-photo":
        if not row.has_photo:
            return []
        old = [exact_fingerprint(row.image_id)]
        return [msgspec.structs.replace(base, action="drop-photo", old=old, photo_sha256=photo_digest(draft, row))]
    if line.column in ("explanations", "descriptions"):
        return _for_whole_list(base, line, getattr(row, line.column))
    if SENTENCE_COLUMN.fullmatch(line.column):
        return [_for_sentence(base, line, getattr(row, field_of(line.column)))]
    return [_for_value(base, line, row, draft.info)]


def _for_value(base: Correction, line: TypedCorrection, row: Row, info: DatasetInfo) -> Correction:
    current = value_of(row, line.column)
    if line.old and line.old != str(current).strip():
        raise VqaxError(f"its {line.column} is {current!r}, and not the old value that the line gives")
    column = next(column for column in (*_CORRECTABLE, *info.extra_columns) if column.name == line.column)
    python_type = _PYTHON_TYPES[column.kind]
    try:
        if column.is_list:
            texts = many_texts(line.value, "the value", column.name)
            value: Any = [msgspec.convert(text, python_type, strict=False) for text in texts]
        else:
            value = msgspec.convert(line.value, python_type, strict=False) if line.value else None
    except msgspec.ValidationError:
        raise VqaxError(f"{column.name} holds values of the type {column.kind}, and {line.value!r} is none") from None
    action = "set" if line.value else "drop"
    return msgspec.structs.replace(
        base, action=action, column=column.name, value=value, old=[exact_fingerprint(current)]
    )


def _for_sentence(base: Correction, line: TypedCorrection, sentences: Sequence[str]) -> Correction:
    kind, _, number = line.column.partition("_")
    position = int(number or 1) - 1
    if line.old:
        stripped = [sentence.strip() for sentence in sentences]
        if line.old not in stripped:
            raise VqaxError(f"no {kind} of the row is the old text that the line gives")
        position = stripped.index(line.old)
    if line.action == "set" and position == len(sentences):
        return msgspec.structs.replace(base, action="set", column=line.column, value=line.value, adds_sentence=True)
    if position >= len(sentences):
        raise VqaxError(f"the row has no {line.column}: it has {len(sentences)}")
    return _replacing(base, line.column, sentences, position, line.value or None)


def _replacing(base: Correction, column: str, sentences: Sequence[str], position: int, value: str | None) -> Correction:
    old = sentences[position]
    has_near_twin = [loose_fingerprint(text) for text in sentences].count(loose_fingerprint(old)) > 1
    return msgspec.structs.replace(
        base,
        action="set" if value else "drop",
        column=column,
        value=value,
        old=[exact_fingerprint(old) if has_near_twin else loose_fingerprint(old)],
        copies_kept=sentences.count(old) - 1,
    )


def _for_whole_list(base: Correction, line: TypedCorrection, sentences: Sequence[str]) -> list[Correction]:
    """A new list is taken apart into the sentences that go and those that come."""
    kind = line.column.removesuffix("s")
    if len(sentences) > 1 and not line.value.startswith("["):
        raise VqaxError(f'the row has {len(sentences)} {line.column}. Name one, as {kind}_2, or set ["all", "of them"]')
    wanted = many_texts(line.value, "the value", line.column)
    corrections = []
    for sentence in dict.fromkeys(sentences):
        if sentence not in wanted:
            old = [exact_fingerprint(sentence)]
            corrections.append(msgspec.structs.replace(base, column=kind, old=old))
    for sentence in wanted:
        if sentence not in sentences:
            corrections.append(
                msgspec.structs.replace(base, action="set", column=kind, value=sentence, adds_sentence=True)
            )
    return corrections
