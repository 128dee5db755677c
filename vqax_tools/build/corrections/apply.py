"""Making a release's corrections in the rows of any source.

A correction knows what it replaces by fingerprints, not by a position and not by the text itself. So it finds a
sentence wherever a later source has it, changes nothing that upstream has mended meanwhile, and does not keep
alive the very text that it was meant to remove.
"""

import dataclasses
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from vqax_tools.build.draft import Draft
from vqax_tools.errors import counted
from vqax_tools.release.manifest import Correction, Finding
from vqax_tools.schema import COLUMNS, DatasetInfo, Row, words

SENTENCE_COLUMN = re.compile(r"(explanation|description)(?:_(\d+))?")


def exact_fingerprint(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def loose_fingerprint(sentence: str) -> str:
    """It also fits NLX-GPT's copy of a sentence, which has no capitals and full stops.

    >>> loose_fingerprint("It is red.") == loose_fingerprint("it is red")
    True
    """
    return exact_fingerprint(words(sentence))


def field_of(column: str) -> str:
    """The field of a row that a correction's column is in.

    >>> field_of("explanation_2"), field_of("answer")
    ('explanations', 'answer')
    """
    sentence = SENTENCE_COLUMN.fullmatch(column)
    return sentence[1] + "s" if sentence else column


def value_of(row: Row, field: str) -> Any:
    return getattr(row, field) if field in COLUMNS else row.extra.get(field)


class Corrections:
    """Corrections, ready to be looked up by row."""

    def __init__(self, entries: Sequence[Correction] = ()) -> None:
        self.entries = list(entries)
        self._by_row: dict[tuple[str, str], list[Correction]] = defaultdict(list)
        self._removed_image_ids: set[tuple[str, str]] = set()
        self._removed_digests: set[str] = set()
        for entry in entries:
            if entry.action != "drop-photo":
                self._by_row[entry.dataset, entry.id].append(entry)
                continue
            self._removed_image_ids.update((entry.dataset, fingerprint) for fingerprint in entry.old)
            if entry.photo_sha256:
                self._removed_digests.add(entry.photo_sha256)

    def applied_to(self, draft: Draft) -> Draft:
        if not self.entries:
            return draft
        corrected = (self.corrected_row(draft.info, row) for row in draft.rows.values())
        rejected = [entry for entry in draft.rejected if not self._drops_row(draft.info.name, entry.id)]
        return dataclasses.replace(draft, rows={row.id: row for row in corrected if row}, rejected=rejected)

    def corrected_row(self, info: DatasetInfo, row: Row) -> Row | None:
        """None if the row is dropped. Correcting a row twice is the same as once."""
        if self._drops_row(info.name, row.id):
            return None
        for entry in self._by_row.get((info.name, row.id), ()):
            row = _corrected(row, entry)
        return self.without_removed_photo(info, row)

    def without_removed_photo(self, info: DatasetInfo, row: Row) -> Row:
        """Nothing stays by which the photo could be found, nor a name that may be private."""
        if not self.removes_photo_of(info, row):
            return row
        is_public = info.is_public_photo(row.image_file)
        image_id = row.image_id if is_public else f"removed-{exact_fingerprint(row.image_id)}"
        return msgspec.structs.replace(
            row,
            image=None,
            image_id=image_id,
            image_file="",
            image_sha256=None,
            image_url=None,
            image_license=None,
            width=row.width if row.masks else None,
            height=row.height if row.masks else None,
        )

    def removes_photo_of(self, info: DatasetInfo, row: Row) -> bool:
        """The same bytes under another name are the same photo."""
        if not self._removed_image_ids or not row.has_photo:
            return False
        has_removed_id = (info.name, exact_fingerprint(row.image_id)) in self._removed_image_ids
        return has_removed_id or row.image_sha256 in self._removed_digests

    def stale_findings(self, draft: Draft) -> Iterator[Finding]:
        """For the corrections of this split that find nothing to correct in `draft`, which is not yet corrected."""
        of_split = [entry for entry in self.entries if (entry.dataset, entry.split) == (draft.info.name, draft.split)]
        ids = [entry.id for entry in of_split if not self._still_applies(entry, draft)]
        if ids:
            subject = counted(len(ids), "correction no longer applies", "corrections no longer apply")
            message = f"{draft.name}: {subject}, because the sources have changed. The action undo forgets one"
            yield Finding("stale-correction", "warning", message, ids)

    def _drops_row(self, dataset: str, row_id: str) -> bool:
        return any(entry.action == "drop" and not entry.column for entry in self._by_row.get((dataset, row_id), ()))

    def _still_applies(self, entry: Correction, draft: Draft) -> bool:
        row = draft.rows.get(entry.id)
        if entry.action == "drop" and not entry.column:
            is_rejected = any(rejection.id == entry.id for rejection in draft.rejected)
            return bool(row) or is_rejected or draft.extends_release  # a release has lost the row already
        if not row:
            return self._drops_row(entry.dataset, entry.id)
        if entry.action == "drop-photo":
            return not row.has_photo or self.removes_photo_of(draft.info, row)
        if _corrected(row, entry) != row:
            return True
        current = value_of(row, field_of(entry.column or ""))
        if not SENTENCE_COLUMN.fullmatch(entry.column or ""):
            return bool(current == entry.value)
        return entry.value in current if entry.action == "set" else draft.extends_release


def _corrected(row: Row, entry: Correction) -> Row:
    assert entry.column
    field = field_of(entry.column)
    if field == "explanations":
        annotators = row.explanation_annotators or [None] * len(row.explanations)
        pairs = _corrected_sentences(list(zip(row.explanations, annotators, strict=True)), entry)
        if [text for text, _ in pairs] == row.explanations:
            return row
        return msgspec.structs.replace(
            row, explanations=[text for text, _ in pairs], explanation_annotators=[who for _, who in pairs]
        )
    if field == "descriptions":
        pairs = _corrected_sentences([(text, None) for text in row.descriptions], entry)
        return msgspec.structs.replace(row, descriptions=[text for text, _ in pairs])
    if exact_fingerprint(value_of(row, field)) not in entry.old:
        return row
    if field in COLUMNS:
        return msgspec.structs.replace(row, **{field: entry.value})
    return msgspec.structs.replace(row, extra=row.extra | {field: entry.value})


def _corrected_sentences(pairs: list[tuple[str, str | None]], entry: Correction) -> list[tuple[str, str | None]]:
    """Each sentence comes with its annotator, who stays the author of a sentence that is mended."""
    has_value = any(text == entry.value for text, _ in pairs)
    copies_to_keep = entry.copies_kept
    corrected = []
    for text, annotator in pairs:
        is_old = exact_fingerprint(text) in entry.old or loose_fingerprint(text) in entry.old
        if not is_old or text == entry.value:
            corrected.append((text, annotator))
        elif copies_to_keep:
            copies_to_keep -= 1
            corrected.append((text, annotator))
        elif entry.action == "set" and not has_value:
            has_value = True
            corrected.append((entry.value, annotator))
    if entry.adds_sentence and not has_value:
        # Before any collected sentences, where a later build would put it too.
        upstream_count = sum(annotator is None for _, annotator in corrected)
        corrected.insert(upstream_count, (entry.value, None))
    return corrected
