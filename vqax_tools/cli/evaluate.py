"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

import typer

from vqax_tools.cli.options import DatasetOption, Json, SeedOption, app
from vqax_tools.cli.output import report
from vqax_tools.cli.reading_options import AnswerColumn, CaptionsOption, ExplanationColumn, IdColumn, TextColumn
from vqax_tools.io.text_tables import TableStyle
from vqax_tools.metrics.options import DEFAULTS, Correct, Explains, Subset
from vqax_tools.schema import Split


@app.command()
def evaluate(
    predictions: Annotated[list[Path] | None, typer.Argument(help="Files, or folders that predict wrote.")] = None,
    release: Annotated[Path | None, typer.Option(help="The release to score against.")] = None,
    split: Split = "test",
    dataset: DatasetOption = None,
    subset: Annotated[
        Subset, typer.Option(help="Score explanations only where the answer is right.")
    ] = DEFAULTS.subset,
    correct: Annotated[Correct | None, typer.Option(help="Add a row for the correctly answered items.")] = None,
    metrics: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Slow ones to add, such as spice,bertscore; or all.")
    ] = None,
    maps: Annotated[list[Path] | None, typer.Option(help="Attention maps, once for each system.")] = None,
    compare_maps: Annotated[list[Path] | None, typer.Option(help="A second set of maps to hold --maps to.")] = None,
    vqa_hat: Annotated[Path | None, typer.Option(help="Score --maps against this folder, not a release.")] = None,
    grid: Annotated[int, typer.Option(help="Cells a side for EMD and rank correlation.")] = DEFAULTS.grid,
    partial: Annotated[bool, typer.Option("--partial", help="Score the rows that both sides have.")] = False,
    explains: Annotated[Explains | None, typer.Option(help="Which answer was explained, for the signature.")] = None,
    captions: CaptionsOption = DEFAULTS.reading.captions,
    id_column: IdColumn = None,
    answer_column: AnswerColumn = None,
    explanation_column: ExplanationColumn = None,
    text_column: TextColumn = None,
    resamples: Annotated[int, typer.Option(min=0, help="For intervals and significance.")] = DEFAULTS.resamples,
    seed: SeedOption = DEFAULTS.seed,
    per_item: Annotated[bool, typer.Option("--per-item", help="Print JSON with every item's text and scores.")] = False,
    style: Annotated[TableStyle, typer.Option("--format")] = "text",
    as_json: Json = False,
) -> None:
    """Score answers, explanations and attention maps."""
    from vqax_tools.evaluate import compare, evaluate_vqa_hat
    from vqax_tools.evaluate.report import render_reports

    needs_release = predictions or compare_maps or dataset or correct or metrics or subset != DEFAULTS.subset
    if vqa_hat and maps and not release and not needs_release:
        reports = evaluate_vqa_hat(
            maps, vqa_hat, partial=partial, grid=grid, resamples=resamples, seed=seed, per_item=per_item
        )
    elif release and not vqa_hat and (predictions or maps):
        reports = compare(
            predictions or (),
            release,
            split,
            maps=maps or (),
            compare_maps=compare_maps or (),
            dataset=dataset,
            subset=subset,
            correct=correct,
            metrics=metrics or (),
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
    else:
        raise typer.BadParameter("Give PREDICTIONS or --maps with --release, or only --maps with --vqa-hat.")
    result = reports[0] if len(reports) == 1 else {"systems": reports}
    report(result, as_json or per_item, render_reports(reports, style))
