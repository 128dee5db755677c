"""`train`: fit an explainer to a release."""

import dataclasses
import statistics
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec

from vqax_baselines.checkpoint import Recipe
from vqax_baselines.explainers.definition import TrainingJob
from vqax_baselines.explainers.registry import EXPLAINERS
from vqax_baselines.features.photos import photos_of_release
from vqax_baselines.hardware import Hardware, joined
from vqax_baselines.options import Preset, TrainingOptions
from vqax_baselines.training.log import LogEntry, Snapshot
from vqax_baselines.training.rows import Division, TrainingRows, divide_rows
from vqax_baselines.training.run_folder import RunFolder
from vqax_tools.errors import require_choice
from vqax_tools.io.atomic import exclusive
from vqax_tools.io.files import PathLike
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Row, Split


class TrainReport(msgspec.Struct):
    """The figures are those of the last stage of training. A model that takes no steps has 0 or None."""

    out: str
    dataset: str
    model: str
    device: str
    train_rows: int
    """The rows whose sentences were learnt."""
    val_rows: int
    """The rows on whose sentences the best weights were chosen."""
    steps: int
    best_step: int
    """The step whose weights were kept."""
    val_loss: float | None
    """At `best_step`."""
    examples_per_second: float | None
    """The median after warm-up, data loading included."""
    notes: list[str]
    """What was held out, left out or already done."""


def train(
    release: Release | PathLike,
    out: PathLike,
    *,
    dataset: str | None = None,
    model: str = TrainingOptions.model,
    preset: Preset = TrainingOptions.preset,
    backbone: str | None = None,
    split: Split = "train",
    max_steps: int | None = None,
    seed: int = TrainingOptions.seed,
    photos: Sequence[PathLike] = (),
    device: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> TrainReport:
    """Train a model into a run folder, or resume the same run there.

    Args:
        release: A release, or its folder.
        out: The run folder. It must be new, empty, or hold a run with the same release and options.
        dataset: Needed only if the release has several with this split.
        model: A name from `explainers.registry.EXPLAINERS`.
        preset: "quick" takes minutes on a CPU. "paper" has the paper's sizes.
        backbone: A Hugging Face vision model, by name or folder, in place of the preset's.
        split: The split to learn from.
        max_steps: The most steps for each stage of training.
        seed: On a CPU, the same seed gives the same weights.
        photos: Folders and archives that hold the photos which the release only links.
        device: Such as "cpu" or "cuda:1". By default the best there is.
        changes: Values for the model's settings, such as the fields of `Settings`. They may be text, as typed, and
            they override the other arguments.

    Returns:
        What was trained, on how many rows, and how well.

    Raises:
        VqaxError: An option is bad, no row can be learnt from, a photo is missing, or `out` holds something else.
    """
    options = TrainingOptions(
        model=model,
        preset=preset,
        backbone=backbone,
        max_steps=max_steps,
        seed=seed,
        photos=photos,
        device=device,
        changes=changes or {},
    )
    opened = open_release(release)
    return train_with(options, opened, opened.choose_dataset(dataset, split), split, Path(out))


def train_with(options: TrainingOptions, release: Release, dataset: str, split: Split, out: Path) -> TrainReport:
    """`train`, with its options as one object."""
    options = dataclasses.replace(options, model=options.changes.get("model", options.model))
    require_choice("model", options.model, EXPLAINERS)
    explainer = EXPLAINERS[options.model]

    rows = list(release.rows(dataset, split))
    settings, backbone_digest = explainer.configure(options, release.info(dataset), _row_count(rows))
    recipe = Recipe(release.digest, dataset, split, msgspec.to_builtins(settings), backbone_digest)
    division = divide_rows(
        release, dataset, split, rows, seed=recipe.settings["seed"], descriptions=explainer.learns_descriptions
    )

    with joined(options.device) as hardware, exclusive(out) if hardware.is_first else nullcontext():
        run = RunFolder(out, recipe, hardware)
        log = run.finished_log()
        if log is None:
            with photos_of_release(release, options.photos) as photos:
                job = TrainingJob(
                    recipe=recipe,
                    train=division.train,
                    val=division.val,
                    photos=photos,
                    release=release,
                    run=run,
                    hardware=hardware,
                )
                fitted = explainer.fit(job)
            log = list(fitted.log)
            run.save_model(fitted.state, Snapshot(log, dict(fitted.tensors)))
            notes = list(fitted.notes)
        else:
            notes = [f"{out} was already finished, and is unchanged."]
        notes += run.close(log)
    return _report(out, recipe, division, log, hardware, notes)


def _row_count(rows: Sequence[Row]) -> int:
    """The size of the training set. A model that learns descriptions may have one without any explanations."""
    usable = TrainingRows.among(rows)
    return len(usable.explained or usable.answered)


def _report(
    out: Path, recipe: Recipe, division: Division, log: Sequence[LogEntry], hardware: Hardware, notes: list[str]
) -> TrainReport:
    last_stage = [entry for entry in log if entry.stage == log[-1].stage]
    # Without a val loss, the last step is the one that was kept.
    best = min(last_stage, key=lambda entry: (entry.val_loss or 0, -entry.step), default=None)
    speeds = [entry.examples_per_second for entry in last_stage if entry.examples_per_second]
    return TrainReport(
        out=str(out),
        dataset=recipe.dataset,
        model=recipe.model,
        device=str(hardware.device),
        train_rows=len(division.train.explained),
        val_rows=len(division.val.explained),
        steps=log[-1].step if log else 0,
        best_step=best.step if best else 0,
        val_loss=best.val_loss if best else None,
        examples_per_second=statistics.median_high(speeds) if speeds else None,
        notes=division.notes + notes,
    )
