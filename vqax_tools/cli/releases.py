"""Commands that make, inspect and convert releases."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from vqax_tools.cli.options import Json, ReleaseArgument, SplitChoice, app
from vqax_tools.cli.output import finding_lines, note_lines, report
from vqax_tools.datasets.registry import DATASETS
from vqax_tools.errors import counted, first_few
from vqax_tools.io.text_tables import render_table
from vqax_tools.schema import SPLITS, ImageMode

if TYPE_CHECKING:
    from vqax_tools.release.diff import OldAndNew

_ROWS_SHOWN_BY_DIFF = 20
_DATASET_HELP = f"{', '.join(DATASETS)}, or one of the sources' own. Repeatable. Default: each one found."


@app.command()
def build(
    dataset: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_DATASET_HELP)] = None,
    split: Annotated[list[SplitChoice] | None, typer.Option(help="Repeatable. Default: each one found.")] = None,
    sources: Annotated[list[Path] | None, typer.Option(help="A folder, file, archive or release. Repeatable.")] = None,
    out: Annotated[Path | None, typer.Option(help="Default: release, or sample-release with --sample.")] = None,
    corrections: Annotated[Path | None, typer.Option(help="A table of changes, which the release remembers.")] = None,
    images: Annotated[ImageMode, typer.Option(help="Store the photos, or only name them.")] = "embed",
    download: Annotated[bool, typer.Option("--download", help="Fetch what --sources lack.")] = False,
    mirror: Annotated[str | None, typer.Option(help="Download from this address. Default: $VQAX_MIRROR.")] = None,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help="Build the valid rows; list the rest.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Go on even if part of --out would be lost.")] = False,
    sample: Annotated[bool, typer.Option("--sample", help="Build a small generated corpus, offline.")] = False,
    as_json: Json = False,
) -> None:
    """Turn sources into a Parquet release."""
    from vqax_tools.build import build

    result = build(
        out or ("sample-release" if sample else "release"),
        datasets=dataset or (),
        splits=[name for name in SPLITS if name in (split or ())],
        sources=sources or (),
        corrections=corrections,
        images=images,
        download=download,
        mirror=mirror,
        skip_invalid=skip_invalid,
        replace=replace,
        sample=sample,
    )
    table = []
    rejected = []
    for part in result.parts:
        table.append((part.name, part.counts.rows, part.counts.images, part.counts.explanations, part.counts.masks))
        rejected += [f"rejected: {part.name} {entry.id}: {entry.reason} ({entry.source})" for entry in part.rejected]
    summary = f"{'Unchanged:' if result.unchanged else 'Wrote'} {result.out} (digest {result.digest[:12]})."
    if not result.ok:
        summary += " It has errors, so do not use it as it is: mend its sources, and build again."
    report(
        result,
        as_json,
        render_table(("Split", "Rows", "Images", "Explanations", "Masks"), table),
        *rejected,
        *finding_lines(result.findings),
        *note_lines(result.notes),
        summary,
    )
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def check(release: ReleaseArgument, as_json: Json = False) -> None:
    """Verify digests, schema, ids, images and masks, and look for leakage."""
    from vqax_tools.release.check import check

    result = check(release)
    if result.ok:
        verdict = f"{release} is sound: {counted(result.rows, 'row')}."
    else:
        verdict = f"{release} failed. Fix it and rebuild."
    report(result, as_json, *finding_lines(result.findings), verdict)
    raise typer.Exit(0 if result.ok else 1)


@app.command()
def stats(release: ReleaseArgument, as_json: Json = False) -> None:
    """Count what each split holds."""
    from vqax_tools.release.stats import stats

    result = stats(release)
    lines = []
    for split in result.splits:
        lengths = f"{split.mean_words:.1f} ({split.min_words}-{split.max_words})" if split.mean_words else None
        lines.append(
            {
                "Split": f"{split.dataset}/{split.split}",
                "Images": split.images,
                "Rows": split.rows,
                "Unique questions": split.unique_questions,
                "Answers": split.answers,
                "Explanations": split.explanations,
                "Masks": split.masks,
                "Vocabulary": split.vocabulary,
                "Words": lengths,
            }
        )
    report(result, as_json, render_table(list(lines[0]), [list(line.values()) for line in lines]))


@app.command()
def diff(old: Path, new: Path, as_json: Json = False) -> None:
    """List the rows that were added, removed or changed."""
    from vqax_tools.release.diff import diff

    result = diff(old, new)
    lines = []
    for split in result.splits:
        name = f"{split.dataset}/{split.split}"
        for verb, ids in (("added", split.added), ("removed", split.removed), ("changed", list(split.changed))):
            if ids:
                lines.append(f"{name}: {len(ids):,} {verb} ({first_few(ids)})")
        lines += [f"  {column}: {count:,}" for column, count in split.columns.items()]
        lines += _text_changes(split.values)
        if split.photos:
            lines.append(f"{name}: the photos are now {split.photos}")
    report(result, as_json, *(lines or ["The releases have the same rows."]))


def _text_changes(values: "Mapping[str, Mapping[str, OldAndNew]]") -> list[str]:
    """Old text after a minus and new text after a plus. Of a list, only the entries that differ."""
    lines = []
    for row_id, columns in islice(values.items(), _ROWS_SHOWN_BY_DIFF):
        for column, pair in columns.items():
            old = pair.old if isinstance(pair.old, list) else [pair.old]
            new = pair.new if isinstance(pair.new, list) else [pair.new]
            removed = [f"    - {value}" for value in (Counter(old) - Counter(new)).elements() if value is not None]
            added = [f"    + {value}" for value in (Counter(new) - Counter(old)).elements() if value is not None]
            if removed or added:
                lines += [f"  {row_id}, {column}:", *removed, *added]
    if len(values) > _ROWS_SHOWN_BY_DIFF:
        lines.append(f"  ... and {counted(len(values) - _ROWS_SHOWN_BY_DIFF, 'more row')}, which --json lists")
    return lines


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
