"""The application object, and the options that look alike in every command."""

from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand, TyperOption

from vqax_tools import __version__
from vqax_tools.schema import SPLITS, Split

_Command = TypeVar("_Command", bound=Callable[..., Any])


class _StrictCommand(TyperCommand):
    """Refuses a second value for an option that takes one. Typer would keep the last, and say nothing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for parameter, count in Counter(given).items():
            takes_one_value = isinstance(parameter, TyperOption) and not (parameter.multiple or parameter.is_flag)
            if takes_one_value and count > 1:
                ctx.fail(f"{parameter.opts[0]} is given {count} times, and takes one value. Run once for each.")
        return super().parse_args(ctx, args)


class App(typer.Typer):
    """A group of commands."""

    def __init__(self, help: str) -> None:
        super().__init__(
            help=help, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
        )

    def command(self, *args: Any, **options: Any) -> Callable[[_Command], _Command]:
        return super().command(*args, cls=_StrictCommand, **options)


app = App("Build, annotate, score, validate and publish datasets of explained answers, such as VQA-X and ACT-X.")

if TYPE_CHECKING:
    SplitChoice = Split
else:  # Typer takes lists of choices only as enums
    SplitChoice = StrEnum("SplitChoice", {name: name for name in SPLITS})

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ReleaseArgument = Annotated[Path, typer.Argument(metavar="RELEASE", help="A release folder.")]
DatasetOption = Annotated[str | None, typer.Option(metavar="NAME", help="Needed only where more than one fits.")]
PhotosOption = Annotated[list[Path] | None, typer.Option(help="A folder or archive of linked photos. Repeatable.")]
SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass
