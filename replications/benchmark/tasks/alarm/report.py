"""The alarm task's own part of the page: what the alarms would mean in a barn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import matplotlib.figure
import numpy as np
import pandas as pd

from replications.benchmark.events import alarm_measures
from replications.benchmark.events.scoring import Metrics
from replications.benchmark.scores import by_method
from replications.benchmark.tasks.alarm.problem import RINGS_AT, AlarmProblem, limits
from replications.common.article import Figure, Item, Section, Table
from replications.common.intervals import Estimate
from replications.common.report import plotting

_MULTIPLES = (0.2, 0.4, 1, 2, 4, 10)  # of the rate of false alarms that was asked for
_WARNED, _FALSE, _, _LEAD = alarm_measures.MEASURES

TradeOffs = dict[str, dict[float, Metrics]]
"""By method, then by the rate of false alarms that was aimed at."""


def words(problem: AlarmProblem) -> alarm_measures.Words:
    unit, rate = problem.noun, problem.settings.event_rate
    assumed = (
        f"at {rate:g} events per 100 {unit.one}-days" if rate else "at these data's rate of events"
    )
    period = f"the {problem.cases.horizon} before an event"
    name = problem.cases.event_name
    events = "events" if name == "an event" else f"{name} events"
    return alarm_measures.Words(unit.one, events, period, assumed, unit.many)


def alarms_table(name: str, by_label: Mapping[str, Metrics], problem: AlarmProblem) -> Table:
    table = alarm_measures.table(name, by_label, words(problem))
    return replace(table, digits=alarm_measures.rate_digits(problem.false_alarms))


def trade_offs(problem: AlarmProblem, fair: pd.DataFrame, methods: Sequence[str]) -> TradeOffs:
    """Of these methods, in their order, but for the naive one."""
    kind, found, of = problem.kind, TradeOffs(), by_method(fair)
    for name in (name for name in methods if name not in problem.baselines):
        rows = of[name]
        (watch, order), weight = problem.barn.watch(rows), kind.quiet_weight(rows)
        rings_at = rows[RINGS_AT].to_numpy()[order]
        found[name] = {
            rate: alarm_measures.measure(watch, rings_at <= rate, weight, kind.cross_validated)
            for rate in (problem.false_alarms * multiple for multiple in _MULTIPLES)
        }
    return found


def finding(problem: AlarmProblem, found: TradeOffs, labels: Mapping[str, str]) -> list[str]:
    """Of the first method."""
    return [
        f"“{labels[name]}” gives an alarm at a threshold that was set on training "
        f"{problem.noun.many}. In the fair test, "
        + alarm_measures.in_brief(by_rate[problem.false_alarms], words(problem))
        for name, by_rate in islice(found.items(), 1)
    ]


def sections(problem: AlarmProblem, found: TradeOffs, labels: Mapping[str, str]) -> list[Section]:
    closing = Section("What these data cannot show", limits(problem))
    if not found:
        return [closing]
    told, labelled = words(problem), {labels[name]: own for name, own in found.items()}
    as_asked = {label: own[problem.false_alarms] for label, own in labelled.items()}
    first, digits = next(iter(labelled)), alarm_measures.rate_digits(problem.false_alarms) or 1
    caption = (
        "Sensitivity and lead time against false alarms, at the thresholds of the next table. The "
        f"grey line is what the alarms of “{first}” give at random times."
    )
    items: list[Item] = [
        f"Take “{first}”. {alarm_measures.sentence(as_asked[first], told)}",
        *problem.prose("threshold"),
        alarms_table("alarms", as_asked, problem),
        Figure("trade_off_plot", caption, partial(_draw, labelled, first, told.unit)),
        Table(
            "trade_off", " ".join(problem.prose("trade_off")), _table(labelled, told.unit), digits
        ),
    ]
    return [Section("What would the alarms mean in a barn?", items), closing]


def _table(labelled: TradeOffs, unit: str) -> pd.DataFrame:
    def percent(share: Estimate) -> Estimate:
        return Estimate(100 * share.value, 100 * share.low, 100 * share.high, share.n)

    rows = [
        {
            "Method": label,
            "Aimed at": rate,
            f"False alarms per 100 {unit}-days": metrics[_FALSE],
            "Events warned of (%)": percent(metrics[_WARNED]),
            "By chance (%)": 100 * metrics[f"{_WARNED}_by_chance"].value,
            "Lead time (h)": metrics[_LEAD],
            "Quiet time on (%)": 100 * metrics["quiet_time_alarmed"].value,
        }
        for label, by_rate in labelled.items()
        for rate, metrics in by_rate.items()
    ]
    table = pd.DataFrame(rows)
    return table[~table.duplicated(["Method", "By chance (%)", "Quiet time on (%)"])]


def _draw(labelled: TradeOffs, first: str, unit: str) -> matplotlib.figure.Figure:
    def values(label: str, name: str) -> np.ndarray:
        return np.array([metrics[name].value for metrics in labelled[label].values()])

    figure, axes = plotting.panels(1, 2, 3.4)
    panels = [(_WARNED, 100, "Events warned of (%)"), (_LEAD, 1, "Mean lead time (h)")]
    for ax, (name, scale, title) in zip(axes, panels, strict=True):
        for series, label in enumerate(labelled):
            style = plotting.line_style(series) | plotting.point_style(series)
            ax.plot(values(label, _FALSE), scale * values(label, name), label=label, ms=3, **style)
        false, chance = (values(first, f"{key}_by_chance") for key in (_FALSE, name))
        ax.plot(false, scale * chance, color=plotting.GREY, linewidth=0.8, label="By chance")
        ax.set(xlabel=f"False alarms per 100 {unit}-days", ylabel=title, xlim=0, ylim=0)
    axes[0].set_ylim(0, 102)
    plotting.legend_above(figure, 4)
    return figure
