"""Alarms of several methods side by side, each against its own chance level."""

import math
from collections.abc import Mapping
from functools import partial

import matplotlib.figure

from replications.benchmark.events.alarm_measures import Words
from replications.common.article import Figure
from replications.common.intervals import Estimate
from replications.common.report import plotting

ByMethod = Mapping[str, Mapping[str, Estimate]]
"""Scores by a method's label, and then by metric."""


def beside_chance(name: str, by_method: ByMethod, words: Words, note: str = "") -> Figure:
    shown = ("auc", "events_warned", "events_warned_by_chance", "quiet_time_alarmed")
    scores = {label: {key: own[key] for key in shown} for label, own in by_method.items()}
    has_bars = any(not math.isnan(own["auc"].low) for own in scores.values())
    caption = (
        f"The fair test. (a) How well each method ranks {words.warning_period} above other times. "
        f"(b) How many {words.events} it warns of; by chance, the same alarms come at random "
        "times. (c) What that costs: how much of the other time its alarm is on. "
        + f"Bars are 95 % confidence intervals over {words.units}. " * has_bars
        + note
    )
    return Figure(
        name, caption.strip(), partial(_draw, scores, words.events), title="Alarms against chance"
    )


def _draw(by_method: ByMethod, events: str) -> matplotlib.figure.Figure:
    figure, axes = plotting.panels(
        1, 3, 1.25 + 0.27 * len(by_method), sharey=True, gridspec_kw={"wspace": 0.08}
    )
    labels, every = list(by_method), list(by_method.values())
    panels = {
        "auc": ("AUC (higher is better)", [0.5] * len(every)),
        "events_warned": ("Share (%)", [own["events_warned_by_chance"].value for own in every]),
        "quiet_time_alarmed": ("Share (%, lower is better)", []),
    }
    for ax, (metric, (label, chance)) in zip(axes, panels.items(), strict=True):
        plotting.interval_rows(ax, labels, [own[metric] for own in every], label="The method")
        ax.plot(chance, range(len(chance)), "|", color="black", ms=11, mew=1.5, label="By chance")
        ax.set(xlabel=label, xlim=(-0.02, 1.02))
        ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"] if metric == "auc" else ["0", "50", "100"])
    plotting.letter(axes, ["Ranking", f"{events.capitalize()} warned of", "Quiet time alarmed"])
    plotting.legend_above(figure)
    return figure
