"""Commands that make and inspect releases."""

from pathlib import Path
from typing import Annotated

import typer

from vqax_tools.cli.app import DatasetChoice, Json, ReleaseArgument, SplitChoice, app
from vqax_tools.cli.output import finding_lines, note_lines, report
from vqax_tools.layout import render_table
from vqax_tools.schema import DATASETS, SPLITS, ImageMode


@app.command()
def build(
    dataset: Annotated[list[DatasetChoice] | None, typer.Option(help="Repeatable. Default: each one found.")] = None,
    split: Annotated[list[SplitChoice] | None, typer.Option(help="Repeatable. Default: each one found.")] = None,
    sources: Annotated[list[Path] | None, typer.Option(help="A folder, file, archive or release. Repeatable.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: release, or sample-release with --sample.")] = None,
    images: Annotated[ImageMode, typer.Option(help="Store the photos, or only name them.")] = "embed",
    download: Annotated[bool, typer.Option("--download", help="Fetch what --sources lack.")] = False,
    mirror: Annotated[str | None, typer.Option(help="Download from this address. Default: $VQAX_MIRROR.")] = None,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help="Build the valid rows; list the rest.")] = False,
    sample: Annotated[bool, typer.Option("--sample", help="Build a small generated corpus, offline.")] = False,
    as_json: Json = False,
) -> None:
    """Turn sources into a Parquet release."""
    from vqax_tools.build import build

    result = build(
        out or ("sample-release" if sample else "release"),
        datasets=[name for name in DATASETS if name in (dataset or ())],
        splits=[name for name in SPLITS if name in (split or ())],
        sources=sources or (),
        images=images,
        download=download,
        mirror=mirror,
        skip_invalid=skip_invalid,
        sample=sample,
    )
    counts = [(p.name, p.counts.rows, p.counts.images, p.counts.explanations, p.counts.masks) for p in result.parts]
    report(
        result,
        as_json,
        render_table(("Split", "Rows", "Images", "Explanations", "Masks"), counts),
        *(f"rejected: {p.name} {r.id}: {r.reason} ({r.source})" for p in result.parts for r in p.rejected),
        *finding_lines(result.findings),
        *note_lines(result.notes),
        f"{'Unchanged:' if result.unchanged else 'Wrote'} {result.out} (digest {result.digest[:12]}).",
    )


@app.command()
def check(release: ReleaseArgument, as_json: Json = False) -> None:
    """Verify digests, schema, ids, images and masks, and look for leakage."""
    from vqax_tools.release.check import check

    result = check(release)
    verdict = f"{release} is sound: {result.rows:,} rows." if result.ok else f"{release} failed. Fix it and rebuild."
    report(result, as_json, *finding_lines(result.findings), verdict)
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def stats(release: ReleaseArgument, as_json: Json = False) -> None:
    """Count what each split holds."""
    from vqax_tools.release.stats import stats

    result = stats(release)
    header = ("Split", "Images", "Rows", "Unique questions", "Answers", "Explanations", "Masks", "Vocabulary", "Words")
    rows = [
        (
            *(f"{s.dataset}/{s.split}", s.images, s.rows, s.unique_questions, s.answers, s.explanations, s.masks),
            *(s.vocabulary, f"{s.mean_words:.1f} ({s.min_words}-{s.max_words})" if s.mean_words else None),
        )
        for s in result.splits
    ]
    report(result, as_json, render_table(header, rows))
