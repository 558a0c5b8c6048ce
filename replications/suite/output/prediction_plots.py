"""A plot for each animal, pen or herd of a prediction."""

from collections.abc import Mapping, Sequence
from functools import partial

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from replications.benchmark.prediction import Panel
from replications.common.article import Figure, Item
from replications.common.report.plotting import COLOURS, GREY, PAGE_WIDTH

MOST_PLOTTED = 200
_UNITS_IN_A_FIGURE = 5
_ROW_INCHES, _LONGEST_TITLE = 1.5, 70
_MOST_VECTOR_POINTS = 5000


def plots(panels: Mapping[str, Sequence[Panel]], caption: str) -> list[Item]:
    """Files are numbered, so that no user's text becomes a file name."""
    titles, items = list(panels), list[Item]([caption])
    if len(titles) > MOST_PLOTTED:
        marks = {t: sum(p.marked.sum() for p in panels[t] if p.marked is not None) for t in titles}
        chosen = set(sorted(titles, key=lambda title: -marks[title])[:MOST_PLOTTED])
        how = "Those with the most marks" if any(marks.values()) else "The first"
        items.append(f"{how} are plotted: {MOST_PLOTTED} of {len(titles):,}. The CSV holds all.")
        titles = [title for title in titles if title in chosen]
    # One scale for all probabilities, so that plots compare.
    highest = max((np.nanmax(p.line, initial=0) for own in panels.values() for p in own), default=0)
    top = next((top for top in (0.2, 0.5) if highest <= top), 1)
    for number, first in enumerate(range(0, len(titles), _UNITS_IN_A_FIGURE), 1):
        some = {title: panels[title] for title in titles[first : first + _UNITS_IN_A_FIGURE]}
        items.append(Figure(f"figure{number}", f"{', '.join(some)}.", partial(draw, some, top)))
    return items


def draw(panels: Mapping[str, Sequence[Panel]], top: float) -> matplotlib.figure.Figure:
    columns, height = max(map(len, panels.values())), _ROW_INCHES * len(panels) + 0.3
    # Fixed margins, since a computed layout would take most of the time.
    figure = matplotlib.figure.Figure(figsize=(PAGE_WIDTH, height))
    margins = {"left": 0.09, "right": 0.98, "top": 1 - 0.25 / height, "bottom": 0.6 / height}
    grid = figure.add_gridspec(len(panels), columns, hspace=0.8, wspace=0.42, **margins)
    for row, (title, own) in enumerate(panels.items()):
        for column, panel in enumerate(own):
            ax = figure.add_subplot(grid[row, column])
            _draw_panel(ax, panel, top)
            if column == 0:
                ax.set_title(title[:_LONGEST_TITLE])
    return figure


def _draw_panel(ax: Axes, panel: Panel, top: float) -> None:
    x, line = panel.x, panel.line
    ax.yaxis.set_major_locator(MaxNLocator(3))
    ax.set_rasterization_zorder(2.4 if len(x) > _MOST_VECTOR_POINTS else None)
    if panel.observed is not None:
        ax.plot(x, panel.observed, color=GREY, linewidth=0.6, marker="" if panel.joined else ".")
    if panel.joined:
        ax.plot(x, line, color=COLOURS[0], marker="." if len(x) < 100 else "")
        if panel.low is not None and panel.high is not None:
            ax.fill_between(x, panel.low, panel.high, color=COLOURS[0], alpha=0.15, linewidth=0)
        else:
            ax.set(ylim=(-0.03 * top, 1.05 * top), yticks=[0, top / 2, top])
    else:
        ax.vlines(x, panel.low, panel.high, color=COLOURS[0], alpha=0.4)  # type: ignore[arg-type]
        ax.plot(x, line, "o", color=COLOURS[0], markersize=3)
    if panel.marked is not None:
        heights = line if panel.observed is None else panel.observed
        ax.plot(x[panel.marked], heights[panel.marked], "^", color=COLOURS[1], markersize=3.5)
    if np.issubdtype(x.dtype, np.datetime64):
        locator = AutoDateLocator(minticks=3, maxticks=9)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 4, 5, 10]))
    ax.set(ylabel=panel.label, xlabel=panel.x_label)
