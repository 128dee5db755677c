"""A model's answers, explanations and attention maps for the rows on the page."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vqax_tools.evaluate.map_files import MapFiles
from vqax_tools.evaluate.predictions import (
    ANSWER_MAPS,
    EXPLANATION_MAPS,
    Predictions,
    Source,
    columns_for_reading,
    map_folder,
    read_predictions,
)
from vqax_tools.io.files import PathLike
from vqax_tools.metrics.accuracy import Grader
from vqax_tools.metrics.options import ReadingOptions
from vqax_tools.release.manifest import Part
from vqax_tools.release.read import Release
from vqax_tools.schema import AnswerRule, Row
from vqax_tools.view.pictures import attention_png
from vqax_tools.view.selection import RowKey


class Prediction(NamedTuple):
    answer: str | None
    explanation: str | None
    is_right: bool | None
    """None where the model or the row has no answer."""


@dataclass(frozen=True)
class ModelOutput:
    predictions: dict[RowKey, Prediction] = field(default_factory=dict)
    maps: dict[RowKey, dict[str, bytes]] = field(default_factory=dict)
    """Each row's PNGs, by the names that their buttons show."""
    notes: list[str] = field(default_factory=list)


def read_model_output(
    release: Release,
    part: Part,
    shown: Collection[RowKey],
    predictions: "Source | None",
    maps: PathLike | None,
    options: ReadingOptions,
) -> ModelOutput:
    """The output is checked against the whole of `part`, and kept for the rows that are `shown`. It may lack rows."""
    info = release.info(part.dataset)
    columns = columns_for_reading(info.answer_rule)
    rows = {row.id: row for row in release.rows(part.dataset, part.split, columns)}
    key_of_id = {key.id: key for key in shown if (key.dataset, key.split) == (part.dataset, part.split)}
    notes = []

    prediction_of_key = {}
    if predictions is not None:
        found = read_predictions(predictions, release, part.dataset, part.split, rows, partial=True, options=options)
        graded = _grade(found, rows, info.answer_rule)
        prediction_of_key = {key: graded[row_id] for row_id, key in key_of_id.items() if row_id in graded}
        notes += found.notes

    maps_of_key: dict[RowKey, dict[str, bytes]] = {}
    for name, path in _map_paths(predictions, maps).items():
        files = MapFiles.for_rows(path, info, rows)
        ids = [row_id for row_id in files.covered(list(rows), partial_ok=True) if row_id in key_of_id]
        for row_id in ids:
            maps_of_key.setdefault(key_of_id[row_id], {})[name] = attention_png(files.read(row_id))
        notes += files.notes(ids)
    return ModelOutput(prediction_of_key, maps_of_key, notes)


def _grade(found: Predictions, rows: Mapping[str, Row], rule: AnswerRule) -> dict[str, Prediction]:
    """Right answers are those of `evaluate --subset majority`."""
    grader = Grader.for_answers(rule, found.decisions.values(), rows.values())
    graded = {}
    for row_id in found.ids:
        answer = found.decisions.get(row_id)
        is_right = None
        if answer is not None and rows[row_id].answer:
            is_right = grader.is_true(answer, rows[row_id])
        graded[row_id] = Prediction(answer, found.explanations.get(row_id), is_right)
    return graded


def _map_paths(predictions: "Source | None", maps: PathLike | None) -> dict[str, Path]:
    """Those in a folder that `predict` wrote. `maps` takes the place of its explanation's maps."""
    paths = {}
    for name in (ANSWER_MAPS, EXPLANATION_MAPS):
        folder = map_folder(predictions, name)
        if folder:
            paths[name] = folder
    if maps:
        paths[EXPLANATION_MAPS] = Path(maps)
    return paths
