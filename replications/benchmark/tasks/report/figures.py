"""Figures with a row for each method or input, which grow with the number of rows."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from replications.common.intervals import Estimate
from replications.common.report import plotting

MOST_ROWS = 40
_LINE = 28  # characters of a name


class Panel(NamedTuple):
    axis: str
    series: Mapping[str, Sequence[Estimate]]
    """A dot and interval for each row, under its label in the legend."""
    lines: Mapping[str, float]
    """Reference values, under their labels."""
    limit: float = np.inf
    """Values above it are written at the edge, so that no outlier sets the axis."""


def rows(names: Sequence[str], panels: Sequence[Panel]) -> Figure:
    labels = [_wrapped(name) for name in names]
    lines = max(label.count("\n") + 1 for label in labels)
    pitch = max(0.09 + 0.13 * lines, 0.12 * max(len(panel.series) for panel in panels) + 0.08)
    figure, axes = plotting.panels(1, len(panels), 1.35 + pitch * len(names), sharey=True)
    for ax, panel in zip(axes, panels, strict=True):
        _draw(ax, labels, panel)
        ax.xaxis.set_major_locator(MaxNLocator(8 if len(axes) == 1 else 5, steps=[1, 2, 5, 10]))
    if any(ax.get_legend_handles_labels()[1] for ax in axes):
        plotting.legend_above(figure, columns=2)
    return figure


def _draw(ax: Axes, labels: Sequence[str], panel: Panel) -> None:
    for number, (label, estimates) in enumerate(panel.series.items()):
        shift = 0.32 * (number - (len(panel.series) - 1) / 2)
        shown = [Estimate(np.nan) if own.value > panel.limit else own for own in estimates]
        plotting.interval_rows(
            ax, labels, shown, shift, label=label, **plotting.point_style(number)
        )
        for row, own in enumerate(estimates):
            if own.value > panel.limit:
                place: dict = {"transform": ax.get_yaxis_transform(), "ha": "right", "va": "center"}
                colour = plotting.point_style(number)["color"]
                ax.text(1, row + shift, f"{own.value:.3g} →", color=colour, size=7.5, **place)
    for number, (label, value) in enumerate(panel.lines.items()):
        dashes = plotting.DASHES[1 + number]
        ax.axvline(
            value, color=plotting.GREY, linestyle=dashes, linewidth=1, label=_wrapped(label, 48)
        )
    ax.set_xlim(right=min(ax.get_xlim()[1], panel.limit))
    ax.set_xlabel(textwrap.fill(panel.axis, 40))
    ax.grid(axis="y", color=plotting.PALE)
    ax.set_axisbelow(True)


def _wrapped(name: str, width: int = _LINE) -> str:
    """In two lines at most. A long name keeps its end, which often tells it from the next.

    >>> _wrapped("accelerometer_left_hind_leg_x", 8)
    'accelero\\n…d_leg_x'
    """
    lines = textwrap.wrap(name, width)
    return "\n".join(lines if len(lines) <= 2 else [lines[0], "…" + name[1 - width :]])
