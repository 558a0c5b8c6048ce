"""One look for every figure: journal widths, and colours that colour-blind readers can tell apart.

Series differ in marker or dash as well as colour, so that they also survive grey print.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from replications.common.intervals import Estimate

# Okabe and Ito's palette, with its pale yellow last.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
GREY, PALE, WARM = "#666666", "#EAF2F8", "#FDEBD9"
MARKERS = "osD^vPX*"
DASHES = ("-", "--", "-.", ":")
PAGE_WIDTH = 7.2
"""Inches: two journal columns."""


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.0, **options: Any
) -> tuple[Figure, np.ndarray]:
    """A page-wide figure and its axes as a flat array, in reading order."""
    figure = Figure(figsize=(PAGE_WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def letter(axes: Sequence[Axes] | np.ndarray, titles: Sequence[str]) -> None:
    for position, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set_title(f"({chr(ord('a') + position)}) {title}")


def line_style(series: int) -> dict[str, Any]:
    return {"color": COLOURS[series % len(COLOURS)], "linestyle": DASHES[series % len(DASHES)]}


def point_style(series: int) -> dict[str, Any]:
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def legend_above(figure: Figure, columns: int = 5) -> None:
    """One legend for all panels, with each label once."""
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=columns)


def interval_rows(
    ax: Axes, names: Sequence[str], estimates: Sequence[Estimate], shift: float = 0, **style: Any
) -> None:
    """A dot and its interval for each name, from the top down, `shift` rows below its own."""
    value, low, high = np.array([estimate[:3] for estimate in estimates], dtype=float).T
    rows = np.arange(len(names))
    style = point_style(0) | style
    ax.errorbar(value, rows + shift, xerr=[value - low, high - value], linestyle="none", **style)
    ax.set_yticks(rows, names)
    ax.set_ylim(len(names) - 0.5, -0.5)


def canvas(height: float) -> tuple[Figure, Axes]:
    """A blank page for a schematic, with both coordinates from 0 to 1."""
    figure, (ax,) = panels(height=height)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.set_axis_off()
    return figure, ax


def node(ax: Axes, x: float, y: float, label: str, shape: str = "round", fill: str = PALE) -> Text:
    box = {"boxstyle": f"{shape},pad=0.5", "facecolor": fill, "edgecolor": GREY}
    return ax.text(x, y, label, ha="center", va="center", bbox=box, zorder=3)


def arrow(
    ax: Axes, start: Text, end: Text, label: str = "", bend: float = 0, at: float = 0.5
) -> None:
    """Joins two nodes from edge to edge, with the label `at` that share of the way."""
    a, b = np.array(start.get_position(), dtype=float), np.array(end.get_position(), dtype=float)
    link = FancyArrowPatch(
        tuple(a),
        tuple(b),
        patchA=start.get_bbox_patch(),
        patchB=end.get_bbox_patch(),
        arrowstyle="-|>",
        connectionstyle=f"arc3,rad={bend}",
        mutation_scale=10,
        color=GREY,
        zorder=4,  # after the nodes, whose edges are known only once they are drawn
    )
    ax.add_artist(link).set_in_layout(False)
    if label:
        width, height = ax.bbox.size
        sideways = np.array([(b - a)[1] * height / width, -(b - a)[0] * width / height])
        x, y = a + at * (b - a) + 2 * at * (1 - at) * bend * sideways
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        ax.text(x, y, label, ha="center", va="center", bbox=backing, zorder=5)
