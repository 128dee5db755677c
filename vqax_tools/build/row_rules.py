"""What a row's text must be like to go into a release."""

import dataclasses

import msgspec

from vqax_tools.build.draft import Draft
from vqax_tools.release.manifest import Rejection
from vqax_tools.schema import MAX_TEXT_LENGTH, Row, id_order, id_problem

_CORRECT_IT = "Correct the record."


def without_invalid_rows(draft: Draft) -> Draft:
    """The valid rows, in the order of their ids."""
    rejections = (_rejection(row, draft) for row in draft.rows.values())
    valid = draft.without([rejection for rejection in rejections if rejection])
    in_order = {row_id: valid.rows[row_id] for row_id in sorted(valid.rows, key=id_order)}
    return dataclasses.replace(valid, rows=in_order)


def _rejection(row: Row, draft: Draft) -> Rejection | None:
    problem = id_problem(row.id)
    if problem:
        return draft.rejection(row.id, f"its id {problem}", "Give the row another id.")
    is_hidden = draft.split in draft.info.hidden_splits
    has_answer = bool(row.answer) or is_hidden
    if draft.info.has_questions and not (row.question and has_answer):
        lacking = "answer" if row.question else "question"
        remedy = f"Give --sources {draft.dataset.files_needed(draft.split)}."
        return draft.rejection(row.id, f"its {lacking} is missing", remedy)
    if not (has_answer and row.image_id):
        return draft.rejection(row.id, "its answer or its image id is empty", _CORRECT_IT)
    may_lack_explanation = is_hidden or draft.info.is_pool or draft.info.rows_may_wait
    if not row.explanations and not may_lack_explanation:
        remedy = "Add one, or an explain campaign on it, or remove the record."
        return draft.rejection(row.id, "it has no explanation", remedy)
    if max(map(len, [row.question or "", row.answer, *row.explanations])) > MAX_TEXT_LENGTH:
        reason = f"a text is longer than the limit of {MAX_TEXT_LENGTH:,} characters"
        return draft.rejection(row.id, reason, "Shorten it.")
    if not _can_be_saved(row):
        return draft.rejection(row.id, "a text holds half of a Unicode surrogate pair", _CORRECT_IT)
    return None


def _can_be_saved(row: Row) -> bool:
    """Encoding the row tries all its fields at once."""
    try:
        msgspec.msgpack.encode(row)
    except UnicodeEncodeError:
        return False
    return True
