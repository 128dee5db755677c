"""`baselines`: train every system of the paper on a release, and make its tables."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from vqax_baselines.explainers.registry import EXPLAINERS
from vqax_baselines.options import Explain, Preset, TrainingOptions
from vqax_baselines.predict import predict, rows_to_predict
from vqax_baselines.train import train_with
from vqax_tools.errors import VqaxError
from vqax_tools.evaluate import compare, evaluate
from vqax_tools.evaluate.predictions import ANSWER_MAPS
from vqax_tools.evaluate.report import Report
from vqax_tools.io.files import PathLike
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Split


class BaselinesReport(msgspec.Struct):
    datasets: dict[str, list[Report]]
    """The scores of each system, by dataset. PJ-X comes first, and the others are tested against it."""
    notes: list[str]
    """Which systems and rows were left out, and which runs were already finished."""


def run_baselines(
    release: Release | PathLike,
    out: PathLike,
    *,
    dataset: str | None = None,
    split: Split = "test",
    explain: Explain = "true",
    preset: Preset = TrainingOptions.preset,
    backbone: str | None = None,
    max_steps: int | None = None,
    seed: int = TrainingOptions.seed,
    photos: Sequence[PathLike] = (),
    device: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> BaselinesReport:
    """Train each of the paper's systems on train, and score it. Running it again resumes.

    Args:
        release: A release, or its folder.
        out: The folder for DATASET/runs/SYSTEM and DATASET/predictions/SYSTEM. With another `split` or `explain`
            than the paper's, the predictions go to DATASET/predictions-SPLIT-EXPLAIN/SYSTEM.
        dataset: By default each explained dataset of the release.
        split: The split to score on.
        explain: Whether to explain the "true" answers, as the paper does, or the "predicted" ones.
        preset: As for `train`.
        backbone: As for `train`.
        max_steps: As for `train`.
        seed: Of the training and of the scores' intervals.
        photos: As for `train`.
        device: As for `train`.
        changes: As for `train`. They apply to every system.

    Returns:
        The scores of each system.

    Raises:
        VqaxError: The split cannot be scored, or `train` or `predict` raised.
    """
    options = TrainingOptions(
        preset=preset,
        backbone=backbone,
        max_steps=max_steps,
        seed=seed,
        photos=photos,
        device=device,
        changes=changes or {},
    )
    if "model" in options.changes:
        raise VqaxError("`baselines` trains every system, so the model cannot be set. For one, use `train --model`.")
    release = open_release(release)
    names = [dataset] if dataset else release.explained_datasets
    if not names:
        raise VqaxError(f"{release.path} holds only unexplained pools, so there is nothing to train on.")
    for name in names:  # before hours of training
        _require_scorable(release, name, split, explain)

    reports = {}
    notes = []
    for name in names:
        reports[name], dataset_notes = _run_dataset(release, name, split, explain, options, Path(out, name))
        notes += dataset_notes
    return BaselinesReport(reports, list(dict.fromkeys(notes)))


def _require_scorable(release: Release, dataset: str, split: Split, explain: Explain) -> None:
    rows = release.rows(dataset, split, ["answer", "explanations"])
    if not any(row.answer and row.explanations for row in rows):
        raise VqaxError(
            f"No row of {dataset}/{split} has both an answer and an explanation, so it cannot be scored. "
            "Choose another --split."
        )
    rows_to_predict(release, dataset, split, explain)


def _run_dataset(
    release: Release, dataset: str, split: Split, explain: Explain, options: TrainingOptions, out: Path
) -> tuple[list[Report], list[str]]:
    systems = _paper_systems(options, has_questions=release.info(dataset).has_questions)
    notes = []
    if not any(row.descriptions for row in release.rows(dataset, "train", ["descriptions"])):
        left_out = [name for name in systems if EXPLAINERS[systems[name].model].learns_descriptions]
        systems = {name: systems[name] for name in systems if name not in left_out}
        notes.append(f"{dataset} has no descriptions, so {' and '.join(left_out)} were left out.")

    is_papers_protocol = split == "test" and explain == "true"
    predictions = out / ("predictions" if is_papers_protocol else f"predictions-{split}-{explain}")
    for name, system_options in systems.items():
        run = out / "runs" / name
        notes += train_with(system_options, release, dataset, "train", run).notes
        predict(
            run, release, predictions / name, split=split, explain=explain, photos=options.photos, device=options.device
        )

    folders = [predictions / name for name in systems]
    # Rows whose photo was removed have no predictions.
    partial = not all(row.has_photo for row in release.rows(dataset, split, ["image_file"]))
    reports = compare(folders, release, split, dataset=dataset, partial=partial, seed=options.seed)
    if release.part(dataset, split).counts.masks:
        # The paper also scores where the first system looked to answer.
        first = folders[0]
        answer_maps = evaluate(
            None, release, split, dataset=dataset, maps=first / ANSWER_MAPS, partial=partial, seed=options.seed
        )
        reports.append(msgspec.structs.replace(answer_maps, name=f"{first.name}, {ANSWER_MAPS}"))
    return reports, notes


def _paper_systems(options: TrainingOptions, *, has_questions: bool) -> dict[str, TrainingOptions]:
    """The options for each line of the paper's tables, by its name."""
    systems = {}
    variants = {}
    for model, explainer in EXPLAINERS.items():
        if not explainer.in_paper:
            continue
        systems[model] = dataclasses.replace(options, model=model)
        if has_questions:
            for name, changes in explainer.question_variants.items():
                variants[name] = dataclasses.replace(options, model=model, changes={**options.changes, **changes})
    return systems | variants
