"""The training log as an SVG plot, one panel per stage."""

from collections.abc import Sequence

from vqax_baselines.fitting import LogEntry

_WIDTH, _HEIGHT, _MARGIN = 360, 240, 48
_SERIES = {"train_loss": "#2563eb", "val_loss": "#d9480f"}


def plot_curves(log: Sequence[LogEntry]) -> str:
    stages = list(dict.fromkeys(entry.stage for entry in log))
    panels = [
        f'<g transform="translate({n * _WIDTH})">{_panel([entry for entry in log if entry.stage == stage])}</g>'
        for n, stage in enumerate(stages)
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{len(stages) * _WIDTH}" height="{_HEIGHT}" '
        f'font-family="sans-serif" font-size="11" style="background: white">{"".join(panels)}</svg>\n'
    )


def _panel(log: Sequence[LogEntry]) -> str:
    series = {name: [(e.step, getattr(e, name)) for e in log if getattr(e, name) is not None] for name in _SERIES}
    top = max(loss for points in series.values() for _, loss in points) or 1
    left, right, floor, ceiling = _MARGIN, _WIDTH - 16, _HEIGHT - 32, 32
    marks = [
        f'<path d="M{left} {ceiling}V{floor}H{right}" fill="none" stroke="#888"/>',
        f'<text x="{left}" y="18" font-weight="bold">{log[0].stage}</text>',
        f'<text x="{left - 4}" y="{ceiling + 4}" text-anchor="end">{top:.3g}</text>',
        f'<text x="{left - 4}" y="{floor}" text-anchor="end">0</text>',
        f'<text x="{right}" y="{floor + 16}" text-anchor="end">step {log[-1].step:,}</text>',
    ]
    for n, (name, colour) in enumerate(_SERIES.items()):
        points = [
            (left + (right - left) * x / log[-1].step, floor - (floor - ceiling) * y / top) for x, y in series[name]
        ]
        marks += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2" fill="{colour}"/>' for x, y in points]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        marks.append(f'<polyline points="{line}" fill="none" stroke="{colour}"/>')
        marks.append(f'<text x="{right - 130 + 70 * n}" y="18" fill="{colour}">{name.replace("_", " ")}</text>')
    return "".join(marks)
