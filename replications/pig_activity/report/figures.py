"""The paper's figures of data and errors, and those of the fair test.

A `table` has a row for each animal and a column for each method and baseline.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

from replications.common.intervals import MIN_UNITS, Estimate
from replications.common.report import plotting
from replications.common.report.plotting import COLOURS, GREY, PALE
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.report.by_animal import WILD
from replications.pig_activity.report.labels import (
    PAPER_METHODS,
    SPELT_OUT,
    method_label,
    metric_label,
    rounded,
)
from replications.pig_activity.results import Trace
from replications.pig_activity.series import (
    STEP,
    STEPS_PER_DAY,
    STEPS_PER_HOUR,
    Series,
    Stationarity,
)

ByWindow = Mapping[int, pd.DataFrame]

_REFERENCE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}
# Drawn as pixels: a vector line would pass on the readings to whoever gets the report.
_READINGS: dict[str, Any] = {"rasterized": True}
_WINDOW_AXIS = "Window w (ten-minute steps)"
_DETAIL_STEPS = 96
_WIDE = 30


def _methods(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name not in BASELINES]


def _style(name: str, table: pd.DataFrame) -> dict[str, Any]:
    """A method looks the same in every run. The ensemble is black."""
    order = [name for name in PAPER_METHODS if name != "lightgb"] + ["lightgb"]
    order += [name for name in _methods(table) if name not in order]
    style = plotting.point_style(position := order.index(name))
    style |= {"color": "#8C6D1F"} if name == "lightgb" else {}  # the palette's yellow is too pale
    return style | {"linestyle": "-" if position < len(PAPER_METHODS) else ":"}


def _cut_off(ax: Axes, errors: pd.DataFrame, among: pd.DataFrame) -> tuple[float, float]:
    """Keeps wild errors from flattening the others, on an axis that suits all those `among`.

    Returns the highest error that is drawn to scale, and the room above it for marking the rest.
    """
    shown = [*_methods(among), "mean"]
    among = among[shown]
    ceiling = among[among.le(WILD * among["mean"], axis=0)].max().max()
    span = ceiling - among.min().min() or ceiling
    if among.max().max() > ceiling:
        ax.set_ylim(max(ceiling - 1.05 * span, 0), ceiling + 0.27 * span)
    if (highest := errors[shown].max().max()) > ceiling:
        _note(ax, f"▲ off the scale, up to {rounded(highest)}")
    return ceiling, 0.18 * span


def _note(ax: Axes, text: str) -> None:
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    ax.text(1, 1, text, transform=ax.transAxes, ha="right", va="top", size=7.5, bbox=backing)


def _means(tables: ByWindow) -> pd.DataFrame:
    return pd.DataFrame([table.mean() for table in tables.values()])


def _lines(ax: Axes, tables: ByWindow, among: pd.DataFrame | None = None) -> None:
    """The methods stand side by side at each window. The axis also suits the means `among`."""
    means = _means(tables)
    names, reach = _methods(means), 0.4 if len(means) == 1 else 0.15
    ceiling, room = _cut_off(ax, means, means if among is None else among)
    wild = [name for name in names if means[name].max() > ceiling]
    marks = dict(zip(wild, ceiling + np.linspace(0, room, len(wild) + 2)[1:-1], strict=True))
    for offset, name in zip(np.linspace(-reach, reach, len(names) + 2)[1:-1], names, strict=True):
        x, style, is_off = means.index + offset, _style(name, means), means[name] > ceiling
        ax.plot(x, means[name].mask(is_off), label=method_label(name), **style)
        if name in wild:
            ax.plot(x[is_off], [marks[name]] * is_off.sum(), "^", color=style["color"])
    x = means.index if len(means) > 1 else [-reach, reach]
    ax.plot(x, np.resize(means["mean"], len(x)), label=method_label("mean"), **_REFERENCE)
    ax.set_xticks(means.index, map(str, tables))
    ax.set_xlabel(_WINDOW_AXIS)


def _boxes(ax: Axes, table: pd.DataFrame, among: pd.DataFrame | None = None) -> None:
    names = _methods(table)
    ceiling, room = _cut_off(ax, table, table if among is None else among)
    off = np.flatnonzero(table[names].max() > ceiling) + 1
    ax.plot(off, [ceiling + room / 2] * len(off), "^", color="black", markersize=5)
    if len(table) < MIN_UNITS:
        for position, name in enumerate(names, 1):
            errors = table[name][table[name] <= ceiling]
            ax.plot([position] * len(errors), errors, "o", color=COLOURS[0], markersize=3)
    elif names:
        ax.boxplot(
            [table[name].dropna() for name in names],
            widths=0.6,
            patch_artist=True,
            boxprops={"facecolor": PALE},
            medianprops={"color": COLOURS[1]},
            flierprops={"markersize": 3},
        )
    ax.set_xlim(0.5, max(len(names), 1) + 0.5)
    labels = map(method_label, names)
    ax.set_xticks(range(1, len(names) + 1), labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.axhline(table["mean"].median(), label="Training mean (median over animals)", **_REFERENCE)


def whole_series(series: Series, unit: str) -> Figure:
    figure, (ax,) = plotting.panels(height=2.6)
    days = np.arange(len(series)) / STEPS_PER_DAY
    line = {"color": COLOURS[0], "linewidth": 0.6, "label": "Ten-minute mean"}
    ax.plot(days, series.interpolated, **line, **_READINGS)
    if not series.measured.all():
        filled = np.where(series.measured, np.nan, series.interpolated)
        ax.plot(days, filled, color=COLOURS[1], linewidth=2, label="Interpolated")
        plotting.legend_above(figure)
    ax.set(xlabel="Days since the first reading", ylabel=f"Sum vector ({unit})")
    return figure


def correlograms(check: Stationarity) -> Figure:
    figure, axes = plotting.panels(1, 2, 2.6, sharey=True)
    for ax, (correlations, margins) in zip(axes, (check.acf, check.pacf), strict=True):
        lags = np.arange(1, len(correlations) + 1)
        ax.fill_between(lags, -margins, margins, color=PALE, label="Not significant at 5 %")
        ax.vlines(lags, 0, correlations, color=COLOURS[0])
        ax.plot(lags, correlations, "o", color=COLOURS[0], markersize=2.5)
        ax.axhline(0, color=GREY, linewidth=0.6)
        ax.set_xlabel("Lag (ten-minute steps)")
    axes[0].set_ylabel("Correlation")
    plotting.letter(axes, ["Autocorrelation", "Partial autocorrelation"])
    plotting.legend_above(figure)
    return figure


def _panel_per_metric[T](
    draw: Callable[[Axes, T], None], tables: Mapping[str, T], unit: str
) -> Figure:
    figure, axes = plotting.panels(2, 2, 5.4)
    for ax, (metric, table) in zip(axes, tables.items(), strict=True):
        draw(ax, table)
        ax.set_ylabel(metric_label(metric, unit))
    plotting.letter(axes, [metric.upper() for metric in tables])
    plotting.legend_above(figure)
    return figure


def means_by_window(tables: Mapping[str, ByWindow], unit: str) -> Figure:
    return _panel_per_metric(_lines, tables, unit)


def boxes_by_window(tables: ByWindow, label: str) -> Figure:
    columns = min(len(tables), 3)
    rows = -(-len(tables) // columns)
    figure, axes = plotting.panels(rows, columns, 0.6 + 2.4 * rows, sharey=True)
    for ax, (window, table) in zip(axes, tables.items(), strict=False):
        _boxes(ax, table, pd.concat(tables.values()))
        ax.set_title(f"w = {window}")
    for ax in axes[len(tables) :]:
        ax.remove()
    for ax in axes[::columns]:
        ax.set_ylabel(label)
    plotting.legend_above(figure)
    return figure


def overview(tables: Mapping[str, ByWindow], unit: str) -> Figure:
    """Each window's methods side by side, on logarithmic axes."""
    figure, axes = plotting.panels(len(tables), 1, 5.6, sharex=True)
    for ax, (metric, by_window) in zip(axes, tables.items(), strict=True):
        means = _means(by_window)
        names = _methods(means)
        for offset, name in zip(np.linspace(-0.4, 0.4, len(names) + 2)[1:-1], names, strict=True):
            style = _style(name, means) | {"linestyle": "none", "label": method_label(name)}
            ax.plot(means.index + offset, means[name], **style)
        ends = (means.index - 0.4, means.index + 0.4)
        ax.hlines(means["mean"], *ends, label=method_label("mean"), **_REFERENCE)
        ax.set(yscale="log", ylabel=f"{metric_label(metric, unit)},\nlog scale")
        low, high = ax.get_ylim()
        subs = (1, 2, 5) if high < _WIDE * low else (1,)
        ax.yaxis.set_major_locator(MaxNLocator(3) if high < 4 * low else LogLocator(subs=subs))
        ax.yaxis.set_major_formatter(FormatStrFormatter("%g"))
        ax.yaxis.set_minor_locator(NullLocator())
        ax.set_xticks(means.index, map(str, by_window))
    axes[-1].set_xlabel(_WINDOW_AXIS)
    plotting.legend_above(figure)
    return figure


def _forecast(ax: Axes, trace: Trace, unit: str, steps: int | None = None) -> None:
    hours = ((trace.time - trace.time[0]) / STEP / STEPS_PER_HOUR)[:steps]
    truth, said = trace.truth[:steps], trace.prediction[:steps]
    ax.plot(hours, said, color=COLOURS[4], linewidth=1.1, label="Forecast")
    ax.plot(hours, truth, color="black", linewidth=0.6, label="Actual", **_READINGS)
    low, high, span = truth.min(), truth.max(), np.ptp(truth)
    if span and (said.min() < low - span or said.max() > high + span):
        ax.set_ylim(low - span / 4, high + span / 2)
        _note(ax, f"Forecasts leave the scale: {rounded(said.min())} to {rounded(said.max())}")
    ax.set(xlabel="Hours into the test period", ylabel=f"Sum vector\n({unit})")


def forecast(trace: Trace, unit: str) -> Figure:
    figure, axes = plotting.panels(2, 1, 4.2)
    _forecast(axes[0], trace, unit)
    _forecast(axes[1], trace, unit, _DETAIL_STEPS)
    plotting.letter(axes, ["Whole test period", "Its beginning"])
    plotting.legend_above(figure)
    return figure


def transfer_boxes(tables: Mapping[str, pd.DataFrame], unit: str) -> Figure:
    return _panel_per_metric(_boxes, tables, unit)


def transfer_forecasts(traces: Mapping[str, Trace], unit: str) -> Figure:
    """`traces` is by panel title."""
    figure, axes = plotting.panels(len(traces), 1, 0.9 + 1.4 * len(traces), sharex=True)
    for ax, trace in zip(axes, traces.values(), strict=True):
        _forecast(ax, trace, unit)
        ax.label_outer()
    plotting.letter(axes, list(traces))
    plotting.legend_above(figure)
    return figure


def skill_by_horizon(skills: pd.DataFrame) -> Figure:
    """`skills` has a row for each step ahead, from 1."""
    figure, axes = plotting.panels(1, 2, 3.8, sharey=True)
    hours = skills.index / STEPS_PER_HOUR
    for name in _methods(skills):
        style = _style(name, skills) | {"markevery": 3, "linewidth": 1}
        axes[0].plot(hours, 100 * skills[name], label=method_label(name), **style)
    for position, name in enumerate(name for name in BASELINES if name != "mean"):
        style = plotting.line_style(position)
        axes[1].plot(hours, 100 * skills[name], label=method_label(name), **style)
    for ax in axes:
        ax.axhline(0, color=GREY, linewidth=0.6)
        ax.set_xlabel("Hours ahead")
        if ax.get_legend_handles_labels()[0]:
            columns = 3 if ax is axes[0] else 2
            ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=columns, fontsize=7.5)
    if skills.min().min() < -1:
        axes[0].set_ylim(-100, 100 * skills.max().max() + 20)
        _note(axes[1], "Cut off at −100 %")
    axes[0].set_ylabel("Skill in MAE over the training mean (%)")
    plotting.letter(axes, ["Methods", "Baselines"])
    return figure


def fair_errors(
    errors: Mapping[str, Estimate], skills: Mapping[str, Estimate], label: str
) -> Figure:
    figure, axes = plotting.panels(1, 2, 1.2 + 0.19 * len(errors), sharey=True)
    values = pd.Series({name: error.value for name, error in errors.items()})
    names = list(values.dropna().sort_values().index)
    labels = [
        f"{SPELT_OUT[n]} ({method_label(n)})" if n in SPELT_OUT else method_label(n) for n in names
    ]
    percent = {name: Estimate(*(100 * x for x in skill[:3])) for name, skill in skills.items()}
    for ax, found in zip(axes, (errors, percent), strict=True):
        for series, kind in enumerate(("Method", "Naive baseline")):
            own = [found[n] if (n in BASELINES) == series else Estimate(np.nan) for n in names]
            plotting.interval_rows(ax, labels, own, label=kind, **plotting.point_style(series))
        ax.axvline(found["mean"].value, **_REFERENCE)
        ax.locator_params(axis="x", nbins=4)
    axes[0].set_xlabel(f"{label}, lower is better")
    axes[1].set_xlabel("Skill (%), higher is better")
    plotting.letter(axes, ["Error", "Gain over the training mean"])
    plotting.legend_above(figure)
    return figure


def protocols_by_window(tables: Mapping[str, ByWindow], label: str) -> Figure:
    figure, axes = plotting.panels(1, len(tables), 3.4, sharey=True)
    among = pd.concat(map(_means, tables.values()))
    for ax, by_window in zip(axes, tables.values(), strict=True):
        _lines(ax, by_window, among)
    axes[0].set_ylabel(label)
    plotting.letter(axes, list(tables))
    plotting.legend_above(figure)
    return figure
