"""The functions behind `evaluate`: read the truth, score each system, and make the reports."""

from collections.abc import Sequence
from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.assemble import make_reports
from vqax_tools.evaluate.map_files import MapFiles
from vqax_tools.evaluate.map_scores import MapScorer
from vqax_tools.evaluate.prediction_scores import score_predictions
from vqax_tools.evaluate.predictions import predicted_dataset
from vqax_tools.evaluate.report import Report
from vqax_tools.evaluate.section import Section
from vqax_tools.evaluate.systems import System, list_systems
from vqax_tools.evaluate.truth import Truth
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.metrics.maps import release_masks, vqa_hat_maps
from vqax_tools.metrics.options import DEFAULTS, Captions, Explains, Options, Subset
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Split


def evaluate(
    predictions: PathLike | None,
    release: Release | PathLike,
    split: Split = "test",
    *,
    maps: PathLike | None = None,
    compare_maps: PathLike | None = None,
    dataset: str | None = None,
    subset: Subset = DEFAULTS.subset,
    partial: bool = DEFAULTS.partial,
    explains: Explains | None = DEFAULTS.explains,
    captions: Captions = DEFAULTS.captions,
    grid: int = DEFAULTS.grid,
    resamples: int = DEFAULTS.resamples,
    seed: int = DEFAULTS.seed,
    per_item: bool = DEFAULTS.per_item,
) -> Report:
    """Score one system's answers, explanations and attention maps.

    Args:
        predictions: A file, or a folder that `predict` wrote, which may hold maps too. None scores only `maps`.
        release: A release, or its folder.
        split: The split that was predicted.
        maps: Attention maps to hold to people's masks: a folder or an `.npz`.
        compare_maps: A second set of maps to hold the first to.
        dataset: Needed only where the ids do not tell which of the release's datasets is meant.
        subset: Score the explanations of "all" rows, or of those answered like the "majority" or "any" annotator.
        partial: Allow predictions or maps for only part of the split.
        explains: Whether the model explained its "predicted" answer or the "true" one, if the file does not say.
        captions: "full" if captions are "ANSWER because EXPLANATION", or "explanation". "auto" looks at them.
        grid: The cells a side on which maps are compared.
        resamples: For intervals and significance. 0 computes neither.
        seed: For the resamples and the Random Point baseline.
        per_item: Put each item's scores in the report too.

    Returns:
        The scores, with notes on what was read and left out.

    Raises:
        VqaxError: The predictions do not fit the split, the split has nothing to score them against, or the release
            is damaged.
    """
    reports = compare(
        [predictions] if predictions else [],
        release,
        split,
        maps=[maps] if maps else [],
        compare_maps=[compare_maps] if compare_maps else [],
        dataset=dataset,
        subset=subset,
        partial=partial,
        explains=explains,
        captions=captions,
        grid=grid,
        resamples=resamples,
        seed=seed,
        per_item=per_item,
    )
    return reports[0]


def compare(
    predictions: Sequence[PathLike],
    release: Release | PathLike,
    split: Split = "test",
    *,
    maps: Sequence[PathLike] = (),
    compare_maps: Sequence[PathLike] = (),
    dataset: str | None = None,
    subset: Subset = DEFAULTS.subset,
    partial: bool = DEFAULTS.partial,
    explains: Explains | None = DEFAULTS.explains,
    captions: Captions = DEFAULTS.captions,
    grid: int = DEFAULTS.grid,
    resamples: int = DEFAULTS.resamples,
    seed: int = DEFAULTS.seed,
    per_item: bool = DEFAULTS.per_item,
) -> list[Report]:
    """Score several systems, and test each against the first.

    Args:
        predictions: A file or folder for each system, or none.
        maps: A set of maps for each system, in the same order, or none.
        compare_maps: Likewise. All other arguments are those of `evaluate`.

    Returns:
        A report for each system. All but the first have `p_values`.

    Raises:
        VqaxError: As for `evaluate`, or the lists differ in length.
    """
    options = Options(
        subset=subset,
        partial=partial,
        explains=explains,
        captions=captions,
        grid=grid,
        resamples=resamples,
        seed=seed,
        per_item=per_item,
    )
    systems = list_systems(as_paths(predictions), as_paths(maps), as_paths(compare_maps))
    if subset != "all" and not predictions:
        raise VqaxError(f"The {subset} subset narrows explanations, not maps. Give predictions, or drop --subset.")
    release = open_release(release)
    dataset = predicted_dataset(systems[0].predictions, release, dataset, split)
    truth = Truth(release, dataset, split)

    has_maps = any(system.maps for system in systems)
    human_maps = release_masks(release, dataset, split, grid) if has_maps else {}
    if maps and not human_maps and not compare_maps:
        raise VqaxError(f"{release.path} has no masks for {truth.name}. Build it with them, or drop --maps.")
    map_scorer = MapScorer(human_maps, options)

    sections = [_score_system(system, truth, map_scorer, options) for system in systems]
    return make_reports([system.name for system in systems], sections, list(truth.rows), options)


def evaluate_vqa_hat(
    maps: Sequence[PathLike],
    folder: PathLike,
    *,
    partial: bool = DEFAULTS.partial,
    grid: int = DEFAULTS.grid,
    resamples: int = DEFAULTS.resamples,
    seed: int = DEFAULTS.seed,
    per_item: bool = DEFAULTS.per_item,
) -> list[Report]:
    """Score attention maps against VQA-HAT, and test each system against the first.

    Args:
        maps: A set of maps for each system, named by VQA v1's question ids.
        folder: Where VQA-HAT's PNG files are. All other arguments are those of `evaluate`.

    Returns:
        A report for each system.

    Raises:
        VqaxError: The folder holds no such files, or a map is missing or cannot be read.
    """
    options = Options(partial=partial, grid=grid, resamples=resamples, seed=seed, per_item=per_item)
    paths = as_paths(maps)
    systems = list_systems([], paths, [])
    human_maps = vqa_hat_maps(Path(folder), grid)
    map_scorer = MapScorer(human_maps, options)
    heading = Section(signature=[f"human:vqa-hat/{len(human_maps)}"])
    sections = [[heading, *map_scorer.against_people(MapFiles(path))] for path in paths]
    return make_reports([system.name for system in systems], sections, list(human_maps), options)


def _score_system(system: System, truth: Truth, map_scorer: MapScorer, options: Options) -> list[Section]:
    sections = [Section(signature=truth.signature, notes=truth.warnings)]
    if system.predictions:
        sections += score_predictions(system.predictions, truth, options)
    if system.maps:
        maps = MapFiles.for_rows(system.maps, truth.info, truth.rows)
        sections += map_scorer.against_people(maps)
        if system.compare_maps:
            other_maps = MapFiles.for_rows(system.compare_maps, truth.info, truth.rows)
            sections.append(map_scorer.against_maps(maps, other_maps, list(truth.rows)))
    return sections
