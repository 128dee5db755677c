"""The functions behind `evaluate`: read the truth, score each system, and make the reports."""

import os
from collections.abc import Sequence
from pathlib import Path

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.assemble import add_correct_rows, make_reports
from vqax_tools.evaluate.map_files import MapFiles
from vqax_tools.evaluate.map_scores import MapScorer
from vqax_tools.evaluate.prediction_scores import Scored, score_predictions
from vqax_tools.evaluate.predictions import Source, predicted_dataset
from vqax_tools.evaluate.report import Report
from vqax_tools.evaluate.requested import requested_metrics, require_computed
from vqax_tools.evaluate.section import Section
from vqax_tools.evaluate.systems import System, list_systems
from vqax_tools.evaluate.truth import Truth
from vqax_tools.io.files import PathLike, as_paths
from vqax_tools.metrics.maps import release_masks, vqa_hat_maps
from vqax_tools.metrics.options import DEFAULTS, Captions, Correct, Explains, Options, ReadingOptions, Subset
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Split


def evaluate(
    predictions: "Source | None",
    release: Release | PathLike,
    split: Split = "test",
    *,
    maps: PathLike | None = None,
    compare_maps: PathLike | None = None,
    dataset: str | None = None,
    subset: Subset = DEFAULTS.subset,
    correct: Correct | None = DEFAULTS.correct,
    metrics: str | Sequence[str] = DEFAULTS.metrics,
    partial: bool = DEFAULTS.partial,
    explains: Explains | None = DEFAULTS.explains,
    captions: Captions = DEFAULTS.reading.captions,
    id_column: str | None = None,
    answer_column: str | None = None,
    explanation_column: str | None = None,
    text_column: str | None = None,
    grid: int = DEFAULTS.grid,
    resamples: int = DEFAULTS.resamples,
    seed: int = DEFAULTS.seed,
    per_item: bool = DEFAULTS.per_item,
) -> Report:
    """Score one system's answers, explanations and attention maps.

    Args:
        predictions: A file; a folder that `predict` wrote, which may hold maps too; or a list of records, a dict by id
            or a DataFrame. None scores only `maps`.
        release: A release, or its folder.
        split: The split that was predicted.
        maps: Attention maps to hold to people's masks: a folder or an `.npz`.
        compare_maps: A second set of maps to hold the first to.
        dataset: Needed only where the ids do not tell which of the release's datasets is meant.
        subset: Score the explanations of "all" rows, or of those answered like the "majority" or "any" annotator.
        correct: Also score those of the "majority" or "any" subset, as `Report.correct`. `metrics` implies "majority".
        metrics: Those to add of the metrics that run only on request: names such as "spice,bertscore", or "all".
        partial: Allow predictions or maps for only part of the split, or predictions for more than the release has.
        explains: Whether the model explained its "predicted" answer or the "true" one, if the file does not say.
        captions: "full" if texts hold an answer with its explanation, or "explanation". "auto" looks at them.
        id_column: The column of ids. Like the next three, it is needed only where the content leaves a doubt.
        answer_column: The column of the model's answers. A named column is scored even if it equals the truth.
        explanation_column: The column of its explanations.
        text_column: The column of its raw output, which holds either or both.
        grid: The cells a side on which maps are compared.
        resamples: For intervals and significance. 0 computes neither.
        seed: For the resamples and the Random Point baseline.
        per_item: Put each item's scores in the report too.

    Returns:
        The scores, with notes on what was read and left out.

    Raises:
        VqaxError: The predictions do not fit the split, a column is in doubt or is the truth, the split has
            nothing to score them against, a requested metric cannot run, or the release is damaged.
    """
    reports = compare(
        [] if predictions is None else [predictions],
        release,
        split,
        maps=[maps] if maps else [],
        compare_maps=[compare_maps] if compare_maps else [],
        dataset=dataset,
        subset=subset,
        correct=correct,
        metrics=metrics,
        partial=partial,
        explains=explains,
        captions=captions,
        id_column=id_column,
        answer_column=answer_column,
        explanation_column=explanation_column,
        text_column=text_column,
        grid=grid,
        resamples=resamples,
        seed=seed,
        per_item=per_item,
    )
    return reports[0]


def compare(
    predictions: Sequence[Source],
    release: Release | PathLike,
    split: Split = "test",
    *,
    maps: Sequence[PathLike] = (),
    compare_maps: Sequence[PathLike] = (),
    dataset: str | None = None,
    subset: Subset = DEFAULTS.subset,
    correct: Correct | None = DEFAULTS.correct,
    metrics: str | Sequence[str] = DEFAULTS.metrics,
    partial: bool = DEFAULTS.partial,
    explains: Explains | None = DEFAULTS.explains,
    captions: Captions = DEFAULTS.reading.captions,
    id_column: str | None = None,
    answer_column: str | None = None,
    explanation_column: str | None = None,
    text_column: str | None = None,
    grid: int = DEFAULTS.grid,
    resamples: int = DEFAULTS.resamples,
    seed: int = DEFAULTS.seed,
    per_item: bool = DEFAULTS.per_item,
) -> list[Report]:
    """Score several systems, and test each against the first.

    Args:
        predictions: Those of each system, or none.
        maps: A set of maps for each system, in the same order, or none.
        compare_maps: Likewise. All other arguments are those of `evaluate`.

    Returns:
        A report for each system. All but the first have `p_values`.

    Raises:
        VqaxError: As for `evaluate`, or the lists differ in length.
    """
    reading = ReadingOptions(
        captions=captions,
        id_column=id_column,
        answer_column=answer_column,
        explanation_column=explanation_column,
        text_column=text_column,
    )
    options = Options(
        subset=subset,
        correct=correct,
        metrics=requested_metrics(metrics),
        partial=partial,
        explains=explains,
        reading=reading,
        grid=grid,
        resamples=resamples,
        seed=seed,
        per_item=per_item,
    )
    sources = as_paths(predictions) if isinstance(predictions, str | os.PathLike) else predictions
    systems = list_systems(sources, as_paths(maps), as_paths(compare_maps))
    if subset != "all" and not predictions:
        raise VqaxError(f"The {subset} subset narrows explanations, not maps. Give predictions, or drop --subset.")
    if (correct or reading != DEFAULTS.reading) and not predictions:
        raise VqaxError("--correct, --captions and the names of columns are for predictions. Give some, or drop them.")
    release = open_release(release)
    dataset = predicted_dataset(systems[0].predictions, release, dataset, split, id_column)
    truth = Truth(release, dataset, split)

    has_maps = any(system.maps for system in systems)
    human_maps = release_masks(release, dataset, split, grid) if has_maps else {}
    if maps and not human_maps and not compare_maps:
        raise VqaxError(f"{release.path} has no masks for {truth.name}. Build it with them, or drop --maps.")
    map_scorer = MapScorer(human_maps, options)

    results = [_score_system(system, truth, map_scorer, options) for system in systems]
    names = [system.name for system in systems]
    reports = make_reports(names, [result.sections for result in results], list(truth.rows), options)
    return add_correct_rows(reports, [result.correct for result in results], list(truth.rows), options)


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


def _score_system(system: System, truth: Truth, map_scorer: MapScorer, options: Options) -> Scored:
    sections = [Section(signature=truth.signature, notes=truth.warnings)]
    correct = []
    if system.predictions is not None:
        scored = score_predictions(system.predictions, truth, options)
        sections += scored.sections
        correct = scored.correct
    if system.maps:
        maps = MapFiles.for_rows(system.maps, truth.info, truth.rows)
        sections += map_scorer.against_people(maps)
        if system.compare_maps:
            other_maps = MapFiles.for_rows(system.compare_maps, truth.info, truth.rows)
            sections.append(map_scorer.against_maps(maps, other_maps, list(truth.rows)))
    keys = [key for section in sections for key in section.scores]
    require_computed(options.metrics, keys, system.name)
    return Scored(sections, correct)
