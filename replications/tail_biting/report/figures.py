"""The paper's figures, and that of the fair test."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.common.report.plotting import COLOURS, GREY, PALE, WARM, node
from replications.tail_biting import dlm
from replications.tail_biting.ensemble import FIXED, PRINTED
from replications.tail_biting.report.labels import SOURCE_LABELS, UNITS, method_label

Curve = tuple[np.ndarray, np.ndarray]


def pen_layout() -> Figure:
    figure, ax = plotting.canvas(2.9)
    floors = [
        ("Solid floor\n(straw, if given)", []),
        ("Drained floor\n(18 cm slats, 2 cm gaps)", np.linspace(0, 0.3, 9)),
        ("Slatted floor\n(8 cm slats, 2 cm gaps)", np.linspace(0, 0.3, 18)),
    ]
    for third, (label, gaps) in enumerate(floors):
        left = 0.05 + 0.3 * third
        ax.add_patch(Rectangle((left, 0.14), 0.3, 0.72, fill=False, edgecolor="black", zorder=2))
        ax.vlines(left + np.asarray(gaps), 0.14, 0.86, color="#CCCCCC", linewidth=1.2, zorder=1)
        node(ax, left + 0.15, 0.52, label, "square", "white")
    node(ax, 0.2, 0.88, "Temperature sensor,\n63 cm above the floor", fill=WARM)
    node(ax, 0.8, 0.88, "Temperature sensor,\n53 cm above the floor", fill=WARM)
    node(ax, 0.5, 0.12, "Two drinking cups,\neach with a flow sensor", fill=WARM)
    node(ax, 0.2, 0.14, "Dry feeder", fill=PALE)
    node(ax, 0.8, 0.28, "Sprinkler", fill=PALE)
    return figure


def daily_patterns(states: Mapping[str, np.ndarray]) -> Figure:
    columns = min(len(states), 2)
    rows = -(-len(states) // columns)
    figure, axes = plotting.panels(rows, columns, 0.5 + 2 * rows)
    hours = np.linspace(0, 24, 241)
    design = dlm.design(hours)
    for ax, (name, state) in zip(axes, states.items(), strict=False):
        waves = (design * state)[:, 2:].reshape(len(hours), -1, 2).sum(axis=2)
        for series, (period, wave) in enumerate(zip(dlm.PERIODS, waves.T, strict=True), 1):
            style = plotting.line_style(series) | {"linewidth": 0.8}
            ax.plot(hours, state[0] + wave, label=f"{period} h wave", **style)
        ax.plot(hours, state[0] + waves.sum(axis=1), label="Their sum", color=COLOURS[0], lw=1.8)
        ax.set(xlabel="Hour of the day", ylabel=UNITS[name], xlim=(0, 24), xticks=range(0, 25, 6))
    for ax in axes[len(states) :]:
        ax.remove()
    plotting.letter(axes[: len(states)], [SOURCE_LABELS[name] for name in states])
    plotting.legend_above(figure)
    return figure


def ensemble_aucs(aucs: Mapping[str, Estimate]) -> Figure:
    """A panel for each first member, with one row for a combination without and with FIXED."""
    by_first: dict[str, list[str]] = {}
    for name in aucs:
        if not name.endswith(FIXED):
            by_first.setdefault(name.split("+")[0], []).append(name)
    columns = min(len(by_first), 2)
    rows = -(-len(by_first) // columns)
    height = 0.6 + rows * (0.7 + 0.2 * max(map(len, by_first.values())))
    figure, axes = plotting.panels(rows, columns, height)
    for ax, (first, names) in zip(axes, by_first.items(), strict=False):
        for series, (last, label) in enumerate([("", "Sensors only"), (f"+{FIXED}", "With FIXED")]):
            value, low, high = np.array([aucs[name + last][:3] for name in names]).T
            place = np.arange(len(names)) + 0.36 * series - 0.18
            style = plotting.point_style(series) | {"markersize": 3, "linewidth": 0.8}
            ax.errorbar(value, place, xerr=[value - low, high - value], ls="", label=label, **style)
        later = [method_label(name).removeprefix(first.upper()) or "alone" for name in names]
        ax.set_yticks(range(len(names)), later, fontsize=7)
        for tick, name in zip(ax.get_yticklabels(), names, strict=True):
            tick.set_fontweight("bold" if name in PRINTED else "normal")
        ax.axvline(0.5, color=GREY, linestyle=":", linewidth=0.9)
        ax.set(xlabel="AUC", xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    for ax in axes[len(by_first) :]:
        ax.remove()
    plotting.letter(axes[: len(by_first)], [f"{first.upper()} first" for first in by_first])
    plotting.legend_above(figure)
    return figure


def printed_aucs(aucs: Mapping[str, Estimate], independent: float) -> Figure:
    figure, (ax,) = plotting.panels(height=3.5)
    plotting.interval_rows(ax, list(aucs), list(aucs.values()), label="Printed AUC")
    ax.axvline(0.5, color=GREY, linestyle=":", label="Chance, as the paper takes it")
    ax.axvline(independent, label="Chance, if days are independent", **plotting.line_style(1))
    ax.axvspan(0.5, independent, color=WARM, zorder=0, label="Chance, if a pen's days are alike")
    ax.set(xlabel="AUC day by day", xlim=(0.4, 1))
    plotting.legend_above(figure, columns=2)
    return figure


def roc_curve(name: str, starts: list[Curve], chance: Curve, best: tuple[float, float]) -> Figure:
    figure, (ax,) = plotting.panels(height=4)
    found, *others = starts
    for number, other in enumerate(others):
        ax.plot(*other, color="#CCCCCC", lw=0.6, label=None if number else "Other random starts")
    ax.plot(*found, label=method_label(name), **plotting.line_style(0))
    ax.plot(*best, linestyle="none", label="Best threshold", **plotting.point_style(0))
    ax.plot(*chance, label="The same scores, events at random", **plotting.line_style(1))
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="The paper's chance level")
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.01), aspect=1)
    plotting.legend_above(figure, columns=2)
    return figure


def both_protocols(
    published: Mapping[str, tuple[float, float]], fair: Mapping[str, Estimate]
) -> Figure:
    """`published` has each method's rank AUC and its chance level."""
    figure, (left, right) = plotting.panels(1, 2, 1.2 + 0.2 * len(fair), sharey=True)
    row = [position for position, name in enumerate(fair) if name in published]
    found, chance = np.reshape([published[name] for name in fair if name in published], (-1, 2)).T
    left.hlines(row, chance, found, color="#CCCCCC", zorder=1)
    left.plot(found, row, linestyle="none", label="Rank AUC", **plotting.point_style(0))
    left.plot(chance, row, "|", color=COLOURS[1], markersize=9, mew=1.6, label="Chance")
    plotting.interval_rows(right, [method_label(name) for name in fair], list(fair.values()))
    right.axvline(0.5, color=COLOURS[1], linewidth=1.2, zorder=1)
    for ax in (left, right):
        ax.set(xlabel="Rank AUC", xlim=(0, 1.02))
    plotting.letter([left, right], ["As published", "Fair test"])
    plotting.legend_above(figure)
    return figure
