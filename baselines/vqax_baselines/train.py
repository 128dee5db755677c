"""`train`: fit one of the paper's systems to a release."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec
import torch

from vqax_baselines.checkpoint import MODEL_FILE, Recipe, load_tensors, save_tensors
from vqax_baselines.curves import plot_curves
from vqax_baselines.examples import Examples, Vocabularies, sentences_of
from vqax_baselines.features.backbone import Backbone
from vqax_baselines.features.extract import Features, extract
from vqax_baselines.fitting import LogEntry, Snapshot, StageData, fit
from vqax_baselines.folds import assign_folds
from vqax_baselines.hardware import Hardware, joined
from vqax_baselines.models.system import Stage, System
from vqax_baselines.settings import Model, Preset, Settings, make_settings
from vqax_tools.errors import VqaxError
from vqax_tools.io.atomic import exclusive, write_file
from vqax_tools.io.files import PathLike
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Dataset, Row, Split

RESUME_FILE, LOG_FILE, CURVES_FILE = "resume.safetensors", "log.jsonl", "curves.svg"
_HELD_OUT_ONE_IN = 10


class TrainReport(msgspec.Struct):
    out: str
    dataset: Dataset
    model: Model
    device: str
    train_rows: int
    val_rows: int
    steps: int
    best_step: int
    val_loss: float | None
    examples_per_second: float | None
    """Of the explainer's training steps after warm-up, data loading included."""
    notes: list[str]


class _Progress(msgspec.Struct):
    recipe: Recipe
    log: list[LogEntry]


def train(
    release: Release | PathLike,
    out: PathLike,
    *,
    dataset: Dataset | None = None,
    model: Model = "pjx",
    preset: Preset = "quick",
    backbone: str | None = None,
    split: Split = "train",
    max_steps: int | None = None,
    seed: int = 0,
    photos: Sequence[PathLike] = (),
    device: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> TrainReport:
    """Train into the folder `out`, or resume the same run there. `changes` overrides fields of `Settings`."""
    release, out = open_release(release), Path(out)
    dataset = release.choose_dataset(dataset, split)
    rows = list(release.rows(dataset, split))
    chosen: dict[str, Any] = {"model": model, "seed": seed}
    if backbone:
        chosen["backbone"] = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    settings = make_settings(preset, dataset, len(rows), **chosen | dict(changes or {}))
    if max_steps:
        capped = {
            name: min(getattr(settings, name), max_steps) for name in settings.__struct_fields__ if "_steps" in name
        }
        settings = msgspec.structs.replace(settings, **capped)
    notes: list[str] = []
    rows, val = _with_val(release, dataset, split, rows, settings, notes)
    pool = _pool(release, split, val, settings, notes)

    with joined(device) as hardware, exclusive(out) if hardware.rank == 0 else nullcontext():
        if settings.batch_size % hardware.processes:
            raise VqaxError(f"A batch of {settings.batch_size} does not divide among {hardware.processes} processes.")
        features = extract(
            rows + val + pool, release, photos, Backbone(settings.backbone, settings.image_size, hardware)
        )
        system, data = prepare(rows, val, pool, features, settings, hardware)
        recipe = Recipe(
            release.digest, dataset, split, settings, features.backbone_digest, features.channels, system.vocabularies
        )
        notes += [f"{out} was already finished, and is unchanged."] * (out / MODEL_FILE).exists()
        log = [entry for entry in _run(system, data, recipe, out, hardware) if entry.stage == "explain"]
    best = min(log, key=lambda entry: (entry.val_loss or 0, -entry.step))
    speeds = sorted(entry.examples_per_second for entry in log if entry.examples_per_second)
    return TrainReport(
        out=str(out),
        dataset=dataset,
        model=model,
        device=str(hardware.device),
        train_rows=len(rows),
        val_rows=len(val),
        steps=log[-1].step,
        best_step=best.step,
        val_loss=best.val_loss,
        examples_per_second=speeds[len(speeds) // 2] if speeds else None,
        notes=notes,
    )


def prepare(
    rows: list[Row], val: list[Row], pool: list[Row], features: Features, settings: Settings, hardware: Hardware
) -> tuple[System, dict[Stage, StageData]]:
    """A new model, and the examples of each of its stages. The answerer learns from `pool` if there is one."""
    vocabularies = Vocabularies.of(pool or rows, rows, settings)
    torch.manual_seed(settings.seed)
    system = System(features.channels, vocabularies, settings).to(hardware.device)

    def examples(some: list[Row], stage: Stage) -> Examples:
        return Examples(some, features, vocabularies, settings, per_sentence=stage != "answer")

    return system, {
        stage: StageData(
            examples(pool if pool and stage == "answer" else rows, stage), examples(val, stage) if val else None
        )
        for stage in system.stages()
    }


def _with_val(
    release: Release, dataset: Dataset, split: Split, rows: list[Row], settings: Settings, notes: list[str]
) -> tuple[list[Row], list[Row]]:
    if split == "train" and release.has(dataset, "val"):
        val = list(release.rows(dataset, "val"))
    else:
        held_out = [fold == _HELD_OUT_ONE_IN - 1 for fold in assign_folds(rows, _HELD_OUT_ONE_IN, settings.seed)]
        val = [row for row, flag in zip(rows, held_out, strict=True) if flag]
        rows = [row for row, flag in zip(rows, held_out, strict=True) if not flag]
        notes.append(f"{len(val):,} rows of {split} were held out, by image, to choose the best weights.")
    if bare := sum(not sentences_of(row, settings) for row in rows):
        if bare == len(rows):
            raise VqaxError(
                f"{settings.model} learns from descriptions, and {dataset}/{split} has none. "
                "Build the release with COCO's captions or a table of descriptions."
            )
        notes.append(f"{bare:,} training rows have no description, so the explainer does not learn from them.")
    return rows, val


def _pool(release: Release, split: Split, val: list[Row], settings: Settings, notes: list[str]) -> list[Row]:
    """The rows of the `vqa` pool whose images no score will be taken on."""
    if not (settings.has_questions and settings.answers and settings.answer_steps):
        return []
    if not release.has("vqa", "train"):
        notes.append("The release has no vqa pool, so the answerer was pre-trained on the explained rows alone.")
        return []
    others = [part.split for part in release.parts("vqa-x") if part.split != split]
    unseen = {row.image_id for row in val} | {
        r.image_id for s in others for r in release.rows("vqa-x", s, ["image_id"])
    }
    columns = ("image_id", "image_file", "image_sha256", "question", "answer", "answers")
    return [row for row in release.rows("vqa", "train", columns) if row.image_id not in unseen]


def _run(system: System, data: dict[Stage, StageData], recipe: Recipe, out: Path, hardware: Hardware) -> list[LogEntry]:
    def save(snapshot: Snapshot) -> None:
        save_tensors(out / RESUME_FILE, snapshot.tensors, _Progress(recipe, snapshot.log))
        write_log(snapshot.log)

    def write_log(log: list[LogEntry]) -> None:
        write_file(out / LOG_FILE, msgspec.json.Encoder().encode_lines(log))
        write_file(out / CURVES_FILE, plot_curves(log))

    start, finished = hardware.from_first(_earlier_run(out, recipe) if hardware.rank == 0 else None)
    log = finished or fit(system, data, hardware, start, save if hardware.rank == 0 else None)
    if hardware.rank == 0:
        if not finished:
            write_log(log)
            save_tensors(out / MODEL_FILE, system.state_dict(), recipe)
        for leftover in (out / RESUME_FILE, *out.glob(".*tmp*")):
            leftover.unlink(missing_ok=True)
    return log


def _earlier_run(out: Path, recipe: Recipe) -> tuple[Snapshot | None, list[LogEntry]]:
    """Where an unfinished run in `out` stood, or the log of a finished one."""
    start, log, earlier = None, [], recipe
    if (out / MODEL_FILE).exists():
        earlier = load_tensors(out / MODEL_FILE, Recipe)[1]
        log = msgspec.json.Decoder(LogEntry).decode_lines((out / LOG_FILE).read_bytes())
    elif (out / RESUME_FILE).exists():
        tensors, progress = load_tensors(out / RESUME_FILE, _Progress)
        start, earlier = Snapshot(progress.log, tensors), progress.recipe
    elif out.exists() and any(not path.name.startswith(".") for path in out.iterdir()):
        raise VqaxError(f"{out} exists and is not a run, so it is left alone. Choose another --out.")
    if earlier != recipe:
        pairs = ((earlier.settings, recipe.settings), (earlier, recipe))
        values = (
            (name, getattr(old, name), getattr(new, name)) for old, new in pairs for name in old.__struct_fields__
        )
        name, was = next((name, was) for name, was, now in values if was != now)
        raise VqaxError(
            f"{out} holds a run with another {name} ({str(was)[:64]}). "
            "Repeat its options to resume, or choose another --out."
        )
    return start, log
