"""The paper's ten figures, and that of the fair test."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter
from sklearn.tree import DecisionTreeRegressor

from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.common.report.plotting import COLOURS, GREY, PALE, WARM, arrow, node
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import INPUTS, TARGETS, VARIABLES
from replications.piglet_temperature.protocol import RANGES, Fit, Key, percentage_errors
from replications.piglet_temperature.report.labels import method_label, short_name

_TREE_DEPTH = 3
_UNITS_DRAWN = 6


def example_tree(X: np.ndarray, y: np.ndarray) -> Figure:
    model = DecisionTreeRegressor(max_depth=_TREE_DEPTH, min_samples_leaf=5, random_state=0)
    tree = model.fit(X, y).tree_
    figure, ax = plotting.canvas(3.0)

    def branch(number: int, x: float, depth: int) -> Text:
        height = 0.92 - 0.28 * depth
        if tree.children_left[number] < 0:
            return node(ax, x, height, f"{tree.value[number].item():.1f} °C", fill=WARM)
        variable = VARIABLES[INPUTS[tree.feature[number]]]
        question = f"{variable.symbol} ≤ {tree.threshold[number]:.1f} {variable.unit}"
        split, reach = node(ax, x, height, question), 0.25 / 2**depth
        arrow(ax, split, branch(tree.children_left[number], x - reach, depth + 1), "yes")
        arrow(ax, split, branch(tree.children_right[number], x + reach, depth + 1), "no")
        return split

    branch(0, 0.5, 0)
    return figure


def network(neurons: tuple[int, ...]) -> Figure:
    figure, ax = plotting.canvas(3.0)
    sizes = [len(INPUTS), *neurons, 1]
    titles = ["Inputs", *(f"Hidden layer\n{n} ReLU units" for n in neurons), "Linear\noutput"]
    layers = []
    for x, size, title in zip(np.linspace(0.12, 0.88, len(sizes)), sizes, titles, strict=True):
        drawn = min(size, _UNITS_DRAWN)
        heights = 0.42 + 0.14 * ((drawn - 1) / 2 - np.arange(drawn))
        if size > drawn:
            heights[-1] -= 0.03
            ax.text(x, heights[-2:].mean(), "⋮", ha="center", va="center", zorder=4)
        layers.append([(x, height) for height in heights])
        ax.scatter([x] * drawn, heights, 170, PALE if size > 1 else WARM, edgecolors=GREY, zorder=3)
        ax.text(x, 0.92, title, ha="center", va="center")
    for before, after in pairwise(layers):
        for start, end in product(before, after):
            ax.plot(*zip(start, end, strict=True), color="#AAAAAA", linewidth=0.5)
    for (x, height), name in zip(layers[0], INPUTS, strict=True):
        ax.text(x - 0.025, height, VARIABLES[name].symbol, ha="right", va="center")
    ax.text(0.905, 0.42, "Tr", va="center")
    return figure


_TITLES = [VARIABLES[target].name for target in TARGETS]


def _of(fits: Mapping[Key, Any], target: str) -> dict[str, Any]:
    return {method_label(method): fit for (task, method), fit in fits.items() if task == target}


def environment(rows: pd.DataFrame) -> Figure:
    names = [name for name in ("air_temp", "globe_temp", "humidity") if name in rows]
    figure, axes = plotting.panels(1, len(names), 2.9)
    for ax, name in zip(axes, names, strict=True):
        for series, (lamp, group) in enumerate(rows.groupby("lamp")):
            by_hour = group.groupby("whole_hour")[name].agg(["mean", "sem"])
            hours = by_hour.index + 0.04 * (series - rows["lamp"].nunique() / 2 + 0.5)
            style = plotting.point_style(series) | {"linewidth": 0.9, "label": f"{lamp:.0f} W"}
            ax.errorbar(hours, by_hour["mean"], by_hour["sem"], **style)
        ax.set(xlabel=VARIABLES["hour"].axis, ylabel=VARIABLES[name].axis)
        ax.locator_params(axis="x", integer=True)
    plotting.letter(axes, [VARIABLES[name].name for name in names])
    plotting.legend_above(figure)
    return figure


def mean_squared_errors(errors: Mapping[Key, Mapping[str, float]]) -> Figure:
    kinds = {"cv_mse": "Cross-validation", "train_mse": "Training", "test_mse": "Test"}
    figure, axes = plotting.panels(1, 3, 2.8)
    for ax, target in zip(axes, TARGETS, strict=True):
        table = pd.DataFrame(_of(errors, target))
        x = np.arange(table.shape[1])
        for series, (kind, label) in enumerate(kinds.items()):
            style = {"color": COLOURS[(0, 5, 1)[series]], "hatch": ("", "////", "")[series]}
            ax.bar(x + 0.27 * (series - 1), table.loc[kind], 0.27, label=label, ec="white", **style)
        if table.loc["oob_mse"].notna().any():
            ax.plot(x, table.loc["oob_mse"], "kD", label="Training, out of bag")
        ax.set_xticks(x, table.columns, rotation=0 if len(x) < 5 else 45)
    axes[0].set_ylabel("Mean squared error (°C²)")
    plotting.letter(axes, _TITLES)
    plotting.legend_above(figure)
    return figure


def learning_curves(curves: Mapping[Key, pd.DataFrame | None]) -> Figure:
    figure, axes = plotting.panels(3, 2, 6.0, sharex=True, sharey="row")
    parts = [(target, part) for target in TARGETS for part in ("train_mse", "test_mse")]
    for ax, (target, part) in zip(axes, parts, strict=True):
        for series, (label, curve) in enumerate(_of(curves, target).items()):
            if curve is not None:
                style = (plotting.line_style if len(curve) > 1 else plotting.point_style)(series)
                ax.plot(curve["iteration"], curve[part], label=label, **style)
        ax.set_xscale("log")
        ax.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    for ax in axes[::2]:
        ax.set(ylabel="MSE (°C²)", ylim=(0, None))
    for ax in axes[-2:]:
        ax.set_xlabel("Iteration (trees or epochs), log scale")
    names = {"train_mse": "training", "test_mse": "test"}
    plotting.letter(axes, [f"{short_name(target)}, {names[part]}" for target, part in parts])
    plotting.legend_above(figure)
    return figure


def stratum_predictions(rows: pd.DataFrame, shown: Mapping[str, Mapping[Key, Fit]]) -> Figure:
    """`shown` holds, under each legend entry, one method's fit for each target."""
    figure = Figure(figsize=(plotting.PAGE_WIDTH, 5.8), layout="constrained")
    axes = figure.subplots(3, 2, width_ratios=[3.4, 1], sharex="col")
    strata = rows.groupby("stratum")
    cells = strata[["whole_hour", "lamp"]].first()
    x = np.arange(len(cells)) + cells["whole_hour"].rank(method="dense").to_numpy()
    for (left, right), target in zip(axes, TARGETS, strict=True):
        measured = strata[target].agg(["mean", "sem"])
        left.errorbar(x, measured["mean"], measured["sem"], fmt="ko", lw=0.8, label="Measured")
        for series, (label, fits) in enumerate(shown.items()):
            for name, fit in _of(fits, target).items():
                style = {"color": COLOURS[series], "marker": "s^"[series], "linestyle": "none"}
                left.plot(x + 0.28 * (2 * series - 1), fit.strata, label=label, **style)
                errors = pd.Series(percentage_errors(measured["mean"].to_numpy(), fit.strata))
                right.errorbar(series, errors.mean(), errors.sem(), **style)
                right.text(series + 0.18, errors.mean(), name, va="center")
        left.set(ylabel=f"{short_name(target)} (°C)")
        right.set(ylabel="Absolute error (%)", xticks=[], xlim=(-0.4, 1.9))
        right.set_ylim(0, 1.15 * right.get_ylim()[1])
    _label_strata(axes[-1, 0], x, cells)
    plotting.letter(axes[0], ["Stratum means", "Their error"])
    plotting.legend_above(figure)
    return figure


def _label_strata(ax: Axes, x: np.ndarray, cells: pd.DataFrame) -> None:
    if len(cells) <= 30:
        ax.set_xticks(x, [f"{lamp:.0f}" for lamp in cells["lamp"]], rotation=90)
    else:
        ax.set_xticks([])
    centres = pd.Series(x).groupby(cells["whole_hour"].to_numpy()).mean()
    hours = ax.secondary_xaxis(-0.3 if len(cells) <= 30 else 0)
    hours.set_xticks(centres, [f"{hour:.0f}" for hour in centres.index])
    hours.set_xlabel("Lamp power (W) within each hour of measurement")
    hours.tick_params(length=0)
    hours.spines["bottom"].set_visible(False)


def _mark_measured(ax: Axes, values: pd.Series) -> None:
    mean, sd = values.mean(), values.std()
    ax.axhline(mean, color=GREY, linewidth=0.7, zorder=1)
    ax.axhspan(mean - sd, mean + sd, color="#E8E8E8", zorder=0, label="Measured mean ± SD")


def sweeps(rows: pd.DataFrame, target: str, responses: Mapping[Key, Any]) -> Figure:
    figure, axes = plotting.panels(2, 2, 4.6)
    for ax, name in zip(axes, RANGES, strict=True):
        for series, (label, response) in enumerate(_of(responses, target).items()):
            ax.plot(response.sweeps[name], label=label, **plotting.line_style(series))
        _mark_measured(ax, rows[target])
        for edge in (rows[name].min(), rows[name].max()):
            ax.axvline(edge, color="black", dashes=(4, 3), linewidth=0.7, label="Measured range")
        ax.set_xlabel(VARIABLES[name].axis)
    for ax in axes[::2]:
        ax.set_ylabel(VARIABLES[target].axis)
    plotting.letter(axes, [VARIABLES[name].name for name in RANGES])
    plotting.legend_above(figure, columns=6)
    return figure


def random_inputs(rows: pd.DataFrame, responses: Mapping[Key, Any]) -> Figure:
    figure, axes = plotting.panels(1, 3, 2.8)
    for ax, target in zip(axes, TARGETS, strict=True):
        models = _of(responses, target)
        for series, response in enumerate(models.values()):
            style = plotting.point_style(series)
            ax.errorbar(series, response.random_mean, response.random_sd, capsize=3, **style)
        _mark_measured(ax, rows[target])
        ax.set_xticks(range(len(models)), list(models), rotation=0 if len(models) < 5 else 45)
        ax.set_xlim(-0.5, len(models) - 0.5)
    axes[0].set_ylabel("Predicted temperature (°C)")
    plotting.letter(axes, _TITLES)
    plotting.legend_above(figure)
    return figure


def held_out_errors(fair: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Figure:
    """The scores are by what is held out, target and method."""
    figure, axes = plotting.panels(len(fair), 3, 0.4 + 2.3 * len(fair), sharex="col", sharey=True)
    parts = list(product(fair, TARGETS))
    for ax, (noun, target) in zip(axes, parts, strict=True):
        errors = {method: metrics["rmse"] for method, metrics in fair[noun][target].items()}
        plotting.interval_rows(ax, [method_label(method) for method in errors], [*errors.values()])
        ax.axhspan(len(errors) - len(BASELINES) - 0.5, len(errors), color="#EFEFEF", zorder=0)
        ax.axvline(errors["least_squares"].value, color=GREY, dashes=(4, 3), linewidth=0.8)
    for ax in axes[-3:]:
        ax.set(xlabel="RMSE (°C)", xlim=(0, None))
    plotting.letter(axes, [f"{short_name(t)}, new {noun}" for noun, t in parts])
    return figure


def main_errors(
    refits: Mapping[str, Sequence[float]],
    printed: Sequence[float],
    held_out: Mapping[str, Sequence[Estimate]],
    noun: str,
) -> Figure:
    """`held_out` is by a method's label, and like `printed` has a value for each target."""
    figure, axes = plotting.panels(1, 1 + bool(held_out), 3.1, sharey=True)
    names = [short_name(target) for target in TARGETS]
    for row, errors in enumerate(refits.values()):
        heights = row + np.linspace(-0.2, 0.2, len(errors) + 2)[1:-1]
        axes[0].plot(errors, heights, "o", color=COLOURS[5], markersize=3, label="Our refits")
    axes[0].plot(printed, range(len(names)), "k|", markersize=16, mew=1.8, label="Printed")
    axes[0].set(xlabel="Error of group means (%)", xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    axes[0].set_yticks(range(len(names)), names)
    for series, (label, errors_in_c) in enumerate(held_out.items()):
        shift, style = 0.22 * (series - (len(held_out) - 1) / 2), plotting.point_style(series)
        plotting.interval_rows(axes[1], names, errors_in_c, shift, label=label, **style)
    if held_out:
        axes[1].set(xlabel="RMSE of single readings (°C)", xlim=(0, None))
    plotting.letter(axes, ["As published", f"Fair test: new {noun}"][: len(axes)])
    plotting.legend_above(figure)
    return figure
