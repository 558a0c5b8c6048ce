"""The forecast's own part of the page: errors by steps ahead, intervals and examples."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from replications.benchmark.tasks.evaluation import Evaluation
from replications.benchmark.tasks.forecast.problem import ForecastProblem, paragraph
from replications.common.article import Figure, Item, Section, Table
from replications.common.report import plotting
from replications.common.report.words import listed
from replications.common.safeguards.bounds import COVERAGE, RULE

_SHOWN = {"Small error": 0.1, "Typical error": 0.5, "Large error": 0.9}
_INTERVALS = {
    "coverage": "Share of readings inside",
    "half_width": "Mean half-width",
    "interval_score": "Interval score",
}


def sections(problem: ForecastProblem, found: Evaluation) -> list[Section]:
    estimates = {key[2]: own for key, own in problem.kind.estimates(found.fair).items()}
    ranked = found.verdict.order
    labels = {name: found.labels[name] for name in ranked}
    intervals = pd.DataFrame(
        {"Method": labels[name]} | {title: estimates[name][m] for m, title in _INTERVALS.items()}
        for name in ranked
    )
    few = listed(labels[name] for name in ranked if estimates[name]["coverage"].high < COVERAGE)
    caption = (
        f"The forecasts' 95 % intervals. Widths and scores are in the unit of {problem.target}."
    )
    items: list[Item] = [
        paragraph("intervals", few=few, rule=RULE),
        Table("intervals", caption, intervals),
    ]
    best = found.fair[found.fair["method"] == ranked[0]]
    return [
        Section("How far ahead can it see?", _by_step(problem, found.scores, labels)),
        Section("Do the forecasts' intervals hold?", items),
        Section("Some forecasts", [_examples(problem, best, labels[ranked[0]])]),
    ]


def _by_step(
    problem: ForecastProblem, scores: pd.DataFrame, labels: Mapping[str, str]
) -> list[Item]:
    rows = scores[scores["horizon"].notna() & (scores["metric"] == "mae")]
    errors = rows.pivot(index="horizon", columns="method", values="value")[list(labels)]
    if len(errors) < 2:
        return []
    errors, step = errors.set_axis(list(labels.values()), axis=1), problem.grid.series.step
    (first, *_, last), best = errors.index, errors.iloc[:, 0]
    draw = partial(_draw_errors, errors, f"Steps of {step} ahead", f"MAE of {problem.target}")
    return [
        f"The mean absolute error (MAE) of {best.name} goes from {best[first]:.3g} at "
        f"{step * int(first)} ahead to {best[last]:.3g} at {step * int(last)}.",
        Figure("steps_ahead", "Each method's error by how far ahead it forecasts.", draw),
    ]


def _draw_errors(errors: pd.DataFrame, x_label: str, y_label: str) -> Any:
    figure, (ax,) = plotting.panels(height=3.4)
    for number, (name, values) in enumerate(errors.items()):
        style = plotting.line_style(number) | plotting.point_style(number)
        every = len(errors) // 25 + 1
        ax.plot(errors.index.to_numpy(int), values, label=name, markevery=every, **style)
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    plotting.legend_above(figure, 4)
    return figure


def _examples(problem: ForecastProblem, rows: pd.DataFrame, method: str) -> Figure:
    series, (history, horizon, _) = problem.grid.series, problem.grid.lengths
    errors = (rows["prediction"] - rows["truth"]).abs().groupby(rows["row"]).mean().sort_values()
    shown = {}
    for title, share in _SHOWN.items():
        row = errors.index[int(share * len(errors))]
        before = slice(row + 1 - min(history, max(6 * horizon, 24)), row + 1)
        past = pd.Series(problem.grid.target[before], series.time[before])
        said = rows[rows["row"] == row].set_index("time")[["truth", "prediction", "low", "high"]]
        shown[f"{title}: {series.units[series.unit[row]]}"[:70]] = past, said
    caption = (
        f"Three forecasts by {method}: those at the 10th, 50th and 90th percentile of its errors."
    )
    return Figure("examples", caption, partial(_draw_examples, shown, problem.target))


def _draw_examples(shown: Mapping[str, tuple[pd.Series, pd.DataFrame]], target: str) -> Any:
    figure, axes = plotting.panels(len(shown), height=1.7 * len(shown))
    blue = plotting.COLOURS[0]
    for ax, (past, said) in zip(axes, shown.values(), strict=True):
        read = pd.concat([past, said["truth"]])
        ax.plot(read.index, read, ".-", color=plotting.GREY, linewidth=0.7, label="Readings")
        band = {"color": blue, "alpha": 0.25, "linewidth": 4, "label": "95 % interval"}
        ax.vlines(said.index, said["low"], said["high"], **band)
        ax.plot(said.index, said["prediction"], "o-", color=blue, markersize=3, label="Forecast")
        locator = AutoDateLocator(minticks=3, maxticks=9)
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        ax.set_ylabel(target[:25])
    plotting.letter(axes, list(shown))
    plotting.legend_above(figure)
    return figure
