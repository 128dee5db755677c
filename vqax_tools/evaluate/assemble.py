"""Putting each system's sections together into a report, with intervals and p-values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from vqax_tools import __version__
from vqax_tools.evaluate.report import Report
from vqax_tools.evaluate.section import Section
from vqax_tools.io.masks import Floats
from vqax_tools.metrics import bootstrap
from vqax_tools.metrics.options import Options
from vqax_tools.metrics.score import Score


def make_reports(
    names: Sequence[str], sections_by_system: Sequence[Sequence[Section]], all_ids: Sequence[str], options: Options
) -> list[Report]:
    """A report for each system. All are resampled on the same draws from `all_ids`, and tested against the first."""
    place_of_id = {row_id: place for place, row_id in enumerate(all_ids)}
    scores_by_system = [_scores_over_all_rows(sections, place_of_id) for sections in sections_by_system]
    resampled_by_system = _resample(scores_by_system, options)
    first_scores = scores_by_system[0]
    first_resampled = resampled_by_system[0]

    reports = []
    for index, sections in enumerate(sections_by_system):
        scores = scores_by_system[index]
        resampled = resampled_by_system[index]
        report = _merge(names[index], sections, scores, options)
        for key, values in resampled.items():
            report.intervals[key] = bootstrap.interval(values)
            if index > 0 and key in first_scores:
                observed = scores[key].corpus - first_scores[key].corpus
                report.p_values[key] = bootstrap.paired_p_value(observed, values - first_resampled[key])
        reports.append(report)
    return reports


def add_correct_rows(
    reports: Sequence[Report], sections_by_system: Sequence[Sequence[Section]], all_ids: Sequence[str], options: Options
) -> list[Report]:
    """Give each system that has such sections a second report, on the rows that it answered correctly."""
    names = [report.name for report in reports]
    second_reports = make_reports(names, sections_by_system, all_ids, replace(options, per_item=False))
    completed = []
    for report, second in zip(reports, second_reports, strict=True):
        second.signature = report.signature.replace("|subset:all|", f"|subset:{second.subset}|")
        completed.append(msgspec.structs.replace(report, correct=second if second.items else None))
    return completed


def _scores_over_all_rows(sections: Sequence[Section], place_of_id: Mapping[str, int]) -> dict[str, Score]:
    """Give every score an item for each row, so that any two can be paired. A row of zeros counts for nothing."""
    scores = {}
    for section in sections:
        places = [place_of_id[row_id] for row_id in section.ids]
        for key, score in section.scores.items():
            statistics = np.zeros((len(place_of_id), score.statistics.shape[1]))
            statistics[places] = score.statistics
            scores[key] = replace(score, statistics=statistics)
    return scores


def _resample(scores_by_system: Sequence[Mapping[str, Score]], options: Options) -> list[dict[str, Floats]]:
    """For each system and key, the score on each resample."""
    all_scores: dict[tuple[int, str], Score] = {}
    for system, scores in enumerate(scores_by_system):
        for key, score in scores.items():
            all_scores[system, key] = score
    resampled_by_system: list[dict[str, Floats]] = [{} for _ in scores_by_system]
    if all_scores and options.resamples:
        all_values = bootstrap.resample(list(all_scores.values()), options.resamples, options.seed)
        for (system, key), values in zip(all_scores, all_values, strict=True):
            resampled_by_system[system][key] = values
    return resampled_by_system


def _merge(name: str, sections: Sequence[Section], scores: Mapping[str, Score], options: Options) -> Report:
    fields: dict[str, Any] = {key: score.corpus for key, score in scores.items()}
    signature: list[str] = []
    notes: list[str] = []
    for section in sections:
        fields.update(section.details)
        signature += section.signature
        notes += section.notes
    signature += [f"bootstrap:{options.resamples}", f"seed:{options.seed}"]
    if "reading" in fields:
        signature.append(fields["reading"].signature)
    signature.append(f"v:{__version__}")
    if options.per_item:
        fields["per_item"] = _per_item(sections, fields.get("per_item", {}))
    return Report(name=name, notes=notes, signature="|".join(signature), **fields)


def _per_item(sections: Sequence[Section], texts_by_id: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    items = {row_id: dict(texts) for row_id, texts in texts_by_id.items()}
    for section in sections:
        for key, score in section.scores.items():
            for row_id, value in zip(section.ids, score.per_item.tolist(), strict=True):
                items.setdefault(row_id, {})[key] = value
    return items
