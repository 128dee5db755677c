"""Commands that show, convert and ship releases."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from vqax_tools.cli.app import DatasetOption, Json, PhotosOption, ReleaseArgument, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.errors import counted, first_few
from vqax_tools.layout import render_table
from vqax_tools.schema import Split

_Address = Annotated[str, typer.Argument(help="hf://ORG/NAME or s3://BUCKET/PREFIX.")]
_Tag = Annotated[str, typer.Option(help="The version's name, such as v1.0.")]


@app.command()
def diff(old: Path, new: Path, as_json: Json = False) -> None:
    """List the rows that were added, removed or changed."""
    from vqax_tools.release.diff import diff

    result, lines = diff(old, new), []
    for split in result.splits:
        name = f"{split.dataset}/{split.split}"
        for verb, ids in (("added", split.added), ("removed", split.removed), ("changed", list(split.changed))):
            lines += [f"{name}: {len(ids):,} {verb} ({first_few(ids)})"] * bool(ids)
        lines += [f"  {column}: {count:,}" for column, count in split.columns.items()]
        lines += [f"{name}: the photos are now {split.photos}"] * bool(split.photos)
    report(result, as_json, *(lines or ["The releases have the same rows."]))


@app.command()
def view(
    release: ReleaseArgument,
    out: Annotated[Path, typer.Option(help="The page to write.")],
    dataset: DatasetOption = None,
    split: Annotated[Split | None, typer.Option(help="Default: all, with predictions for test.")] = None,
    predictions: Annotated[Path | None, typer.Option(help="A file, or a folder that predict wrote.")] = None,
    maps: Annotated[Path | None, typer.Option(help="Attention maps to go with a file of predictions.")] = None,
    photos: PhotosOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The most rows on the page.")] = 5000,
    as_json: Json = False,
) -> None:
    """Write a self-contained page of the data and a model's predictions."""
    from vqax_tools.view import view

    result = view(
        release, out, dataset=dataset, split=split, predictions=predictions, maps=maps, photos=photos or (), limit=limit
    )
    report(result, as_json, *note_lines(result.notes), f"Wrote {counted(result.rows, 'row')} to {out}.")


@app.command()
def export(
    release: ReleaseArgument,
    format: Annotated[Literal["original", "nlxgpt", "coco", "csv"], typer.Option()],
    out: Annotated[Path, typer.Option(help="A new folder.")],
    as_json: Json = False,
) -> None:
    """Convert a release for existing code."""
    from vqax_tools.export import export

    result = export(release, format, out)
    report(result, as_json, *note_lines(result.notes), f"Wrote {counted(result.rows, 'row')} to {out}.")


@app.command()
def publish(
    release: ReleaseArgument,
    target: _Address,
    tag: _Tag,
    public: Annotated[bool, typer.Option("--public", help="Let anyone read it. Photos are then left out.")] = False,
    include_photos: Annotated[bool, typer.Option("--include-photos", help="Keep them in a public release.")] = False,
    unvalidated: Annotated[bool, typer.Option("--unvalidated", help="Skip validation; the card says so.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go out.")] = False,
    photos: PhotosOption = None,
    as_json: Json = False,
) -> None:
    """Validate a release if need be, and send it to the Hugging Face Hub or S3."""
    from vqax_tools.publish import publish
    from vqax_tools.release.read import Release
    from vqax_tools.release.validation import Validation

    def validator(unproven: Release) -> Validation:
        from vqax_baselines.validation import validate

        return validate(unproven, photos=photos or ())

    result = publish(
        release,
        target,
        tag,
        public=public,
        include_photos=include_photos,
        unvalidated=unvalidated,
        dry_run=dry_run,
        validator=validator,
    )
    photos_are = "with photos" if result.photos_included else "without photos"
    proof = (
        "validated" if result.validated else "still to be validated" if dry_run and not unvalidated else "unvalidated"
    )
    details = [
        render_table(("File", "Bytes"), [*result.files.items(), ("total", sum(result.files.values()))]),
        render_table(("Licence of the photos", "Photos"), list(result.image_licenses.items())),
    ]
    summary = f"{result.outcome.capitalize()}: {target} at {tag}, {result.visibility}, {photos_are}, {proof}."
    report(result, as_json, *(f"{table}\n" for table in details if dry_run), *note_lines(result.notes), summary)


@app.command()
def pull(
    source: _Address,
    tag: _Tag,
    out: Annotated[Path, typer.Option(help="A new folder.")],
    photos: PhotosOption = None,
    download: Annotated[bool, typer.Option("--download", help="Join linked COCO photos back from COCO.")] = False,
    as_json: Json = False,
) -> None:
    """Fetch a published release and verify it."""
    from vqax_tools.pull import pull

    result = pull(source, tag, out, photos=photos or (), download=download)
    report(result, as_json, f"Wrote {out}: {counted(result.rows, 'row')}, verified (digest {result.digest[:12]}).")
