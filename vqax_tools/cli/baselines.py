"""Commands that need torch. It is imported only once one of them runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vqax_baselines.explainers.registry import EXPLAINERS
from vqax_baselines.options import Explain, Preset, TrainingOptions
from vqax_tools.cli.options import DatasetOption, Json, PhotosOption, ReleaseArgument, SeedOption, app
from vqax_tools.cli.output import note_lines, report, report_failure
from vqax_tools.errors import counted
from vqax_tools.io.text_tables import TableStyle, cell
from vqax_tools.schema import Split

if TYPE_CHECKING:
    from vqax_baselines.train import TrainReport

    _ModelName = str
else:
    _ModelName = Literal[tuple(EXPLAINERS)]

_MODEL_HELP = " ".join(f"{name}: {explainer.summary}." for name, explainer in EXPLAINERS.items())
_EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}

_Preset = Annotated[Preset, typer.Option(help="quick takes minutes on a CPU.")]
_Backbone = Annotated[str | None, typer.Option(help="A Hugging Face vision model, by name or folder.")]
_MaxSteps = Annotated[int | None, typer.Option(min=1, help="The most steps for each stage of training.")]
_Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:1. Default: the best there is.")]
_Changes = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting.")]
_Explain = Annotated[Explain, typer.Option(help="Which answer to explain.")]


@app.command()
def train(
    release: ReleaseArgument,
    out: Annotated[Path, typer.Option(help="The run folder. An unfinished run in it is resumed.")],
    dataset: DatasetOption = None,
    model: Annotated[_ModelName, typer.Option(help=_MODEL_HELP)] = TrainingOptions.model,
    preset: _Preset = TrainingOptions.preset,
    backbone: _Backbone = None,
    split: Annotated[Split, typer.Option(help="The split to learn from.")] = "train",
    max_steps: _MaxSteps = None,
    finetune: Annotated[bool, typer.Option("--finetune", help="Keep training a pre-trained answerer.")] = False,
    seed: SeedOption = TrainingOptions.seed,
    photos: PhotosOption = None,
    device: _Device = None,
    changes: _Changes = None,
    as_json: Json = False,
) -> None:
    """Train PJ-X or another explainer."""
    settings = _parse_changes(changes)
    if finetune:
        settings.setdefault("finetune", "true")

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
        changes=settings,
    )
    is_first_process = os.environ.get("RANK", "0") == "0"  # torchrun starts several
    if is_first_process:
        report(result, as_json, *note_lines(result.notes), _training_summary(result), f"Wrote {out}.")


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
    if image and not release:
        if explain == "true":
            raise typer.BadParameter("An image has no true answer to explain.", param_hint="--explain")
        from vqax_baselines.predict import predict_image

        overlay = out or Path(f"{image.stem}.attention.png")
        prediction = predict_image(run, image, question, overlay=overlay, beam=beam, backbone=backbone, device=device)
        sentence = prediction.explanation
        if prediction.answer:
            sentence = f"{prediction.answer}, because {sentence}"
        report(prediction, as_json, sentence, f"Wrote {overlay}.")
    elif release and out and not (image or question):
        from vqax_baselines.predict import predict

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
        report(result, as_json, *note_lines(result.notes), f"Wrote {counted(result.items, 'prediction')} to {out}.")
    else:
        raise typer.BadParameter("Give --release and --out, or --image.")


@app.command()
def baselines(
    release: ReleaseArgument,
    out: Annotated[Path, typer.Option(help="A folder for the runs and their predictions.")],
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="Default: each one.")] = None,
    split: Annotated[Split, typer.Option(help="The split to score on.")] = "test",
    explain: _Explain = "true",
    preset: _Preset = TrainingOptions.preset,
    backbone: _Backbone = None,
    max_steps: _MaxSteps = None,
    seed: SeedOption = TrainingOptions.seed,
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
        changes=_parse_changes(changes),
    )
    tables = [f"{name}\n\n{render_reports(reports, style)}\n" for name, reports in result.datasets.items()]
    report(result, as_json, *tables, *note_lines(result.notes))


@app.command()
def validate(
    release: ReleaseArgument,
    previous: Annotated[Path | None, typer.Option(help="An earlier release or its validation.json.")] = None,
    seed: SeedOption = TrainingOptions.seed,
    backbone: _Backbone = None,
    photos: PhotosOption = None,
    device: _Device = None,
    changes: _Changes = None,
    no_save: Annotated[bool, typer.Option("--no-save", help="Write nothing into the release.")] = False,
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
        changes=_parse_changes(changes),
        save=not no_save,
    )
    report(result, as_json, render_validation(result))
    if result.not_saved:
        # The one JSON object has been printed, and has this in it.
        report_failure(f"The verdict is {result.verdict}, but it was not saved. {result.not_saved}", as_json=False)
        raise typer.Exit(1)
    raise typer.Exit(_EXIT_CODES[result.verdict])


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="A folder for all that it makes.")] = Path("demo"), as_json: Json = False
) -> None:
    """Build, validate, train, score and show the generated sample."""
    from vqax_baselines.demo import demo
    from vqax_tools.evaluate.report import render_reports

    result = demo(out, announce=lambda step: typer.echo(step, err=True))
    report(result, as_json, f"Validation: {result.verdict}\n", render_reports([result.scores]), f"\nOpen {result.page}")


def _parse_changes(changes: list[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for change in changes or ():
        name, equals_sign, value = (part.strip() for part in change.partition("="))
        if not equals_sign:
            raise typer.BadParameter("Write --set NAME=VALUE.")
        if values.get(name, value) != value:
            raise typer.BadParameter(f"--set gives {name} two values. Run once for each.")
        values[name] = value
    return values


def _training_summary(result: "TrainReport") -> str:
    trained = f"Trained {result.model} on {counted(result.train_rows, 'row')}"
    if not result.steps:
        return f"{trained}."
    return (
        f"{trained} ({result.device}, {cell(result.examples_per_second)}/s). "
        f"Kept step {result.best_step:,} of {result.steps:,}, with val loss {cell(result.val_loss)}."
    )
