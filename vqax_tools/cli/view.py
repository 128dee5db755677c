"""The `view` command."""

from pathlib import Path
from typing import Annotated

import typer

from vqax_tools.cli.options import DatasetOption, Json, PhotosOption, ReleaseArgument, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.cli.reading_options import AnswerColumn, CaptionsOption, ExplanationColumn, IdColumn, TextColumn
from vqax_tools.errors import counted
from vqax_tools.metrics.options import DEFAULTS
from vqax_tools.schema import Split


@app.command()
def view(
    release: ReleaseArgument,
    out: Annotated[Path, typer.Option(help="The page to write.")],
    dataset: DatasetOption = None,
    split: Annotated[Split | None, typer.Option(help="Default: all, with predictions for test.")] = None,
    predictions: Annotated[Path | None, typer.Option(help="A file, or a folder that predict wrote.")] = None,
    maps: Annotated[Path | None, typer.Option(help="Attention maps to go with a file of predictions.")] = None,
    captions: CaptionsOption = DEFAULTS.reading.captions,
    id_column: IdColumn = None,
    answer_column: AnswerColumn = None,
    explanation_column: ExplanationColumn = None,
    text_column: TextColumn = None,
    photos: PhotosOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The most rows on the page.")] = 5000,
    as_json: Json = False,
) -> None:
    """Write a self-contained page of the data and a model's predictions."""
    from vqax_tools.view import view

    result = view(
        release,
        out,
        dataset=dataset,
        split=split,
        predictions=predictions,
        maps=maps,
        captions=captions,
        id_column=id_column,
        answer_column=answer_column,
        explanation_column=explanation_column,
        text_column=text_column,
        photos=photos or (),
        limit=limit,
    )
    report(result, as_json, *note_lines(result.notes), f"Wrote {counted(result.rows, 'row')} to {out}.")
