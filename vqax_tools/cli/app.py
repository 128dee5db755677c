"""The application object, and the options that look alike in every command."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vqax_tools import __version__
from vqax_tools.schema import DATASETS, SPLITS, Dataset, Split

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

if TYPE_CHECKING:
    DatasetChoice = Dataset
    SplitChoice = Split
else:  # Typer takes lists of choices only as enums
    DatasetChoice = StrEnum("DatasetChoice", {name: name for name in DATASETS})
    SplitChoice = StrEnum("SplitChoice", {name: name for name in SPLITS})

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ReleaseArgument = Annotated[Path, typer.Argument(metavar="RELEASE", help="A release folder.")]
DatasetOption = Annotated[Dataset | None, typer.Option(help="Needed only where more than one fits.")]
PhotosOption = Annotated[list[Path] | None, typer.Option(help="A folder or archive of linked photos. Repeatable.")]
SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Build, annotate, score, validate and publish the VQA-X and ACT-X explanation datasets."""
