"""A validation in words."""

from collections.abc import Iterable

from vqax_tools.errors import first_few
from vqax_tools.evaluate.report import TITLES
from vqax_tools.io.text_tables import TableStyle, escape_markdown, render_table
from vqax_tools.release.validation import Control, DatasetValidation, Validation

_CAUSES = {
    "photos": "photos do not belong to their rows",
    "answers": "answers do not belong to their explanations",
    "explanations": "explanations do not belong to their rows",
    "masks": "masks do not belong to their rows",
    "flipped-masks": "masks are flipped",
    "leakage": "held-out data is in the training split",
    "integrity": "the release is damaged or malformed",
}
_SUSPECTS_IN_FILE = 25
_SUSPECTS_ON_SCREEN = 5


def render_validation(report: Validation, style: TableStyle = "text") -> str:
    """As "text" for the screen, or as "markdown" for validation.md."""
    title = f"Validation of {report.digest[:12]}: {report.verdict}"
    if report.causes:
        title += f" ({'; '.join(_CAUSES[cause] for cause in report.causes)})"
    blocks = [_heading(title, 1, style)]

    findings = []
    for finding in report.findings:
        examples = f" ({first_few(finding.ids, 3)})" if finding.ids else ""
        findings.append(f"{finding.severity}: {finding.message}{examples}")
    if findings:
        blocks.append(_bullets(findings, style))

    for result in report.datasets:
        blocks += _dataset_blocks(result, style)
    if report.regressions:
        blocks += [_heading("Worse than before", 2, style), _bullets(report.regressions, style)]
    if report.datasets:
        blocks.append(
            f"Chance is a win rate of 0.5. Each bound holds at a significance level of {report.significance}."
        )
    return "\n\n".join(blocks)


def _dataset_blocks(result: DatasetValidation, style: TableStyle) -> list[str]:
    blocks = [_heading(result.dataset, 2, style)]
    header = ["Swapped", "Verdict", "Win rate", "Bounds", "Images", "Finding"]
    blocks.append(render_table(header, [_control_row(control) for control in result.controls], style))

    if result.scores:
        header = ["Held-out rows", *(TITLES[metric] for metric in result.scores)]
        blocks.append(render_table(header, [[result.held_out_rows, *result.scores.values()]], style))
    if result.notes:
        blocks.append(_bullets([f"note: {note}" for note in result.notes], style))
    if result.suspects:
        shown = result.suspects[: _SUSPECTS_IN_FILE if style == "markdown" else _SUSPECTS_ON_SCREEN]
        rows = [(suspect.id, suspect.split, suspect.doubt, suspect.score) for suspect in shown]
        blocks.append(render_table(["Most doubtful id", "Split", "Fits worst", "Score"], rows, style))
    return blocks


def _control_row(control: Control) -> list[object]:
    bounds = None
    if control.interval:
        low, high = control.interval
        bounds = f"{low:.2f} to {high:.2f}"
    return [control.name, control.verdict, control.win_rate, bounds, control.images, control.note]


def _heading(text: str, level: int, style: TableStyle) -> str:
    return f"{'#' * level} {text}" if style == "markdown" else text


def _bullets(lines: Iterable[str], style: TableStyle) -> str:
    if style == "markdown":
        lines = map(escape_markdown, lines)
    return "\n".join(f"- {line}" for line in lines)
