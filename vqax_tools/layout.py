"""Small tables as aligned text, Markdown or LaTeX."""

import re
from collections.abc import Sequence
from typing import Literal

TableStyle = Literal["text", "markdown", "latex"]

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"} | {mark: f"${mark}$" for mark in "<>|"} | {"[": "{[}"}


def escape_markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(str(text).split()))


def cell(value: object, digits: int = 2) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    return f"{value:,}" if isinstance(value, int) else " ".join(str(value).split())


def render_table(header: Sequence[str], rows: Sequence[Sequence[object]], style: TableStyle = "text") -> str:
    """Columns of numbers are aligned to the right."""
    lines = [list(header), *([cell(value) for value in row] for row in rows)]
    right = [all(re.match(r"[-+<]?(\d|$)", line[at]) for line in lines[1:]) and at > 0 for at in range(len(header))]
    if style == "markdown":
        text = ["| " + " | ".join(map(escape_markdown, line)) + " |" for line in lines]
        return "\n".join([text[0], "|" + "".join("--:|" if flag else "---|" for flag in right), *text[1:]])
    if style == "latex":
        text = [" & ".join(entry.translate(str.maketrans(_LATEX)) for entry in line) + r" \\" for line in lines]
        opening = r"\begin{tabular}{" + "".join("r" if flag else "l" for flag in right) + "}"
        return "\n".join([opening, r"\hline", text[0], r"\hline", *text[1:], r"\hline", r"\end{tabular}"])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligned = ([f"{e:{'>' if r else '<'}{w}}" for e, w, r in zip(line, widths, right, strict=True)] for line in lines)
    return "\n".join("  ".join(line).rstrip() for line in aligned)
