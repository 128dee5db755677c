"""`baselines`: train every system of the paper on a release, and make its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from vqax_baselines.predict import predict
from vqax_baselines.settings import MODELS, Model, Preset, Settings
from vqax_baselines.train import train
from vqax_tools.evaluate import compare, evaluate
from vqax_tools.evaluate.predictions import ANSWER_MAPS
from vqax_tools.evaluate.report import Report
from vqax_tools.io.files import PathLike
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Dataset, Split


class BaselinesReport(msgspec.Struct):
    datasets: dict[str, list[Report]]
    """PJ-X comes first, and the others are tested against it."""
    notes: list[str]


def run_baselines(
    release: Release | PathLike,
    out: PathLike,
    *,
    dataset: Dataset | None = None,
    split: Split = "test",
    explain: Literal["predicted", "true"] = "true",
    preset: Preset = "quick",
    backbone: str | None = None,
    max_steps: int | None = None,
    seed: int = 0,
    photos: Sequence[PathLike] = (),
    device: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> BaselinesReport:
    """Train on train and score on `split`, into `out`/DATASET/{runs,predictions}/SYSTEM. Running it again resumes."""
    release, result = open_release(release), BaselinesReport({}, [])
    for name in [dataset] if dataset else release.explained_datasets:
        has_masks = release.part(name, split).counts.masks
        systems: dict[str, tuple[Model, dict[str, Any]]] = {model: (model, {}) for model in MODELS}
        if name == "vqa-x":
            systems["pjx-finetuned"] = ("pjx", {"finetune": True})
        if not any(row.descriptions for row in release.rows(name, "train", ["descriptions"])):
            systems = {key: value for key, value in systems.items() if not Settings(model=value[0]).learns_descriptions}
            result.notes.append(f"{name} has no descriptions, so pjx-descriptions and gve were left out.")
        folders = []
        for system, (model, own) in systems.items():
            run, predictions = (Path(out, name, kind, system) for kind in ("runs", "predictions"))
            trained = train(
                release,
                run,
                dataset=name,
                model=model,
                preset=preset,
                backbone=backbone,
                max_steps=max_steps,
                seed=seed,
                photos=photos,
                device=device,
                changes={**(changes or {}), **own},
            )
            result.notes += [note for note in trained.notes if note not in result.notes]
            folders.append(
                predict(run, release, predictions, split=split, explain=explain, photos=photos, device=device).out
            )
        result.datasets[name] = compare(folders, release, split, dataset=name, seed=seed)
        if has_masks:
            answer_maps = evaluate(None, release, split, dataset=name, maps=Path(folders[0], ANSWER_MAPS), seed=seed)
            result.datasets[name].append(msgspec.structs.replace(answer_maps, name="pjx, ans-att"))
    return result
