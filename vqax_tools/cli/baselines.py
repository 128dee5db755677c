"""Commands that need torch."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from vqax_tools.cli.options import DatasetOption, Json, PhotosOption, ReleaseArgument, SeedOption, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.io.text_tables import TableStyle, cell
from vqax_tools.schema import Split

_Preset = Annotated[Literal["quick", "paper"], typer.Option(help="quick takes minutes on a CPU.")]
_Backbone = Annotated[str | None, typer.Option(help="A Hugging Face vision model, by name or folder.")]
_MaxSteps = Annotated[int | None, typer.Option(min=1, help="The most steps for each stage of training.")]
_Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:1. Default: the best there is.")]
_Changes = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")]
_Explain = Annotated[Literal["predicted", "true"], typer.Option(help="Which answer to explain.")]


def _parse(changes: list[str] | None) -> dict[str, str]:
    if not all("=" in change for change in changes or ()):
        raise typer.BadParameter("Write --set NAME=VALUE.")
    return {name.strip(): value.strip() for name, _, value in (change.partition("=") for change in changes or ())}


@app.command()
def train(
    release: ReleaseArgument,
    out: Annotated[Path, typer.Option(help="The run folder. An unfinished run in it is resumed.")],
    dataset: DatasetOption = None,
    model: Literal["pjx", "pjx-descriptions", "pjx-no-attention", "captioner", "gve"] = "pjx",
    preset: _Preset = "quick",
    backbone: _Backbone = None,
    split: Annotated[Split, typer.Option(help="The split to learn from.")] = "train",
    max_steps: _MaxSteps = None,
    finetune: Annotated[bool, typer.Option("--finetune", help="Do not freeze the VQA answerer.")] = False,
    seed: SeedOption = 0,
    photos: PhotosOption = None,
    device: _Device = None,
    changes: _Changes = None,
    as_json: Json = False,
) -> None:
    """Train PJ-X or another of the paper's systems."""
    from vqax_baselines.train import train

    result = train(
        release,
        out,
        dataset=dataset,
        model=model,
        preset=preset,
        backbone=backbone,
        split=split,
        max_steps=max_steps,
        seed=seed,
        photos=photos or (),
        device=device,
        changes={"finetune": finetune, **_parse(changes)},
    )
    if os.environ.get("RANK", "0") == "0":
        summary = (
            f"Trained {model} on {result.train_rows:,} rows ({result.device}, {cell(result.examples_per_second)}/s). "
            f"Kept step {result.best_step:,} of {result.steps:,}, with val loss {cell(result.val_loss)}."
        )
        report(result, as_json, *note_lines(result.notes), summary, f"Wrote {out}.")


@app.command()
def predict(
    run: Annotated[Path, typer.Argument(help="A folder that train wrote.")],
    release: Annotated[Path | None, typer.Option(help="Predict a split of this release.")] = None,
    split: Split = "test",
    image: Annotated[Path | None, typer.Option(help="Or predict this one image.")] = None,
    question: Annotated[str | None, typer.Option(help="The question about --image.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder; for --image, a PNG (default: NAME.attention.png).")
    ] = None,
    explain: _Explain = "predicted",
    beam: Annotated[int, typer.Option(min=1, max=64, help="1 is greedy.")] = 1,
    photos: PhotosOption = None,
    backbone: Annotated[str | None, typer.Option(help="Where the run's backbone is, if it has moved.")] = None,
    device: _Device = None,
    as_json: Json = False,
) -> None:
    """Write answers, explanations and attention maps."""
    from vqax_baselines.predict import predict, predict_image

    if image and explain == "true":
        raise typer.BadParameter("An image has no true answer to explain.", param_hint="--explain")
    if image and not release:
        overlay = out or Path(f"{image.stem}.attention.png")
        one = predict_image(run, image, question, overlay=overlay, beam=beam, backbone=backbone, device=device)
        sentence = f"{one.answer}, because {one.explanation}" if one.answer else one.explanation
        report(one, as_json, sentence, f"Wrote {overlay}.")
    elif release and out and not (image or question):
        result = predict(
            run,
            release,
            out,
            split=split,
            explain=explain,
            beam=beam,
            photos=photos or (),
            backbone=backbone,
            device=device,
        )
        report(result, as_json, *note_lines(result.notes), f"Wrote {result.items:,} predictions to {out}.")
    else:
        raise typer.BadParameter("Give --release and --out, or --image.")


@app.command()
def baselines(
    release: ReleaseArgument,
    out: Annotated[Path, typer.Option(help="A folder for the runs and their predictions.")],
    dataset: Annotated[Literal["vqa-x", "act-x"] | None, typer.Option(help="Default: each one.")] = None,
    split: Annotated[Split, typer.Option(help="The split to score on.")] = "test",
    explain: _Explain = "true",
    preset: _Preset = "quick",
    backbone: _Backbone = None,
    max_steps: _MaxSteps = None,
    seed: SeedOption = 0,
    photos: PhotosOption = None,
    device: _Device = None,
    changes: _Changes = None,
    style: Annotated[TableStyle, typer.Option("--format")] = "text",
    as_json: Json = False,
) -> None:
    """Train every system of the paper and print its tables."""
    from vqax_baselines.reproduce import run_baselines
    from vqax_tools.evaluate.report import render_reports

    result = run_baselines(
        release,
        out,
        dataset=dataset,
        split=split,
        explain=explain,
        preset=preset,
        backbone=backbone,
        max_steps=max_steps,
        seed=seed,
        photos=photos or (),
        device=device,
        changes=_parse(changes),
    )
    tables = [f"{name}\n\n{render_reports(reports, style)}\n" for name, reports in result.datasets.items()]
    report(result, as_json, *tables, *note_lines(result.notes))


@app.command()
def validate(
    release: ReleaseArgument,
    previous: Annotated[Path | None, typer.Option(help="An earlier release or its validation.json.")] = None,
    seed: SeedOption = 0,
    backbone: _Backbone = None,
    photos: PhotosOption = None,
    device: _Device = None,
    changes: _Changes = None,
    as_json: Json = False,
) -> None:
    """Check a release, then train PJ-X on it to see whether its parts belong together."""
    from vqax_baselines.validation import validate
    from vqax_baselines.validation.report import render_validation

    result = validate(
        release,
        previous=previous,
        seed=seed,
        backbone=backbone,
        photos=photos or (),
        device=device,
        changes=_parse(changes),
    )
    report(result, as_json, render_validation(result))
    raise typer.Exit({"pass": 0, "fail": 1, "inconclusive": 3}[result.verdict])


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="A folder for all that it makes.")] = Path("demo"), as_json: Json = False
) -> None:
    """Build, validate, train, score and show the generated sample."""
    from vqax_baselines.demo import demo
    from vqax_tools.evaluate.report import render_reports

    result = demo(out, announce=lambda step: typer.echo(step, err=True))
    report(result, as_json, f"Validation: {result.verdict}\n", render_reports([result.scores]), f"\nOpen {result.page}")
