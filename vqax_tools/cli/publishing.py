"""Commands that ship releases, and fetch them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vqax_tools.cli.options import Json, PhotosOption, ReleaseArgument, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.errors import counted
from vqax_tools.io.text_tables import render_table

if TYPE_CHECKING:
    from vqax_tools.publish import PublishReport

_Address = Annotated[str, typer.Argument(help="hf://ORG/NAME or s3://BUCKET/PREFIX.")]
_Tag = Annotated[str, typer.Option(help="The version's name, such as v1.0.")]


@app.command()
def publish(
    release: ReleaseArgument,
    target: _Address,
    tag: _Tag,
    public: Annotated[bool, typer.Option("--public", help="Let anyone read it. Photos are then left out.")] = False,
    include_photos: Annotated[bool, typer.Option("--include-photos", help="Keep them in a public release.")] = False,
    keep_photo_names: Annotated[
        bool, typer.Option("--keep-photo-names", help="Publish the file names of your own photos.")
    ] = False,
    keep_photo_metadata: Annotated[
        bool, typer.Option("--keep-photo-metadata", help="Publish the photos' EXIF, such as GPS and owner.")
    ] = False,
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
        from vqax_baselines.validation import can_save, validate

        print("This release is not validated yet. Validating it, which takes minutes.", file=sys.stderr)
        return validate(unproven, photos=photos or (), save=can_save(unproven))

    result = publish(
        release,
        target,
        tag,
        public=public,
        include_photos=include_photos,
        keep_photo_names=keep_photo_names,
        keep_photo_metadata=keep_photo_metadata,
        unvalidated=unvalidated,
        dry_run=dry_run,
        validator=validator,
    )
    tables = _dry_run_tables(result) if dry_run else []
    summary = _summary(result, will_be_validated=dry_run and not unvalidated)
    report(result, as_json, *tables, *note_lines(result.notes), summary)


def _dry_run_tables(result: "PublishReport") -> list[str]:
    sizes = [*result.files.items(), ("total", sum(result.files.values()))]
    return [
        render_table(("File", "Bytes"), sizes) + "\n",
        render_table(("Licence of the photos", "Photos"), list(result.image_licenses.items())) + "\n",
    ]


def _summary(result: "PublishReport", *, will_be_validated: bool) -> str:
    photos = "with photos" if result.photos_included else "without photos"
    if result.validated:
        proof = "validated"
    elif will_be_validated:
        proof = "still to be validated"
    else:
        proof = "unvalidated"
    return f"{result.outcome.capitalize()}: {result.target} at {result.tag}, {result.visibility}, {photos}, {proof}."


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
    summary = f"Wrote {out}: {counted(result.rows, 'row')}, verified (digest {result.digest[:12]})."
    report(result, as_json, *note_lines(result.notes), summary)
