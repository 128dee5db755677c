"""A validation in words, and what got worse since an earlier one."""

from vqax_tools.errors import first_few
from vqax_tools.evaluate.report import TITLES
from vqax_tools.io.text_tables import TableStyle, escape_markdown, render_table
from vqax_tools.release.validation import Validation

_CAUSES = {
    "photos": "photos do not belong to their rows",
    "answers": "answers do not belong to their explanations",
    "explanations": "explanations do not belong to their rows",
    "masks": "masks do not belong to their rows",
    "flipped-masks": "masks are flipped",
    "leakage": "held-out data is in the training split",
    "integrity": "the release is damaged or malformed",
}
_RANKS = {"pass": 0, "untested": 1, "inconclusive": 1, "fail": 2}
_NOISE = 0.05
"""Scores that move by less than this share are not reported."""


def render_validation(report: Validation, style: TableStyle = "text") -> str:
    markdown = style == "markdown"
    heading, text = ("## ", escape_markdown) if markdown else ("", str)
    why = "; ".join(_CAUSES[cause] for cause in report.causes)
    blocks = [f"{'# ' * markdown}Validation of {report.digest[:12]}: {report.verdict}{f' ({why})' if why else ''}"]
    if report.findings:
        blocks.append(
            "\n".join(f"- {f.severity}: {text(f'{f.message} ({first_few(f.ids, 3)})')}" for f in report.findings)
        )
    for result in report.datasets:
        controls = [
            (c.name, c.verdict, c.win_rate, c.interval and "{:.2f} to {:.2f}".format(*c.interval), c.images, c.note)
            for c in result.controls
        ]
        blocks += [
            f"{heading}{result.dataset}",
            render_table(("Swapped", "Verdict", "Win rate", "Bounds", "Images", "Finding"), controls, style),
        ]
        if result.scores:
            header = ["Held-out rows", *(TITLES[key] for key in result.scores)]
            blocks.append(render_table(header, [[result.held_out_rows, *result.scores.values()]], style))
        if doubted := [(s.id, s.split, s.doubt, s.score) for s in result.suspects[: 25 if markdown else 5]]:
            blocks.append(render_table(("Most doubtful id", "Split", "Fits worst", "Score"), doubted, style))
    if report.regressions:
        blocks += [f"{heading}Worse than before", "\n".join(f"- {text(line)}" for line in report.regressions)]
    if report.datasets:
        blocks.append(
            f"Chance is a win rate of 0.5. Each bound holds at a significance level of {report.significance}."
        )
    return "\n\n".join(blocks)


def regressions(old: Validation, new: Validation) -> list[str]:
    found = []
    if _RANKS[new.verdict] > _RANKS[old.verdict]:
        found.append(f"the verdict went from {old.verdict} to {new.verdict}")
    known = {finding.message for finding in old.findings}
    found += [f"new finding: {finding.message}" for finding in new.findings if finding.message not in known]
    current = {result.dataset: result for result in new.datasets}
    for before in old.datasets:
        if not (after := current.get(before.dataset)):
            found.append(f"{before.dataset} was not validated")
            continue
        for was, now in zip(before.controls, after.controls, strict=False):
            if _RANKS[now.verdict] > _RANKS[was.verdict]:
                found.append(f"{after.dataset}: the {now.name} control went from {was.verdict} to {now.verdict}")
            elif (
                was.interval
                and now.interval
                and now.interval[1] < (was.win_rate or 0)
                and (now.win_rate or 0) < was.interval[0]
            ):
                found.append(
                    f"{after.dataset}: the {now.name} win rate fell from {was.win_rate:.2f} to {now.win_rate:.2f}"
                )
        for key in [key for key in before.scores if key in after.scores]:
            then, score = before.scores[key], after.scores[key]
            if (score - then if key == "emd" else then - score) > _NOISE * abs(then):
                found.append(f"{after.dataset}: {TITLES[key]} went from {then:.2f} to {score:.2f}")
    return found
