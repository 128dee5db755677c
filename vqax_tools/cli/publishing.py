"""Commands that ship releases, and fetch them."""

from pathlib import Path
from typing import Annotated

import typer

from vqax_tools.cli.options import Json, PhotosOption, ReleaseArgument, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.errors import counted
from vqax_tools.io.text_tables import render_table

_Address = Annotated[str, typer.Argument(help="hf://ORG/NAME or s3://BUCKET/PREFIX.")]
_Tag = Annotated[str, typer.Option(help="The version's name, such as v1.0.")]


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
