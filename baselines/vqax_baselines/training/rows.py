"""Choosing the rows that a model learns from, and those on which its best weights are chosen."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from vqax_baselines.training.folds import hold_out
from vqax_tools.errors import VqaxError, counted
from vqax_tools.release.read import Release
from vqax_tools.schema import Row

_HELD_OUT_ONE_IN = 10
_POOL_COLUMNS = ("image_id", "image_file", "image_sha256", "question", "answer", "answers")


class TrainingRows(NamedTuple):
    explained: list[Row]
    """The rows with a photo, an answer and at least one explanation."""
    answered: list[Row]
    """All rows with a photo and an answer. Only a model's answering can learn from those not also `explained`."""

    @classmethod
    def among(cls, rows: Sequence[Row]) -> "TrainingRows":
        answered = [row for row in rows if row.answer and row.has_photo]
        return cls([row for row in answered if row.explanations], answered)


class Division(NamedTuple):
    train: TrainingRows
    val: TrainingRows
    notes: list[str]
    """What was held out or left out."""


def divide_rows(
    release: Release, dataset: str, split: str, rows: Sequence[Row], *, seed: int, descriptions: bool
) -> Division:
    """Divide the `rows` of a split into train and val, unless the release has a val split that will do.

    With `descriptions`, each row's descriptions take the place of its explanations.

    Raises:
        VqaxError: None of the rows can be learnt from.
    """

    def usable(some_rows: Sequence[Row]) -> TrainingRows:
        if descriptions:
            some_rows = [msgspec.structs.replace(row, explanations=row.descriptions) for row in some_rows]
        return TrainingRows.among(some_rows)

    train = usable(rows)
    _require_rows(train, f"{dataset}/{split}", descriptions)
    notes = _left_out_notes(train, rows, split, descriptions)

    if split == "train" and release.has(dataset, "val"):
        val_rows = list(release.rows(dataset, "val"))
        if TrainingRows.among(val_rows).explained:
            val = usable(val_rows)
            return Division(train, val, notes + _left_out_notes(val, val_rows, "val", descriptions))
        notes.append("No row of val has both an answer and an explanation, so that split is not used.")

    kept, held = hold_out(train.answered, fold=_HELD_OUT_ONE_IN - 1, folds=_HELD_OUT_ONE_IN, seed=seed)
    if not held or not any(row.explanations for row in kept):
        notes.append(f"{split} has too few images to hold any out, so the last weights are kept.")
        return Division(train, TrainingRows([], []), notes)
    how_many = counted(len(held), f"row of {split} was", f"rows of {split} were")
    notes.append(f"{how_many} held out, by image, to choose the best weights.")
    return Division(TrainingRows.among(kept), TrainingRows.among(held), notes)


def pool_rows(release: Release, dataset: str, split: str, val: Sequence[Row]) -> list[Row]:
    """The training rows of the dataset's pool, less those on whose images a score will be taken."""
    pool = release.pool_for(dataset)
    if pool is None or not release.has(pool, "train"):
        return []
    held_out_images = {row.image_id for row in val}
    for part in release.parts(dataset):
        if part.split != split:
            held_out_images.update(row.image_id for row in release.rows(dataset, part.split, ["image_id"]))
    rows = release.rows(pool, "train", _POOL_COLUMNS)
    return [row for row in rows if row.answer and row.has_photo and row.image_id not in held_out_images]


def _require_rows(rows: TrainingRows, part_name: str, descriptions: bool) -> None:
    if not rows.answered:
        raise VqaxError(f"{part_name} has no answers, so there is nothing to learn from. Choose another --split.")
    if rows.explained:
        return
    if descriptions:
        raise VqaxError(
            f"This model learns from descriptions, and {part_name} has none. "
            "Build the release with COCO's captions or a table of descriptions."
        )
    raise VqaxError(
        f"No row of {part_name} has both an answer and an explanation, so there is nothing to learn from. "
        "Collect explanations with `vqax-tools campaign`, or choose another --split."
    )


def _left_out_notes(rows: TrainingRows, all_rows: Sequence[Row], split: str, descriptions: bool) -> list[str]:
    def rows_have(count: int) -> str:
        return counted(count, f"row of {split} has", f"rows of {split} have")

    notes = []
    without_photo = sum(not row.has_photo for row in all_rows)
    if without_photo:
        notes.append(f"{rows_have(without_photo)} no photo. Such rows are not used.")
    unanswered = len(all_rows) - without_photo - len(rows.answered)
    if unanswered:
        notes.append(f"{rows_have(unanswered)} no answer. Such rows are not used.")
    unexplained = len(rows.answered) - len(rows.explained)
    if unexplained:
        lacking = "description" if descriptions else "explanation"
        notes.append(f"{rows_have(unexplained)} no {lacking}. The explainer does not use such rows.")
    return notes
