"""The `campaign` commands."""

import re
import shlex
import signal
import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from vqax_annotation.kinds.registry import KINDS
from vqax_annotation.selection import Selection
from vqax_tools.cli.options import App, Json, PhotosOption, SeedOption, app
from vqax_tools.cli.output import note_lines, report
from vqax_tools.cli.reading_options import AnswerColumn, CaptionsOption, ExplanationColumn, IdColumn, TextColumn
from vqax_tools.errors import VqaxError, counted
from vqax_tools.io.text_tables import cell, render_table
from vqax_tools.schema import SPLITS, Split

if TYPE_CHECKING:
    from vqax_annotation.collect import CollectReport
    from vqax_annotation.create import CreateReport
    from vqax_annotation.status import Status

    KindChoice = str
else:  # Typer takes lists of choices only as enums
    KindChoice = StrEnum("KindChoice", {name: name for name in KINDS})

campaign = App("Collect explanations, masks and judgements in Label Studio.")
app.add_typer(campaign, name="campaign")

# The parameters of `create` that say how to choose items from a release.
_SELECTION_PARAMETERS = """
    count seed min_agreement trivial_type skip again pairs photos download
    predictions captions id_column answer_column explanation_column text_column
""".split()
_NUMBER_FOR_SPLIT = re.compile(rf"(?:(?P<split>{'|'.join(SPLITS)})=)?(?P<number>[0-9]{{1,100}})")


def _describe_defaults(defaults_of_kind: Mapping[str, Mapping[Split, int]]) -> str:
    """A sentence for --help.

    >>> _describe_defaults({"point": {"val": 100, "test": 100}, "judge": {"test": 250}})
    'By default, for point: val=100 test=100; for judge: test=250.'
    """
    descriptions = []
    for name, defaults in defaults_of_kind.items():
        numbers = " ".join(f"{split}={number}" for split, number in defaults.items())
        descriptions.append(f"for {name}: {numbers}")
    return f"By default, {'; '.join(descriptions)}."


_COUNT_HELP = "Items per split. " + _describe_defaults({name: kind.counts for name, kind in KINDS.items()})
_ANNOTATORS_HELP = "People per item. " + _describe_defaults({name: kind.annotators for name, kind in KINDS.items()})

_Folder = Annotated[Path, typer.Argument(metavar="CAMPAIGN", help="The campaign's folder.")]
_Url = Annotated[str | None, typer.Option(help="Your own server. Its token is read from $LABEL_STUDIO_API_KEY.")]


@campaign.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8080,
    public_url: Annotated[str | None, typer.Option(help="The address at which annotators reach it.")] = None,
    as_json: Json = False,
) -> None:
    """Install and run Label Studio until interrupted. It keeps its data in $VQAX_SERVER_HOME."""
    from vqax_annotation.labelstudio.home import ACCESS_FILE, LOG_FILE
    from vqax_annotation.server import serve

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
        raise VqaxError(f"Label Studio stopped. See {server.home / LOG_FILE}.")


@campaign.command()
def create(
    context: typer.Context,
    folder: _Folder,
    kind: Annotated[KindChoice | None, typer.Option(help="What annotators do.")] = None,
    release: Annotated[Path | None, typer.Option(help="Choose items from this release or pool.")] = None,
    items: Annotated[Path | None, typer.Option(help="Or take your own: a table of image, question, answer.")] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which of the release's datasets, or that of your own items.")
    ] = None,
    count: Annotated[list[str] | None, typer.Option(metavar="[SPLIT=]N", help=_COUNT_HELP)] = None,
    annotators: Annotated[list[str] | None, typer.Option(metavar="[SPLIT=]N", help=_ANNOTATORS_HELP)] = None,
    seed: SeedOption = Selection.seed,
    min_agreement: Annotated[int, typer.Option(help="In a pool: of VQA's ten answers.")] = Selection.min_agreement,
    trivial_type: Annotated[list[str] | None, typer.Option(help="In a pool: question types to leave out.")] = None,
    skip: Annotated[list[Path] | None, typer.Option(help="A release or campaign whose items are taken.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Also take items that are already annotated.")] = False,
    pairs: Annotated[bool, typer.Option("--pairs", help="Show complementary questions side by side.")] = False,
    predictions: Annotated[Path | None, typer.Option(help="The explanations to judge.")] = None,
    captions: CaptionsOption = Selection.captions,
    id_column: IdColumn = None,
    answer_column: AnswerColumn = None,
    explanation_column: ExplanationColumn = None,
    text_column: TextColumn = None,
    photos: PhotosOption = None,
    download: Annotated[bool, typer.Option("--download", help="Fetch the chosen photos, if they can be.")] = False,
    images: Annotated[str | None, typer.Option(help="Your server's document root, or s3://BUCKET/PREFIX.")] = None,
    launch: Annotated[bool, typer.Option(help="--no-launch only makes the folder, to be edited first.")] = True,
    url: _Url = None,
    as_json: Json = False,
) -> None:
    """Choose items and put them on the server. Running it again only adds what is lacking."""
    _refuse_options_without_source(context, release, items, dataset)
    counts = _parse_numbers("--count", count)
    people = _parse_numbers("--annotators", annotators)

    from vqax_annotation.create import create

    source: Selection | Path | None = items
    if release:
        source = Selection(
            release,
            dataset,
            counts=counts.by_split,
            count=counts.for_all,
            seed=seed,
            min_agreement=min_agreement,
            trivial_types=trivial_type or Selection.trivial_types,
            skip=skip or (),
            again=again,
            pairs=pairs,
            predictions=predictions,
            captions=captions,
            id_column=id_column,
            answer_column=answer_column,
            explanation_column=explanation_column,
            text_column=text_column,
            photos=photos or (),
            download=download,
        )
    result = create(
        folder,
        str(kind) if kind else None,
        source,
        dataset=dataset if items else None,
        annotators=people.for_each_split(),
        images=images,
        launch=launch,
        url=url,
    )
    report(result, as_json, *_create_lines(result, launch))


@campaign.command()
def status(folder: _Folder, url: _Url = None, as_json: Json = False) -> None:
    """Show progress, time left and how each annotator is doing."""
    from vqax_annotation.status import status

    result = status(folder, url=url)
    report(result, as_json, *_status_lines(result))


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
    report(result, as_json, *_collect_lines(result, requeue), f"Wrote {folder / 'results'}.")


# Reading the options


class _Numbers(NamedTuple):
    """What a repeatable option of the form [SPLIT=]N says."""

    for_all: int | None
    by_split: dict[Split, int]

    def for_each_split(self) -> dict[Split, int]:
        if self.for_all is None:
            return self.by_split
        return {split: self.by_split.get(split, self.for_all) for split in SPLITS}


def _parse_numbers(option: str, values: list[str] | None) -> _Numbers:
    """Read all values that were given for `option`.

    >>> _parse_numbers("--count", ["5", "Test=20"])
    _Numbers(for_all=5, by_split={'test': 20})
    """
    numbers: dict[str | None, int] = {}
    for value in values or ():
        match = _NUMBER_FOR_SPLIT.fullmatch(value.lower())
        if not match or int(match["number"]) == 0:
            raise typer.BadParameter("Write a number above zero, alone or like test=3.", param_hint=option)
        if match["split"] in numbers:
            raise typer.BadParameter(f"{match['split'] or 'Every split'} has two numbers. Give one.", param_hint=option)
        numbers[match["split"]] = int(match["number"])
    by_split = {split: numbers[split] for split in SPLITS if split in numbers}
    return _Numbers(numbers.get(None), by_split)


def _refuse_options_without_source(
    context: typer.Context, release: Path | None, items: Path | None, dataset: str | None
) -> None:
    if release and items:
        raise typer.BadParameter("Give --release or --items, not both.")
    if release:
        return
    typed = ["--" + name.replace("_", "-") for name in _SELECTION_PARAMETERS if _was_typed(context, name)]
    if typed and items:
        raise typer.BadParameter(f"--items takes the whole table. Leave out what is for --release: {', '.join(typed)}.")
    if typed:
        raise typer.BadParameter(f"Give --release, or leave out what is only for it: {', '.join(typed)}.")
    if dataset and not items:
        raise typer.BadParameter("Give --release or --items, or leave out --dataset.")


def _was_typed(context: typer.Context, parameter: str) -> bool:
    source = context.get_parameter_source(parameter)
    return source is not None and source.name == "COMMANDLINE"


# Putting the reports in words


def _create_lines(result: "CreateReport", launched: bool) -> list[str]:
    lines = note_lines(result.notes)
    lines.append(f"{result.campaign} has {counted(result.items, 'item')}.")
    if launched:
        lines.append(f"Added {counted(result.tasks_added, 'task')} to the server.")
    else:
        lines.append(f"Launch it with: vqax-tools campaign create {shlex.quote(result.campaign)}")
    for project in result.projects:
        lines.append(f'Annotators open {project} and press "Label All Tasks".')
    return lines


def _status_lines(result: "Status") -> list[str]:
    annotations = f"{result.annotations_accepted:,} of {counted(result.annotations_needed, 'annotation')}"
    lines = [
        f"Finished {result.finished_items:,} of {counted(result.items, 'item')} ({annotations}).",
        f"Hours left: {cell(result.work_hours_left, 1)} of work, {cell(result.clock_hours_left, 1)} on the clock.",
    ]
    table = []
    for person in result.annotators:
        rejected = f"{person.rejection_rate:.0%}"
        table.append(
            (person.email, person.pseudonym, person.annotations, person.median_seconds, rejected, person.agreement)
        )
    if table:
        header = ("Annotator", "Pseudonym", "Annotations", "Seconds each", "Rejected", "Agreement")
        lines.append(render_table(header, table))
    return lines + note_lines(result.notes)


def _collect_lines(result: "CollectReport", requeued: bool) -> list[str]:
    accepted = counted(result.accepted, "annotation")
    lines = [f"Accepted {accepted}. Finished {result.finished_items:,} of {counted(result.items, 'item')}."]
    for reason, count in result.rejected.items():
        lines.append(f"rejected: {count:,} {reason}")
    for measure, value in result.agreement.items():
        lines.append(f"agreement: {measure.replace('_', ' ')} {value:.2f}")
    judgement = result.judgement
    if judgement:
        low, high = judgement.interval
        share = f"{judgement.equal_or_better:.1f}% of {judgement.items:,}"
        lines.append(f"Equal or better: {share} ({low:.1f} to {high:.1f}).")
    if requeued:
        lines.append(f"Reopened {counted(result.requeued, 'item')}.")
    return lines + note_lines(result.notes)
