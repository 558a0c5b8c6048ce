"""The figures of the page on each protocol's bias."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import matplotlib.figure
import numpy as np
from matplotlib.ticker import NullFormatter

from replications.benchmark.simulation import Measure
from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.suite.synthesis.calibrated import Summaries


class Gap(NamedTuple):
    """Each protocol's score and true score."""

    axis: str
    paper: tuple[float, float]
    fair: tuple[float, float]


def gaps_figure(gaps: Mapping[str, Gap]) -> matplotlib.figure.Figure:
    columns = min(len(gaps), 3)
    rows = -(-len(gaps) // columns)
    figure, axes = plotting.panels(rows, columns, 0.5 + 1.35 * rows, sharey=True)
    for ax, (title, gap) in zip(axes, gaps.items(), strict=False):
        for row, (score, truth) in enumerate([gap.paper, gap.fair]):
            ax.plot([score, truth], [row, row], color=plotting.COLOURS[1], linewidth=2)
            ax.plot(truth, row, "o", color="black", mfc="white", ms=9, label="The true score")
            ax.plot(score, row, "o", color=plotting.COLOURS[1], ms=5, label="The test's score")
        # From zero, so that a slight bias looks slight.
        ends = [0, *gap.paper, *gap.fair]
        margin = 0.08 * (max(ends) - min(ends)) or 1
        ax.set(xlim=(min(ends) - margin, max(ends) + margin), ylim=(1.6, -0.6), title=title)
        ax.set_xlabel(textwrap.fill(gap.axis, 100 // columns))
        ax.set_yticks([0, 1], ["As published", "Fair test"])
    for ax in axes[len(gaps) :]:
        ax.remove()
    plotting.legend_above(figure)
    return figure


def _curve(cases: Mapping[float, Mapping[str, Estimate]], name: str) -> np.ndarray:
    """Rows of x, value, low and high."""
    return np.array([(x, *summary[name][:3]) for x, summary in cases.items()]).reshape(-1, 4).T


def claims_figure(
    summaries: Summaries, measures: Mapping[str, Measure]
) -> matplotlib.figure.Figure:
    figure, axes = plotting.panels(1, len(measures), 3.0)
    for ax, (name, measure) in zip(axes, measures.items(), strict=True):
        for protocol, label, series in [("paper", "Published", 1), ("fair", "Fair", 0)]:
            x, value, low, high = _curve(summaries[name], protocol)
            style = plotting.point_style(series)
            ax.errorbar(x, value, [value - low, high - value], label=f"{label}: score", **style)
            truth = _curve(summaries[name], f"{protocol}_truth")[1]
            ax.plot(x, truth, ":", label=f"{label}: truth", mfc="none", ms=7, **style)
        if measure.chance is not None:
            ax.axhline(measure.chance, color=plotting.GREY, linewidth=0.7, label="Chance")
        ax.set(xlabel="Effect (0: nothing to predict)", ylabel=measure.label)
    plotting.legend_above(figure)
    return figure


def sizing_figure(
    summaries: Summaries, labels: Mapping[str, str], unit: str
) -> matplotlib.figure.Figure:
    figure, axes = plotting.panels(1, len(labels), 2.7)
    lines = {"half_width": "Half-width of the 95 % interval", "rms_error": "RMS error of the score"}
    for ax, (name, label) in zip(axes, labels.items(), strict=True):
        for series, (line, legend) in enumerate(lines.items()):
            style = plotting.line_style(2 * series) | plotting.point_style(2 * series)
            ax.plot(*_curve(summaries[name], line)[:2], label=legend, **style)
        ax.set(
            xscale="log",
            xlabel=f"{unit.capitalize()} (logarithmic)",
            ylabel=f"± {label}",
            ylim=(0, None),
        )
        ax.set_xticks(list(summaries[name]), [f"{size:,.0f}" for size in summaries[name]])
        ax.xaxis.set_minor_formatter(NullFormatter())
    plotting.legend_above(figure)
    return figure
