"""The training log as an SVG plot, with a panel for each stage."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from vqax_baselines.training.log import LogEntry

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL_WIDTH = 4.0  # inches
_PANEL_HEIGHT = 3.0


def plot_curves(log: Sequence[LogEntry]) -> bytes:
    """The same log gives the same bytes. Raises ImportError if matplotlib is not installed."""
    import matplotlib
    from matplotlib.figure import Figure

    stages = list(dict.fromkeys(entry.stage for entry in log))
    svg = io.BytesIO()
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # in place of the user's own style
        matplotlib.rcParams["svg.hashsalt"] = "vqax-tools"  # in place of random ids
        matplotlib.rcParams["svg.fonttype"] = "none"  # text stays text
        figure = Figure(figsize=(_PANEL_WIDTH * len(stages), _PANEL_HEIGHT))
        figure.subplots_adjust(bottom=0.16)
        for number, stage in enumerate(stages, 1):
            axes = figure.add_subplot(1, len(stages), number, title=stage, xlabel="step")
            _plot_losses(axes, [entry for entry in log if entry.stage == stage])
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def _plot_losses(axes: "Axes", entries: Sequence[LogEntry]) -> None:
    train_losses = {entry.step: entry.train_loss for entry in entries}
    val_losses = {entry.step: entry.val_loss for entry in entries if entry.val_loss is not None}
    for label, loss_at_step in (("train loss", train_losses), ("val loss", val_losses)):
        if loss_at_step:
            axes.plot(list(loss_at_step), list(loss_at_step.values()), marker=".", label=label)
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower left")
