"""The paper's figures, and those of the fair test."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from sklearn.metrics import roc_curve

from replications.calving.hmm import Model
from replications.calving.levels import LEVELS, to_levels
from replications.calving.records import Records
from replications.calving.report.labels import DECODERS, method_label
from replications.common import intervals
from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.common.report.plotting import COLOURS, GREY, PALE, WARM, arrow, node
from replications.common.safeguards.level import moments

_STATE_NAMES = ("Non-calving\n(NC)", "Calving\n(C)")


def overview(window_hours: float, step_hours: float, decoding_hours: float) -> Figure:
    figure, ax = plotting.canvas(2.3)
    steps = [
        (0.14, 0.74, f"Video or sensor record:\nthe last {window_hours:g} h", PALE),
        (0.50, 0.74, "Lying down and\nstanding up", PALE),
        (0.86, 0.74, f"Posture changes\nper {step_hours:.3g} h", PALE),
        (0.86, 0.24, "Activity level:\nL, M or H", WARM),
        (0.50, 0.24, "Hidden Markov model\n(A, B, Π) and Viterbi", WARM),
        (0.14, 0.24, f"NC or C\nfor each {decoding_hours:.3g} h", WARM),
    ]
    nodes = [node(ax, x, y, label, fill=fill) for x, y, label, fill in steps]
    for start, end in pairwise(nodes):
        arrow(ax, start, end)
    ax.text(0.02, 0.95, "Counting behaviour", weight="bold")
    ax.text(0.02, 0.45, "Predicting calving", weight="bold")
    return figure


def model_diagram(model: Model) -> Figure:
    figure, ax = plotting.canvas(3.0)
    states = [node(ax, x, 0.78, name) for x, name in zip((0.27, 0.73), _STATE_NAMES, strict=True)]
    levels = [
        node(ax, x, 0.1, f" {name} ", "circle", WARM)
        for x, name in zip((0.2, 0.5, 0.8), LEVELS, strict=True)
    ]
    for row, state in enumerate(states):
        arrow(ax, state, states[1 - row], f"{model.transitions[row, 1 - row]:.3f}", bend=-0.13)
        for column, level in enumerate(levels):
            arrow(ax, state, level, f"{model.emissions[row, column]:.3f}", at=0.36)
    ax.text(0, 0.78, "Hidden\nstates", va="center", weight="bold")
    ax.text(0, 0.1, "Observed\nlevels", va="center", weight="bold")
    return figure


def state_diagram(model: Model) -> Figure:
    figure, ax = plotting.canvas(1.7)
    states = [node(ax, x, 0.5, name) for x, name in zip((0.33, 0.67), _STATE_NAMES, strict=True)]
    for row, (state, side) in enumerate(zip(states, (-1, 1), strict=True)):
        arrow(ax, state, states[1 - row], f"{model.transitions[row, 1 - row]:.3f}", bend=-0.25)
        edge = 0.5 + side * (0.233 - 0.02 * row)
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "color": GREY}
        loop = f"arc3,rad={side * 2.6}"
        ax.add_artist(FancyArrowPatch((edge, 0.42), (edge, 0.58), connectionstyle=loop, **style))
        stay = f"{model.transitions[row, row]:.3f}"
        ax.text(edge + side * 0.08, 0.5, stay, ha="center", va="center")
    return figure


def level_sequence(record: Records) -> Figure:
    figure, (top, bottom) = plotting.panels(2, 1, 3.7, sharex=True, height_ratios=[2, 1])
    counts, hours = record.counts[0], -record.lead_hours[0] - record.step_hours
    mean, sd = (moment.item() for moment in moments(counts))
    top.bar(hours, counts, color=COLOURS[0], width=0.75)
    top.axhline(mean, color="black", linestyle="--", linewidth=0.9, label="Mean")
    top.axhline(mean + sd, color="black", linestyle=":", linewidth=0.9, label="Mean + sd")
    top.set_ylabel("Posture changes per hour")
    bottom.plot(hours, to_levels(counts), drawstyle="steps-mid", **plotting.point_style(0))
    bottom.set_yticks(range(3), LEVELS)
    bottom.set(xlabel="Hours from calving", ylabel="Level", ylim=(-0.4, 2.4))
    for ax in (top, bottom):
        first = -record.calving_hours - 0.5
        ax.axvspan(first, -0.5, color=WARM, zorder=0, label="Calving state")
    plotting.letter([top, bottom], ["Counts", "Activity levels"])
    plotting.legend_above(figure)
    return figure


def herd_profile(records: Records) -> Figure:
    figure, (ax,) = plotting.panels(height=2.7)
    cow = records.cow_numbers
    estimates = [
        intervals.ratio(
            np.bincount(cow, np.nan_to_num(column)),
            np.bincount(cow, ~np.isnan(column)) * records.step_hours,
        )
        for column in records.counts.T
    ]
    value, low, high, _ = np.array(estimates).T
    hours = -records.lead_hours.mean(axis=0) - records.step_hours / 2
    ax.axvspan(-records.calving_hours, 0, color=WARM, label="Calving state")
    if not np.isnan(low).all():
        ax.fill_between(hours, low, high, color=COLOURS[0], alpha=0.25, lw=0, label="95 % interval")
    ax.plot(hours, value, label="Mean", **plotting.line_style(0))
    ax.set(xlabel="Hours from calving", ylabel="Posture changes per hour", ylim=(0, None))
    plotting.legend_above(figure)
    return figure


def published_scores(scores: Mapping[str, Mapping[str, Estimate]]) -> Figure:
    """`scores` is by panel title and method."""
    names = list(next(iter(scores.values())))
    figure, axes = plotting.panels(1, len(scores), 1.2 + 0.22 * len(names), sharey=True)
    labels = [DECODERS.get(name) or method_label(name) for name in names]
    for ax, estimates in zip(axes, scores.values(), strict=True):
        plotting.interval_rows(ax, labels, list(estimates.values()))
        ax.set(xlim=(-0.04, 1.04), xlabel="Mean over test cows")
    plotting.letter(axes, list(scores))
    return figure


def alarm_curves(
    records: Records, scored: np.ndarray, held_out: Mapping[str, pd.DataFrame]
) -> Figure:
    """`held_out` has each method's rows, one for each of the `scored` intervals."""
    figure, (roc, timing) = plotting.panels(1, 2, 3.4, width_ratios=[1, 1.3])
    seen, column = np.unique(np.nonzero(scored)[1], return_inverse=True)
    hours = -records.lead_hours.mean(axis=0)[seen]
    for series, (name, rows) in enumerate(held_out.items()):
        style = plotting.line_style(series) | ({"color": GREY} if name == "never" else {})
        false, true, _ = roc_curve(records.calving[scored], rows["prediction"])
        roc.plot(false, true, label=method_label(name), **style)
        alarmed = np.bincount(column, rows["alarm"]) / np.bincount(column)
        timing.plot(hours, 100 * alarmed, **style)
    timing.axvspan(-records.calving_hours, 0, color=WARM, zorder=0, label="Calving state")
    roc.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.01))
    timing.set(xlabel="Hours from calving", ylabel="Records with an alarm (%)", ylim=(-2, 102))
    plotting.letter([roc, timing], ["All thresholds", "At the training cows' threshold"])
    plotting.legend_above(figure)
    return figure
