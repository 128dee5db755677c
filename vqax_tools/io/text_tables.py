"""Printing small tables as aligned text, Markdown or LaTeX."""

import re
from collections.abc import Sequence
from typing import Literal

TableStyle = Literal["text", "markdown", "latex"]

_TABULATE_FORMATS = {"text": "plain", "markdown": "pipe", "latex": "latex_raw"}
# tabulate's own escaping leaves out the last three.
_LATEX_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": "$<$",
        ">": "$>$",
        "|": "$|$",
        "[": "{[}",
        "±": r"$\pm$",
    }
)
_NUMBER_OR_BLANK = re.compile(r"[-+<]?(\d|$)")


def escape_markdown(text: object) -> str:
    r"""One line in which Markdown finds no markup.

    >>> print(escape_markdown("a *b* <c>"))
    a \*b\* \<c\>
    """
    one_line = " ".join(str(text).split())
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", one_line)


def cell(value: object, digits: int = 2) -> str:
    """A value as it is shown in a table.

    >>> cell(1968), cell(0.456), cell(None)
    ('1,968', '0.46', '-')
    """
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return " ".join(str(value).split())


def render_table(header: Sequence[str], rows: Sequence[Sequence[object]], style: TableStyle = "text") -> str:
    """Columns of numbers are aligned to the right, and text is escaped for `style`."""
    from tabulate import tabulate

    cells = [[cell(value) for value in row] for row in rows]
    alignments = ["left"]
    for column in range(1, len(header)):
        is_numeric = all(_NUMBER_OR_BLANK.match(row[column]) for row in cells)
        alignments.append("right" if is_numeric else "left")
    return tabulate(
        [[_escape(text, style) for text in row] for row in cells],
        headers=[_escape(text, style) for text in header],
        tablefmt=_TABULATE_FORMATS[style],
        colalign=alignments if rows else None,
        disable_numparse=True,
    )


def _escape(text: str, style: TableStyle) -> str:
    if style == "markdown":
        return escape_markdown(text)
    if style == "latex":
        return text.translate(_LATEX_ESCAPES)
    return text
