"""Figures 1, 4 and 5, which show the method and no data."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from replications.common.report import plotting
from replications.common.report.plotting import GREY, PALE, WARM, arrow, node


def workflow(train_share: float) -> Figure:
    figure, ax = plotting.canvas(2.5)
    steps = [
        (0.10, 0.72, "Logger on\neach animal", WARM),
        (0.36, 0.72, "X, Y and Z\nreadings", WARM),
        (0.62, 0.72, "Sum vector,\ngaps interpolated", PALE),
        (0.88, 0.72, "Ten-minute\nmeans", PALE),
        (0.88, 0.22, "Matrix of\nw + h columns", PALE),
        (0.62, 0.22, f"Fit on the first\n{100 * train_share:.0f} % of rows", PALE),
        (0.36, 0.22, "Forecast the\nother rows", PALE),
        (0.10, 0.22, "Errors, tests\nand transfer", PALE),
    ]
    nodes = [node(ax, x, y, label, fill=fill) for x, y, label, fill in steps]
    for start, end in pairwise(nodes):
        arrow(ax, start, end)
    ax.text(0.03, 0.92, "Collection, in real time", weight="bold")
    ax.text(0.53, 0.92, "Processing and analysis, offline", weight="bold")
    return figure


def matrix() -> Figure:
    window, horizon, rows = 5, 2, 4
    figure, ax = plotting.canvas(2.4)

    def cell(column: int, y: float, index: int, fill: str) -> None:
        node(ax, 0.2 + 0.066 * column, y, f"S{index + 1:02d}", "square", fill)

    ax.text(0.02, 0.9, "Series", va="center", weight="bold")
    for index in range(window + horizon + rows - 1):
        cell(index, 0.9, index, "white")
    for row in range(rows):
        y = 0.56 - 0.15 * row
        ax.text(0.02, y, f"Row {row + 1}", va="center")
        for column in range(window + horizon):
            cell(column, y, row + column, PALE if column < window else WARM)
    for middle, label in [
        ((window - 1) / 2, "w inputs"),
        (window + (horizon - 1) / 2, "h targets"),
    ]:
        ax.text(0.2 + 0.066 * middle, 0.68, label, ha="center", weight="bold")
    ax.text(0.67, 0.33, "Each row starts one step\nafter the row above.", va="center", color=GREY)
    return figure


def stacking(bases: Sequence[str]) -> Figure:
    figure, ax = plotting.canvas(2.5)
    data = node(ax, 0.08, 0.45, "Training\nrows", fill="white")
    meta = node(ax, 0.68, 0.45, "Linear regression,\none for each step", fill=WARM)
    for y, name in zip(np.linspace(0.95, -0.05, len(bases) + 2)[1:-1], bases, strict=True):
        base = node(ax, 0.33, y, name)
        arrow(ax, data, base)
        arrow(ax, base, meta, "forecasts", at=0.4)
    arrow(ax, meta, node(ax, 0.92, 0.45, "Final\nforecast", fill="white"))
    ax.text(0.33, 0.9, "Base learners", ha="center", weight="bold")
    ax.text(0.68, 0.9, "Meta-learner", ha="center", weight="bold")
    return figure
