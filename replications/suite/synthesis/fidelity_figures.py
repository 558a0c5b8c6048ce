"""Real data beside synthetic."""

import textwrap
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from replications.common.report import plotting
from synthetic.fidelity.series import PROBABILITIES, Summary

_SIDES = ("Real", "Synthetic")


def series_summaries(series: Mapping[str, tuple[Summary, Summary]], step: str) -> Figure:
    has_hours = any(len(real.profile) for real, _ in series.values())
    columns = 2 + has_hours
    figure, axes = plotting.panels(len(series), columns, 0.9 + 1.35 * len(series), sharex="col")
    grid = axes.reshape(-1, columns)
    for row, (name, summaries) in zip(grid, series.items(), strict=True):
        for side, summary in enumerate(summaries):
            curves = [pd.Series(summary.quantiles, 100 * PROBABILITIES), *summary[1:3]]
            for ax, curve in zip(row, curves, strict=False):
                style = plotting.line_style(side) | (
                    plotting.point_style(side) if len(curve) < 13 else {}
                )
                ax.plot(curve, label=_SIDES[side], **style)
        row[0].set_ylabel(textwrap.fill(name, 20))
        row[1].axhline(0, color=plotting.GREY, linewidth=0.6)
    labels = ["Percentile", f"Lag (steps of {step})", "Hour of the day"]
    for ax, label in zip(grid[-1], labels, strict=False):
        ax.set_xlabel(label)
        ax.locator_params(axis="x", integer=True)
    plotting.letter(grid[0], ["Distribution", "Autocorrelation", "Daily profile"][:columns])
    plotting.legend_above(figure)
    return figure


def correlations(pairs: pd.DataFrame) -> Figure:
    figure, (ax,) = plotting.panels(height=3.0)
    ax.axline((0, 0), slope=1, color=plotting.GREY, linewidth=0.7)
    ax.plot(pairs["real"], pairs["synthetic"], linestyle="none", **plotting.point_style(0))
    ax.set(xlabel="Correlation in real data", ylabel="Correlation in synthetic data")
    ax.set(xlim=(-1.03, 1.03), ylim=(-1.03, 1.03), aspect="equal")
    return figure
