"""The function behind `view`: choose the rows, add the model's output and the photos, and write the page."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from vqax_tools.errors import VqaxError
from vqax_tools.evaluate.predictions import Source, predicted_dataset
from vqax_tools.io.files import PathLike
from vqax_tools.io.outputs import require_own_file, write_own_file
from vqax_tools.metrics.options import DEFAULTS, Captions, ReadingOptions
from vqax_tools.release.read import Release, open_release
from vqax_tools.schema import Split
from vqax_tools.view.model_output import ModelOutput, read_model_output
from vqax_tools.view.page import render_page
from vqax_tools.view.selection import select_parts, select_rows
from vqax_tools.view.thumbnails import make_thumbnails

LIMIT = 5_000
_JOB_NAME = "view"


class ViewReport(msgspec.Struct):
    """What `view` wrote."""

    out: str
    """The page's path."""
    rows: int
    """How many rows it shows."""
    notes: list[str]
    """What was read and what was left out. The page shows them too."""


def view(
    release: Release | PathLike,
    out: PathLike,
    *,
    dataset: str | None = None,
    split: Split | None = None,
    predictions: "Source | None" = None,
    maps: PathLike | None = None,
    captions: Captions = DEFAULTS.reading.captions,
    id_column: str | None = None,
    answer_column: str | None = None,
    explanation_column: str | None = None,
    text_column: str | None = None,
    photos: Sequence[PathLike] = (),
    limit: int = LIMIT,
) -> ViewReport:
    """Write one HTML file that shows a release's rows, with a model's output beside them.

    Args:
        release: A release, or its folder.
        out: The page. An existing file is replaced only if `view` wrote it and nobody has changed it.
        dataset: By default the one that the predictions are for, or else all.
        split: By default all. Predictions and maps are then for test.
        predictions: A file, a folder that `predict` wrote, a list, a dict or a DataFrame.
        maps: Attention maps to go with a file of predictions.
        captions: "full" if texts hold an answer with its explanation, or "explanation". "auto" looks at them.
        id_column: The column of ids. Like the next three, it is needed only where the content leaves a doubt.
        answer_column: The column of the model's answers.
        explanation_column: The column of its explanations.
        text_column: The column of its raw output.
        photos: Folders or archives with the photos that the release only links.
        limit: The most rows on the page. Validation's suspects come first, and then test rows.

    Returns:
        The path, the number of rows and the notes.

    Raises:
        VqaxError: `out` is someone's own file, the predictions do not fit the split, or the release is damaged.
    """
    out = Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise VqaxError(f"{out} would be a web page. Give it a name that ends in .html.")
    reading = ReadingOptions(
        captions=captions,
        id_column=id_column,
        answer_column=answer_column,
        explanation_column=explanation_column,
        text_column=text_column,
    )
    if limit < 1:
        raise VqaxError("The limit must be at least 1 row.")
    require_own_file(out, _JOB_NAME)
    release = open_release(release)

    has_model_output = predictions is not None or bool(maps)
    if dataset or has_model_output:
        dataset = predicted_dataset(predictions, release, dataset, split, id_column)
    parts = select_parts(release, dataset, split)
    selection = select_rows(release, parts, limit)
    model_output = ModelOutput()
    if dataset and has_model_output:
        predicted_part = release.part(dataset, split or "test")
        model_output = read_model_output(release, predicted_part, selection.rows, predictions, maps, reading)
    thumbnails = make_thumbnails(release, selection.rows, photos)

    notes = [*selection.notes, *thumbnails.notes, *model_output.notes]
    page = render_page(release, parts, selection, model_output, thumbnails, notes)
    write_own_file(out, page.encode(), _JOB_NAME)
    return ViewReport(str(out), len(selection.rows), notes)
