"""Table 1, and the tables behind the paper's text and the fair test."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from replications.common.article import Table
from replications.common.intervals import MIN_UNITS, Estimate
from replications.pig_activity.data import Herd
from replications.pig_activity.protocol import METRICS
from replications.pig_activity.report.labels import PROTOCOLS, method_label, metric_label
from replications.pig_activity.results import Evaluation
from replications.pig_activity.series import STEPS_PER_DAY, Stationarity

_DIGITS = {"mre": 2, "mae": 4, "mse": 5, "mape": 4}


def _brackets(evaluation: Evaluation) -> str:
    has_intervals = len(evaluation.herd.series) >= MIN_UNITS
    return " Brackets are 95 % confidence intervals over animals." * has_intervals


def _by_method(evaluation: Evaluation, columns: Mapping[str, Any]) -> pd.DataFrame:
    """`columns` holds a value for each method and baseline."""
    names = evaluation.names
    frame = pd.DataFrame({"Method": map(method_label, names)})
    return frame.assign(**{title: [values[n] for n in names] for title, values in columns.items()})


def _in_percent(skills: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {
        name: Estimate(100 * s.value, 100 * s.low, 100 * s.high, s.n) for name, s in skills.items()
    }


def _four_errors(evaluation: Evaluation, protocol: str) -> tuple[dict[str, Any], dict[str, int]]:
    titles = {metric: metric_label(metric, evaluation.herd.unit) for metric in METRICS}
    columns = {titles[metric]: evaluation.table(protocol, metric).mean() for metric in METRICS}
    columns["Animals"] = evaluation.table(protocol, "mae").count()
    return columns, {titles[metric]: _DIGITS[metric] for metric in METRICS}


def table1(evaluation: Evaluation) -> Table:
    columns, digits = _four_errors(evaluation, "paper_training")
    test = f"Test {metric_label('mae', evaluation.herd.unit)}"
    columns[test] = evaluation.table("paper", "mae").mean()
    return Table(
        "table1",
        f"Mean errors on the training rows at w = {evaluation.window}. The test error and the "
        "naive baselines are our additions. The paper's own values were not available to us.",
        _by_method(evaluation, columns),
        digits | {test: 4},
    )


def transfer(evaluation: Evaluation) -> Table:
    columns, digits = _four_errors(evaluation, "transfer")
    animals = len(evaluation.herd.series)
    return Table(
        "transfer",
        f"Mean errors over the {animals * (animals - 1):,} pairs of animals in Figure 14. The "
        "mean, median and time-of-day baselines come from the other animal, like the models. "
        "The other three baselines need only the past of the animal that is forecast.",
        _by_method(evaluation, columns),
        digits,
        title="Errors in transfer",
    )


def transfer_pairs(evaluation: Evaluation) -> str:
    """Every pair's errors as CSV. Animals are numbered as in the table of series."""
    numbers = {name: number for number, name in enumerate(evaluation.herd.series, 1)}
    pairs = pd.DataFrame(
        {"source": numbers[case.source], "target": numbers[case.animal], "method": case.method}
        | evaluation.errors(case)
        for case in evaluation.sums
        if case.protocol == "transfer"
    )
    return pairs.to_csv(index=False, lineterminator="\n")


def by_window(evaluation: Evaluation, protocol: str, name: str, caption: str) -> Table:
    windows = evaluation.settings.windows_of(protocol)
    columns = {f"w = {w}": evaluation.table(protocol, "mae", w).mean() for w in windows}
    caption = f"Mean test {metric_label('mae', evaluation.herd.unit)} by window, {caption}"
    title = f"{PROTOCOLS[protocol]}, by window"
    return Table(name, caption, _by_method(evaluation, columns), 4, title=title)


def fair_test(evaluation: Evaluation) -> Table:
    title = metric_label("mae", evaluation.herd.unit)
    columns = {
        title: evaluation.means("leak_free", "mae"),
        "Skill in MAE (%)": _in_percent(evaluation.means("leak_free", "skill")),
        "Skill in MSE (%)": _in_percent(evaluation.means("leak_free", "skill_mse")),
        "Animals": evaluation.table("leak_free", "mae").count(),
    }
    return Table(
        "fair_test",
        f"Errors at w = {evaluation.window}. Skill is the share of the training mean's error that "
        "a method removes. Where a series has peaks, its median beats its mean in MAE without "
        f"forecasting anything, so skill in MSE is given too.{_brackets(evaluation)}",
        _by_method(evaluation, columns),
        dict.fromkeys(columns, 1) | {title: 4},
        title="Scores in the fair test",
    )


def protocols(evaluation: Evaluation) -> Table:
    columns = {title: evaluation.means(protocol, "mae") for protocol, title in PROTOCOLS.items()}
    return Table(
        "three_protocols",
        f"Test {metric_label('mae', evaluation.herd.unit)} at w = {evaluation.window} under the "
        f"three protocols.{_brackets(evaluation)}",
        _by_method(evaluation, columns),
        4,
        title="The three protocols at the longest window",
    )


def tests(name: str, caption: str, found: pd.DataFrame) -> list[Table]:
    """Nothing where no pair could be tested."""
    if found["p"].isna().all():
        return []
    titles = {
        "window": "w",
        "method": "Method",
        "metric": "Error",
        "first": "First",
        "second": "Second",
        "difference": "First − second",
        "p": "p",
        "holm": "p (Holm)",
    }
    frame = found[[column for column in titles if column in found]].reset_index(drop=True)
    for column in frame.columns.intersection(["method", "first", "second"]):
        frame[column] = frame[column].map(method_label)
    if "metric" in frame:
        frame["metric"] = frame["metric"].str.upper()
    caption += " Two-sided Wilcoxon signed-rank tests, paired by animal."
    return [Table(name, caption, frame.rename(columns=titles), 6)]


def series(herd: Herd, checks: Mapping[str, Stationarity]) -> Table:
    rows = [
        {
            "No.": number,
            "Animal": name,
            "Days": len(one) / STEPS_PER_DAY,
            "Empty steps": int((~one.measured).sum()),
            f"Mean ({herd.unit})": one.interpolated.mean(),
            f"SD ({herd.unit})": one.interpolated.std(),
            "ADF": checks[name].adf,
            "ADF p": checks[name].p,
            "Lag-1 ACF": checks[name].acf.correlations[0],
            "Significant ACF lags": checks[name].acf.significant_lags,
            "Significant PACF lags": checks[name].pacf.significant_lags,
        }
        for number, (name, one) in enumerate(herd.series.items(), 1)
    ]
    lags = min(len(check.acf.correlations) for check in checks.values())
    return Table(
        "series",
        "Each animal's series after the paper's preprocessing. An ADF p below 0.05 means that it "
        "is stationary, which does not exclude a daily cycle. Significant lags are counted among "
        f"the first {lags}.",
        pd.DataFrame(rows),
        {"Days": 1, "ADF": 1, "ADF p": 4, "Lag-1 ACF": 2},
        title="The animals' series",
    )
