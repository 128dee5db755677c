"""Validating one dataset, so that each row is tested by a model that never saw its image.

Every split is divided into three folds. For each fold, a PJ-X is trained on the other two folds of the largest split,
and tested on that fold of all splits.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from vqax_baselines.explainers.pjx import PJX_DESIGN
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features, extract
from vqax_baselines.features.photos import Photos
from vqax_baselines.hardware import Hardware
from vqax_baselines.models.inference import infer
from vqax_baselines.models.system import System
from vqax_baselines.options import TrainingOptions
from vqax_baselines.settings import Settings, make_settings
from vqax_baselines.training.fit_system import new_system, stage_data
from vqax_baselines.training.folds import group_of, hold_out
from vqax_baselines.training.loop import run_stages
from vqax_baselines.training.rows import TrainingRows
from vqax_baselines.validation.scores import Prediction, attention_and_masks, held_out_scores, with_masks
from vqax_baselines.validation.swaps import Comparison, compare_masks, compare_texts
from vqax_baselines.validation.verdicts import controls_and_causes, suspects
from vqax_tools.errors import VqaxError, counted
from vqax_tools.metrics.maps import HumanMaps, release_masks
from vqax_tools.release.read import Release
from vqax_tools.release.validation import Control, DatasetValidation
from vqax_tools.schema import GRID, DatasetInfo, Row

FOLDS = 3
_FEWEST_IMAGES = 2 * FOLDS
_FEWEST_STEPS = 300
_MOST_SUSPECTS = 500

_Splits = Mapping[str, list[Row]]


class _Evidence(NamedTuple):
    comparisons: dict[str, list[Comparison]]
    """By what was swapped."""
    predictions: list[Prediction]
    """For the last split, on which the report's scores are taken."""


def validation_settings(options: TrainingOptions, *, has_questions: bool, row_count: int) -> Settings:
    """The `quick` preset in one joint stage, and shorter, since there are three runs in place of one."""
    if options.changes.get("model", options.model) != options.model:
        raise VqaxError(f"`validate` always trains {options.model}, whose controls it knows. Leave out --set model.")
    joint = dataclasses.replace(options, changes={"answer_steps": 0, **options.changes})
    settings = make_settings(joint, has_questions=has_questions, row_count=row_count)
    if "explain_steps" in options.changes:
        return settings
    return msgspec.structs.replace(settings, explain_steps=max(_FEWEST_STEPS, settings.explain_steps * 2 // 3))


def validate_dataset(
    release: Release, dataset: str, photos: Photos, backbone: Backbone, options: TrainingOptions
) -> DatasetValidation:
    info = release.info(dataset)
    splits, notes = _rows_to_judge(release, dataset)
    if not splits:
        return _undecided(dataset, "no row has both an answer and an explanation", 0, notes)
    splits, features = _with_features(splits, photos, backbone)

    largest = max(splits, key=lambda split: len(splits[split]))
    images = len({group_of(row) for row in splits[largest]})
    if images < _FEWEST_IMAGES:
        return _undecided(dataset, f"{counted(images, 'image is', 'images are')} too few to train on", images, notes)

    settings = validation_settings(options, has_questions=info.has_questions, row_count=len(splits[largest]))
    masks = {split: release_masks(release, dataset, split, GRID) for split in splits}
    evidence = _cross_validate(splits, largest, masks, features, settings, backbone.hardware)

    answers = {row.answer for row in _all_rows(splits)}
    controls, causes = controls_and_causes(evidence.comparisons, answers_vary=len(answers) > 1)
    last_split = list(splits)[-1]
    return DatasetValidation(
        dataset=dataset,
        held_out_rows=len(evidence.predictions),
        scores=held_out_scores(evidence.predictions, masks[last_split], info.answer_rule),
        controls=controls,
        causes=causes,
        suspects=suspects(evidence.comparisons)[:_MOST_SUSPECTS],
        notes=notes + _language_notes(info),
    )


def _rows_to_judge(release: Release, dataset: str) -> tuple[_Splits, list[str]]:
    """The rows with a photo, an answer and an explanation, by split, and notes that count the others."""
    splits: dict[str, list[Row]] = {}
    notes = []
    for part in release.parts(dataset):
        rows = list(release.rows(dataset, part.split))
        pictured = [row for row in rows if row.has_photo]
        usable = TrainingRows.among(rows)
        if usable.explained:
            splits[part.split] = usable.explained
        lacking = {
            "photo": len(rows) - len(pictured),
            "answer": len(pictured) - len(usable.answered),
            "explanation": len(usable.answered) - len(usable.explained),
        }
        for what, count in lacking.items():
            if count:
                how_many = counted(count, f"row of {part.split} has", f"rows of {part.split} have")
                notes.append(f"{how_many} no {what}. Such rows are not judged.")
    return splits, notes


def _with_features(splits: _Splits, photos: Photos, backbone: Backbone) -> tuple[_Splits, Features]:
    """The rows with their photos' digests. All go through at once, so that one message counts all that are missing."""
    rows = photos.with_digests(_all_rows(splits))
    identified = {}
    start = 0
    for split, split_rows in splits.items():
        identified[split] = rows[start : start + len(split_rows)]
        start += len(split_rows)
    return identified, extract(rows, photos, backbone)


def _cross_validate(
    splits: _Splits,
    largest: str,
    masks: Mapping[str, HumanMaps],
    features: Features,
    settings: Settings,
    hardware: Hardware,
) -> _Evidence:
    last_split = list(splits)[-1]
    evidence = _Evidence(defaultdict(list), [])
    for fold in range(FOLDS):
        train_rows, held_out = _divide(splits, largest, fold, settings.seed)
        system = _trained_pjx(train_rows, features, settings, hardware)
        random = np.random.default_rng(settings.seed)

        for split, rows in held_out.items():
            if not rows:
                continue
            comparisons = compare_texts(system, split, rows, features, hardware, random)
            predictions = []
            if masks[split] or split == last_split:
                outputs = infer(system, rows, features, hardware)
                predictions = [Prediction(row, output) for row, output in zip(rows, outputs, strict=True)]
            masked = with_masks(predictions, masks[split])
            if masked:
                attention, human = attention_and_masks(masked, masks[split])
                comparisons |= compare_masks(split, [prediction.row for prediction in masked], attention, human, random)

            for swapped, results in comparisons.items():
                evidence.comparisons[swapped] += results
            if split == last_split:
                evidence.predictions.extend(predictions)
    return evidence


def _divide(splits: _Splits, largest: str, fold: int, seed: int) -> tuple[list[Row], _Splits]:
    """The rows to train on for a fold, and those of each split to test on."""
    kept = {}
    held_out = {}
    for split, rows in splits.items():
        kept[split], held_out[split] = hold_out(rows, fold, FOLDS, seed)
    # Splits may share a photo, as when upstream files hold one picture under two ids.
    held_out_images = {row.image_sha256 for row in _all_rows(held_out)}
    return [row for row in kept[largest] if row.image_sha256 not in held_out_images], held_out


def _trained_pjx(rows: Sequence[Row], features: Features, settings: Settings, hardware: Hardware) -> System:
    if not rows:
        raise VqaxError("A fold leaves no row to train on, as the rows share too few photos. Add rows with others.")
    train = TrainingRows.among(rows)
    system = new_system(train, features, settings, PJX_DESIGN, hardware)
    run_stages(system, stage_data(system, features, train), hardware)
    return system


def _all_rows(splits: _Splits) -> list[Row]:
    return [row for rows in splits.values() for row in rows]


def _undecided(dataset: str, reason: str, images: int, notes: list[str]) -> DatasetValidation:
    control = Control("image", "inconclusive", reason, images)
    return DatasetValidation(
        dataset, held_out_rows=0, scores={}, controls=[control], causes=[], suspects=[], notes=notes
    )


def _language_notes(info: DatasetInfo) -> list[str]:
    if not info.language:
        return []
    language, _, _region = info.language.lower().replace("_", "-").partition("-")
    if language in ("en", "eng"):
        return []
    return [f"The text scores assume English, and this dataset's language is {info.language}. The controls do not."]
