"""The options that say how to read predictions, which are alike in `evaluate`, `view` and `campaign create`."""

from typing import Annotated

import typer

from vqax_tools.metrics.options import Captions

CaptionsOption = Annotated[Captions, typer.Option(help='full: texts hold both, as in "ANSWER because EXPLANATION".')]
IdColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The predictions' ids, if in doubt.")]
AnswerColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The model's answers, if in doubt.")]
ExplanationColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The model's explanations, if in doubt.")]
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The model's raw output, if in doubt.")]
