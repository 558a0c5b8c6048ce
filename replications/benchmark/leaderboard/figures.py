"""The leaderboard's figures. A method's colour and marker tell what kind it is."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from replications.common.intervals import Estimate
from replications.common.report import plotting

_SHORTEST_SECONDS = 0.01
_LOWEST_SKILL = -60
"""In per cent. A method that is further below is marked at the edge."""


class Mark(NamedTuple):
    label: str
    kind: str
    series: int


def _style(mark: Mark) -> dict[str, Any]:
    return plotting.point_style(mark.series) | {"label": mark.kind, "linestyle": "none"}


def _skills(ax: Axes, marks: Sequence[Mark], skills: Sequence[Estimate]) -> None:
    for row, (mark, skill) in enumerate(zip(marks, skills, strict=True)):
        value, low, high = (100 * x for x in skill[:3])
        if value < _LOWEST_SKILL:
            colour = _style(mark)["color"]
            ax.text(_LOWEST_SKILL, row, f"◀ {value:.0f}".replace("-", "−"), va="center", c=colour)
            ax.update_datalim([(_LOWEST_SKILL, row)])
        else:
            spread = [[value - np.maximum(low, _LOWEST_SKILL)], [high - value]]
            ax.errorbar(value, row, xerr=np.abs(spread), **_style(mark))
    ax.axvline(0, color=plotting.GREY, linewidth=0.8, zorder=0)
    _rows(ax, marks)


def _rows(ax: Axes, marks: Sequence[Mark]) -> None:
    ax.set_yticks(range(len(marks)), [mark.label for mark in marks])
    ax.set_ylim(len(marks) - 0.5, -0.5)
    ax.grid(axis="y", color=plotting.PALE)
    ax.set_axisbelow(True)


def leaders(tasks: Mapping[str, tuple[Sequence[Mark], Sequence[Estimate]]]) -> Figure:
    """A panel for each task, one below the other."""
    counts = [len(marks) for marks, _ in tasks.values()]
    height = 0.9 + 0.35 * len(tasks) + 0.17 * sum(counts)
    figure, axes = plotting.panels(len(tasks), 1, height, height_ratios=counts, sharex=True)
    for ax, (title, (marks, skills)) in zip(axes, tasks.items(), strict=True):
        _skills(ax, marks, skills)
        ax.set_title(title)
    axes[-1].set_xlabel("Share of the best naive baseline's error that is removed (%)")
    plotting.legend_above(figure, 5)
    return figure


def skill_and_time(
    marks: Sequence[Mark], skills: Sequence[Estimate], seconds: Sequence[float]
) -> Figure:
    figure, (left, right) = plotting.panels(1, 2, 1.3 + 0.22 * len(marks), sharey=True)
    _skills(left, marks, skills)
    for row, (mark, spent) in enumerate(zip(marks, seconds, strict=True)):
        right.plot(max(spent, _SHORTEST_SECONDS), row, **_style(mark))
    _rows(right, marks)
    left.set_xlabel("Skill over the best naive baseline (%)")
    right.set(xscale="log", xlabel="CPU seconds (logarithmic)")
    plotting.letter([left, right], ["Accuracy: right is better", "Cost: left is better"])
    plotting.legend_above(figure, 3)
    return figure


def skill_by_set(marks: Sequence[Mark], skills: Mapping[str, Sequence[Estimate]]) -> Figure:
    columns = min(len(skills), 3)
    rows = math.ceil(len(skills) / columns)
    height = 0.8 + rows * (0.6 + 0.17 * len(marks))
    figure, axes = plotting.panels(rows, columns, height, sharey=True)
    for ax, (title, own) in zip(axes, skills.items(), strict=False):
        _skills(ax, marks, own)
        ax.set(title=title, xlabel="Skill (%)")
    for ax in axes[len(skills) :]:
        ax.remove()
    plotting.legend_above(figure, 3)
    return figure
