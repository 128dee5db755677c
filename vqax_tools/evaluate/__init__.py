"""`evaluate`: score predictions and attention maps against a release, or maps against VQA-HAT."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack, get_args

import numpy as np

from vqax_tools import __version__
from vqax_tools.errors import VqaxError, require_choice
from vqax_tools.evaluate.predictions import (
    ANSWER_MAPS,
    EXPLANATION_MAPS,
    Captions,
    Explains,
    predicted_dataset,
    read_predictions,
)
from vqax_tools.evaluate.report import Report
from vqax_tools.evaluate.system import Subset, System, score_predictions
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.io.masks import GRID
from vqax_tools.metrics import bootstrap, pointing
from vqax_tools.metrics.maps import HumanMaps, MapFiles, release_masks, vqa_hat_maps
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Dataset, Split

RESAMPLES = 1000
_COLUMNS = ("image_id", "question", "answer", "answers", "answer_type", "explanations")


class Options(TypedDict, total=False):
    dataset: Dataset | None
    subset: Subset
    """Score the explanations of `all` rows, or of those answered like the `majority` or like `any` annotator."""
    partial: bool
    """Allow predictions or maps for only part of the split."""
    explains: Explains | None
    """Whether the model explained the `predicted` or the `true` answer, where the file does not say."""
    captions: Captions
    grid: int
    resamples: int
    seed: int
    per_item: bool


def evaluate(
    predictions: PathLike | None,
    release: Release | PathLike,
    split: Split = "test",
    *,
    maps: PathLike | None = None,
    compare_maps: PathLike | None = None,
    **options: Unpack[Options],
) -> Report:
    """Score one system: a predictions file, its `maps`, or the folder that `predict` wrote, which has both."""
    (report,) = compare(
        [predictions] if predictions else [],
        release,
        split,
        maps=[maps] if maps else [],
        compare_maps=[compare_maps] if compare_maps else [],
        **options,
    )
    return report


def compare(
    predictions: Sequence[PathLike],
    release: Release | PathLike,
    split: Split = "test",
    *,
    maps: Sequence[PathLike] = (),
    compare_maps: Sequence[PathLike] = (),
    **options: Unpack[Options],
) -> list[Report]:
    """Score several systems, and test each against the first. `maps` and `compare_maps` go with them in order."""
    require_choice("subset", subset := options.get("subset", "all"), get_args(Subset))
    predictions, maps, compare_maps = map(as_paths, (predictions, maps, compare_maps))
    _check_counts(predictions, maps, compare_maps, options)
    release = open_release(release)
    dataset = predicted_dataset(next(iter(predictions), None), release, options.get("dataset"), split)
    rows = {row.id: row for row in release.rows(dataset, split, _COLUMNS)}
    signature = [f"release:{release.digest[:12]}", f"split:{dataset}/{split}"]
    systems = _systems(predictions or maps, list(rows), signature)

    training = []
    if predictions and split != "train" and release.has(dataset, "train"):
        for batch in release.batches(release.part(dataset, "train"), ["explanations"]):
            training += batch["explanations"].flatten().to_pylist()
    for system, path in zip(systems, predictions, strict=False):
        partial, captions = options.get("partial", False), options.get("captions", "auto")
        read = read_predictions(path, release, dataset, split, rows, partial=partial, captions=captions)
        read.explains = options.get("explains") or read.explains
        score_predictions(system, read, rows, subset, training)

    own: Sequence[Path | None] = maps or [_folder(path, EXPLANATION_MAPS) for path in predictions]
    other: Sequence[Path | None] = compare_maps or [_folder(p, ANSWER_MAPS) for p in predictions or maps]
    if any(own):
        human = release_masks(release, dataset, split, options.get("grid", GRID))
        if not human and maps and not compare_maps:
            raise VqaxError(f"{release.path} has no masks for {dataset}/{split}. Build it with them, or drop --maps.")
        _score_pointing(systems, own, other, human, options)
    return _finish(systems, options)


def evaluate_vqa_hat(maps: Sequence[PathLike], folder: PathLike, **options: Unpack[Options]) -> list[Report]:
    """Score maps, named by VQA v1 question id, against a VQA-HAT folder."""
    maps = as_paths(maps)
    _check_counts((), maps, (), options)
    human = vqa_hat_maps(Path(folder), options.get("grid", GRID))
    systems = _systems(maps, list(human), [f"human:vqa-hat/{len(human)}"])
    _score_pointing(systems, maps, [None] * len(maps), human, options)
    return _finish(systems, options)


def _check_counts(
    predictions: Sequence[object], maps: Sequence[object], others: Sequence[object], options: Options
) -> None:
    if len({len(paths) for paths in (predictions, maps, others) if paths}) != 1 or not (predictions or maps):
        raise VqaxError("Give predictions, --maps or both. With several systems, repeat each option once for each.")
    if not 2 <= options.get("grid", GRID) <= pointing.MAX_GRID:
        raise VqaxError(f"The grid must have from 2 to {pointing.MAX_GRID} cells a side.")


def _folder(predictions: PathLike, name: str) -> Path | None:
    return path if (path := Path(predictions, name)).is_dir() else None


def _systems(paths: Sequence[PathLike], ids: list[str], signature: list[str]) -> list[System]:
    names = [Path(path).stem for path in paths]
    names = names if len(set(names)) == len(names) else list(map(str, paths))
    place_of = {row_id: place for place, row_id in enumerate(ids)}
    return [System(Report(name=name), place_of, signature=signature.copy()) for name in names]


def _score_pointing(
    systems: list[System], own: Sequence[Path | None], other: Sequence[Path | None], human: HumanMaps, options: Options
) -> None:
    grid, partial = options.get("grid", GRID), options.get("partial", False)
    baselines: dict[tuple[str, ...], dict[str, pointing.PointingScores]] = {}
    for system, own_path, other_path in zip(systems, own, other, strict=True):
        if not own_path:
            continue
        files, report = MapFiles(own_path), system.report
        system.signature.append(pointing.conventions(grid))
        if ids := files.covered(list(human), partial_ok=partial):
            annotators = [human[row_id] for row_id in ids]
            system.add(pointing.score_maps(files.on_grid(ids, grid), pointing.consensus(annotators)), ids, scale=1)
            if tuple(ids) not in baselines:
                baselines[tuple(ids)] = pointing.baselines(annotators, options.get("seed", 0))
            report.pointing_items, report.pointing_baselines = len(ids), baselines[tuple(ids)]
            system.signature += [f"partial-maps:{len(ids)}/{len(human)}"] * (len(ids) < len(human))
        if other_path:
            others = MapFiles(other_path)
            ids = others.covered(files.covered(list(system.place_of), partial_ok=True), partial_ok=partial)
            report.between_maps = pointing.summarize_maps(files.on_grid(ids, grid), others.on_grid(ids, grid))


def _finish(systems: list[System], options: Options) -> list[Report]:
    resamples, seed = options.get("resamples", RESAMPLES), options.get("seed", 0)
    if resamples:
        drawn = iter(bootstrap.resample([s for system in systems for s in system.scores.values()], resamples, seed))
        samples = [{name: next(drawn) for name in system.scores} for system in systems]
        for system, own in zip(systems, samples, strict=True):
            system.report.intervals = {name: bootstrap.interval(values) for name, values in own.items()}
            for name in [name for name in own if name in samples[0] and own is not samples[0]]:
                observed = system.scores[name].corpus - systems[0].scores[name].corpus
                system.report.p_values[name] = bootstrap.paired_p_value(
                    observed, np.subtract(own[name], samples[0][name])
                )
    for system in systems:
        system.report.per_item = system.per_item() if options.get("per_item") else {}
        system.report.signature = "|".join(
            [*system.signature, f"bootstrap:{resamples}", f"seed:{seed}", f"v:{__version__}"]
        )
    return [system.report for system in systems]
