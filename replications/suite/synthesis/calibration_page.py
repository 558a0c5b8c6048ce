"""The page on each protocol's bias."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.ticker import NullFormatter

from replications.benchmark.simulation import Calibration, Measure
from replications.benchmark.tasks.report import figures
from replications.common.article import Figure, Item, Section, Table
from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.suite.synthesis.trials import (
    against_chance,
    against_nominal,
    summarise,
)

Summaries = dict[str, dict[float, Mapping[str, Estimate]]]
"""By measure, then by effect or by size."""


class Calibrated(NamedTuple):
    name: str
    title: str
    calibration: Calibration
    trials: pd.DataFrame
    methods: Mapping[str, str] = {}
    """A task's, with their labels."""

    @property
    def measures(self) -> Mapping[str, Measure]:
        """Of a task, each once for every method."""
        if not self.calibration.every_method:
            return self.calibration.measures
        return {
            f"{key} {name}": measure._replace(label=f"{measure.label}: {label}")
            for key, measure in self.calibration.measures.items()
            for name, label in self.methods.items()
        }

    def by_effect(self) -> Summaries:
        return self._summaries(f"size == {self.calibration.size}", "effect")

    def by_size(self, effect: float) -> Summaries:
        return self._summaries(f"effect == {effect}", "size")

    def _summaries(self, fixed: str, varied: str) -> Summaries:
        trials = self.trials.query(fixed)
        key = trials["measure"] + (" " + trials["method"] if self.calibration.every_method else "")
        return {
            name: {x: summarise(rows) for x, rows in trials[key == name].groupby(varied)}
            for name in self.measures
        }


def _percent(estimate: Estimate) -> Estimate:
    return Estimate(100 * estimate.value, 100 * estimate.low, 100 * estimate.high, estimate.n)


def _of_protocols(rows: list[dict]) -> pd.DataFrame:
    """Without the published protocol's columns, where no row has one."""
    table = pd.DataFrame(rows)
    if len(table) and table["Published protocol"].isna().all():
        return table.drop(
            columns=["Published protocol", "Its truth", "Published bias"], errors="ignore"
        )
    return table


def overview(studies: list[Calibrated]) -> Section:
    rows = []
    for study in studies:
        for name, by_effect in study.by_effect().items():
            measure, zero = study.measures[name], by_effect.get(0)
            if zero:
                rows.append(
                    {
                        "Study": study.name.replace("_", " "),
                        "Score": measure.label,
                        "Chance": measure.chance,
                        "Published protocol": zero["paper"].value,
                        "Its truth": zero["paper_truth"].value,
                        "Fair protocol": zero["fair"].value,
                        "Which is": against_chance(zero["fair"], measure),
                        "Coverage (%)": _percent(zero["coverage"]),
                        "That is": against_nominal(zero["coverage"]),
                    }
                )
    caption = (
        "The score that each protocol gives when there is nothing to predict, and how often the "
        "fair protocol's 95 % interval holds the truth, with a binomial 95 % interval. A fitted "
        "model can be a little worse than chance; it must not be better. All are scores on "
        "generated data, and none is a number that a paper prints. Each study's section says what "
        "its published protocol measures."
    )
    return Section(
        "With nothing to predict",
        [
            "Each repeat generates a data set, and scores one cheap method by the published "
            "protocol and by the fair one. The model that each protocol ends with is then tried on "
            "a large fresh sample, which gives its true score. Effect 1 is the generator's default "
            "signal, and effect 0 has none. A general task has no published protocol, and scores "
            "several methods.",
            Table("zero_effect", caption, _of_protocols(rows), {"Chance": 1, "Coverage (%)": 0}),
        ],
    )


def study_section(study: Calibrated) -> Section:
    calibration, name = study.calibration, study.name
    by_effect, by_size = study.by_effect(), study.by_size(calibration.sizing_effect)
    labels = {key: measure.label for key, measure in study.measures.items()}
    bias = [
        {
            "Score": labels[key],
            "Effect": effect,
            "Published protocol": s["paper"].value,
            "Published bias": s["paper_bias"],
            "Fair protocol": s["fair"].value,
            "Fair bias": s["fair_bias"],
            "Coverage (%)": _percent(s["coverage"]),
            "Intervals": s["coverage"].n,
        }
        for key, cases in by_effect.items()
        for effect, s in cases.items()
    ]
    precision = [
        {
            "Score": labels[key],
            calibration.unit.title(): size,
            "Repeats": s["fair"].n,
            "Half-width of the interval": s["half_width"].value,
            "RMS error": s["rms_error"].value,
        }
        for key, cases in by_size.items()
        for size, s in cases.items()
    ]
    digits = {"Coverage (%)": 0}
    shared_error = (
        " One fresh sample serves all repeats and effects, so its own sampling error shifts every "
        "bias alike, and is in no interval."
    ) * bool(calibration.reference)
    sizing = (
        f"How precisely a trial with so many {calibration.unit} would measure the fair score, "
        f"at effect {calibration.sizing_effect:g}. Read off the size that gives the precision "
        "you need; it holds as far as the generator's assumptions do."
    )
    claims = (
        f"Each protocol's score and the truth, with {calibration.size} {calibration.unit}: "
        "means over the repeats, with 95 % intervals for the scores."
    )
    scores = [Figure(f"{name}_claims", claims, partial(claims_figure, by_effect, study.measures))]
    sizes: list[Item] = [
        Figure(f"{name}_sizing", sizing, partial(sizing_figure, by_size, labels, calibration.unit)),
        Table(f"{name}_precision", "The same numbers.", pd.DataFrame(precision)),
    ]
    if calibration.every_method:  # a panel for each method would not fit on the page
        scores = [_methods_figure(study, by_effect)]
        sizes = [Table(f"{name}_precision", sizing, pd.DataFrame(precision))]
    items: list[Item] = [
        calibration.method,
        *(f"{measure.label}: {measure.meaning}" for measure in calibration.measures.values()),
        *scores,
        Table(
            f"{name}_bias",
            "Bias is the score less that protocol's truth. Coverage is that of the fair protocol's "
            f"95 % intervals, over the repeats that gave one.{shared_error}",
            _of_protocols(bias),
            digits,
        ),
        *sizes,
        _coverage_table(study),
    ]
    return Section(study.title, items)


def _methods_figure(study: Calibrated, by_effect: Summaries) -> Figure:
    calibration = study.calibration

    def scores(key: str, effect: float) -> list[Estimate]:
        own = (by_effect[f"{key} {name}"].get(effect) for name in study.methods)
        return [summary["fair"] if summary else Estimate(np.nan) for summary in own]

    panels = [
        figures.Panel(
            measure.label,
            {f"Effect {effect:g}": scores(key, effect) for effect in calibration.effects},
            {} if measure.chance is None else {"Chance": measure.chance},
        )
        for key, measure in calibration.measures.items()
    ]
    caption = (
        f"Each method's fair score with {calibration.size} {calibration.unit}: the mean over the "
        "repeats, with its 95 % interval."
    )
    draw = partial(figures.rows, list(study.methods.values()), panels)
    return Figure(f"{study.name}_claims", caption, draw)


def _coverage_table(study: Calibrated) -> Table:
    calibration = study.calibration
    effect, unit = calibration.sizing_effect, calibration.unit
    columns = {"Nothing to predict": study.by_size(0), f"Effect {effect:g}": study.by_size(effect)}
    sizes = sorted({calibration.size, *calibration.other_sizes})
    rows = [
        {"Score": measure.label, unit.title(): size}
        | {
            title: _percent(cases[name][size]["coverage"])
            for title, cases in columns.items()
            if size in cases[name]
        }
        for name, measure in study.measures.items()
        for size in sizes
    ]
    caption = (
        f"Coverage by the number of {unit}: the percentage of the fair protocol's 95 % intervals "
        "that hold the truth. Under 95, intervals are too narrow, and above it too wide. The "
        "brackets show how far so few repeats leave that open (a binomial 95 % interval)."
    )
    return Table(f"{study.name}_coverage", caption, pd.DataFrame(rows), 0)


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
        ax.set(xlabel="Effect", ylabel=measure.label)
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
        ax.set(xscale="log", xlabel=unit.capitalize(), ylabel=f"± {label}", ylim=(0, None))
        ax.set_xticks(list(summaries[name]), [f"{size:,.0f}" for size in summaries[name]])
        ax.xaxis.set_minor_formatter(NullFormatter())
    plotting.legend_above(figure)
    return figure
