"""The `campaign` commands."""

import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from vqax_tools.cli.options import App, DatasetOption, Json, PhotosOption, SeedOption, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.text_tables import cell, render_table
from vqax_tools.schema import SPLITS, Split

campaign = App("Collect explanations, masks and judgements in Label Studio.")
app.add_typer(campaign, name="campaign")

_Folder = Annotated[Path, typer.Argument(metavar="CAMPAIGN", help="The campaign's folder.")]
_Url = Annotated[str | None, typer.Option(help="Your own server. Its token is read from $LABEL_STUDIO_API_KEY.")]


def _per_split(option: str, values: list[str] | None) -> tuple[int | None, dict[Split, int]]:
    """The number given for all splits, and those given as SPLIT=N."""
    given = {name: number for name, _, number in (value.lower().rpartition("=") for value in values or ())}
    if not all(name in ("", *SPLITS) and number.isdecimal() and int(number) for name, number in given.items()):
        raise typer.BadParameter("Write a number above zero, alone or like test=3.", param_hint=option)
    return int(given[""]) if "" in given else None, {split: int(given[split]) for split in SPLITS if split in given}


@campaign.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8080,
    public_url: Annotated[str | None, typer.Option(help="The address at which annotators reach it.")] = None,
    as_json: Json = False,
) -> None:
    """Install and run Label Studio until interrupted. It keeps its data in $VQAX_SERVER_HOME."""
    from vqax_annotation.server import ACCESS_FILE, serve

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the server stops with us
    with serve(host=host, port=port, public_url=public_url) as server:
        access = server.home / ACCESS_FILE
        report(
            {"url": server.url, "invitation": server.invitation, "access": str(access)},
            as_json,
            f"Label Studio is running at {server.url}. Your own login is in {access}.",
            f"Invite annotators with: {server.invitation}",
        )
        sys.stdout.flush()
        server.process.wait()
        raise VqaxError(f"Label Studio stopped. See {server.home / 'server.log'}.")


@campaign.command()
def create(
    folder: _Folder,
    kind: Literal["explain", "point", "judge"] | None = None,
    release: Annotated[Path | None, typer.Option(help="Choose items from this release or pool.")] = None,
    items: Annotated[Path | None, typer.Option(help="Or take your own: a table of image, question, answer.")] = None,
    dataset: DatasetOption = None,
    count: Annotated[list[str] | None, typer.Option(metavar="[SPLIT=]N", help="Items per split.")] = None,
    annotators: Annotated[list[str] | None, typer.Option(metavar="[SPLIT=]N", help="People per item.")] = None,
    seed: SeedOption = 0,
    min_agreement: Annotated[int, typer.Option(help="Of VQA's ten answers.")] = 7,
    trivial_type: Annotated[list[str] | None, typer.Option(help="Question types to leave out.")] = None,
    skip: Annotated[list[Path] | None, typer.Option(help="A release or campaign whose items are taken.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also take items that are already annotated.")] = False,
    pairs: Annotated[bool, typer.Option("--pairs", help="Show complementary questions side by side.")] = False,
    predictions: Annotated[Path | None, typer.Option(help="The explanations to judge.")] = None,
    photos: PhotosOption = None,
    download: Annotated[bool, typer.Option("--download", help="Fetch the chosen COCO photos.")] = False,
    images: Annotated[str | None, typer.Option(help="Your server's document root, or s3://BUCKET/PREFIX.")] = None,
    launch: Annotated[bool, typer.Option(help="--no-launch only makes the folder, to be edited first.")] = True,
    url: _Url = None,
    as_json: Json = False,
) -> None:
    """Choose items and put them on the server. Running it again only adds what is lacking."""
    from vqax_annotation.create import create
    from vqax_annotation.selection import TRIVIAL_TYPES, Selection

    if release and items:
        raise typer.BadParameter("Give --release or --items, not both.")
    (each, counts), (everywhere, people) = _per_split("--count", count), _per_split("--annotators", annotators)
    selection = release and Selection(
        release,
        dataset,
        counts=counts,
        count=each,
        seed=seed,
        min_agreement=min_agreement,
        trivial_types=trivial_type or TRIVIAL_TYPES,
        skip=skip or (),
        again=again,
        pairs=pairs,
        predictions=predictions,
        photos=photos or (),
        download=download,
    )
    people = (dict.fromkeys(SPLITS, everywhere) if everywhere else {}) | people
    result = create(folder, kind, selection or items, annotators=people, images=images, launch=launch, url=url)
    report(
        result,
        as_json,
        *note_lines(result.notes),
        f"{folder} has {counted(result.items, 'item')}.",
        f"Added {counted(result.tasks_added, 'task')} to the server."
        if launch
        else f"Launch it with: vqax-tools campaign create {shlex.quote(str(folder))}",
        *(f'Annotators open {project} and press "Label All Tasks".' for project in result.projects),
    )


@campaign.command()
def status(folder: _Folder, url: _Url = None, as_json: Json = False) -> None:
    """Show progress, time left and how each annotator is doing."""
    from vqax_annotation.status import status

    result = status(folder, url=url)
    header = ("Annotator", "Pseudonym", "Annotations", "Seconds each", "Rejected", "Agreement")
    rows = [
        (a.email, a.pseudonym, a.annotations, a.median_seconds, f"{a.rejection_rate:.0%}", a.agreement)
        for a in result.annotators
    ]
    report(
        result,
        as_json,
        f"{result.finished_items:,} of {result.items:,} items are finished "
        f"({result.annotations_accepted:,} of {result.annotations_needed:,} annotations).",
        f"Hours left: {cell(result.work_hours_left, 1)} of work, {cell(result.clock_hours_left, 1)} on the clock.",
        *([render_table(header, rows)] if rows else []),
        *note_lines(result.notes),
    )


@campaign.command()
def collect(
    folder: _Folder,
    export: Annotated[list[Path] | None, typer.Option(help="Read this JSON export, not the server.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Review only what is already saved.")] = False,
    requeue: Annotated[bool, typer.Option("--requeue", help="Reopen items that lack good annotations.")] = False,
    url: _Url = None,
    as_json: Json = False,
) -> None:
    """Save and review the annotations. The folder is then a source for build."""
    from vqax_annotation.collect import collect

    result = collect(folder, exports=export or (), offline=offline, requeue=requeue, url=url)
    lines = [
        f"Accepted {counted(result.accepted, 'annotation')}. "
        f"{result.finished_items:,} of {result.items:,} items are finished."
    ]
    lines += [f"rejected: {count:,} {reason}" for reason, count in result.rejected.items()]
    lines += [f"agreement: {name.replace('_', ' ')} {value:.2f}" for name, value in result.agreement.items()]
    if found := result.judgement:
        low, high = found.interval
        lines.append(f"Equal or better: {found.equal_or_better:.1f}% of {found.items:,} ({low:.1f} to {high:.1f}).")
    lines += [f"Reopened {counted(result.requeued, 'item')}."] * requeue
    report(result, as_json, *lines, *note_lines(result.notes), f"Wrote {folder / 'results'}.")
