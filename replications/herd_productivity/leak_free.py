"""The fair test: each herd's next quarter from its past, with parameters from other herds."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from replications.common import intervals
from replications.common.folds import group_folds
from replications.common.intervals import Estimate
from replications.common.methods import call, refuse_taken
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng
from replications.herd_productivity.forecasters import (
    Z95,
    Forecast,
    Forecaster,
    as_forecasters,
    baselines,
    held_out_forecast,
)
from replications.herd_productivity.mixed_model import MODELS
from replications.herd_productivity.records import Records, enough_to_fit, history_for

REFERENCE = "four_quarter_mean"
STAGE = "Fair test"


class FairTest(NamedTuple):
    """Both by trait and method."""

    held_out: dict[tuple[str, str], pd.DataFrame]
    metrics: dict[tuple[str, str], dict[str, Estimate]]

    @property
    def traits(self) -> list[str]:
        return list(dict.fromkeys(trait for trait, _ in self.metrics))

    def of(self, trait: str) -> dict[str, dict[str, Estimate]]:
        return {method: m for (name, method), m in self.metrics.items() if name == trait}


def fair_test(
    records: Mapping[str, Records],
    methods: Mapping[str, Forecaster],
    *,
    folds: int,
    last_quarters: int,
    seed: int,
    runner: Runner,
    title: str = STAGE,
) -> FairTest:
    """A trait whose records are too short has no entry, nor has a method that fails."""

    def plan(trait: str, method: Forecaster, history: np.ndarray, cuts: list[int]) -> Callable:
        fold = group_folds(np.arange(len(history)), folds, derive_rng(seed, "folds", trait))
        return partial(cross_validate, method, history, fold, cuts)

    return forecast_all(title, plan, records, methods, last_quarters, seed, runner)


def forecast_all(
    title: str,
    plan: Callable[[str, Forecaster, np.ndarray, list[int]], Callable[[], pd.DataFrame]],
    records: Mapping[str, Records],
    methods: Mapping[str, Forecaster],
    last_quarters: int,
    seed: int,
    runner: Runner,
) -> FairTest:
    """Scores the methods and baselines. `plan` makes the task for one trait and method."""
    refuse_taken(methods, [*baselines(), *MODELS])
    everyone, tasks = as_forecasters(methods, seed) | baselines(), {}
    for trait in records:
        cuts = _cuts(records[trait].history, last_quarters)
        for name, method in everyone.items():
            if cuts and trait in getattr(method, "traits", [trait]):
                work = plan(trait, method, history_for(method, records, trait), cuts)
                tasks[trait, name] = Task(work, cost=1 if name in methods else 0.01)
    held_out = runner.run(title, tasks, optional=True)
    metrics = {
        (trait, name): score(rows, held_out.get((trait, REFERENCE)))
        for (trait, name), rows in held_out.items()
    }
    return FairTest(held_out, metrics)


def _cuts(history: np.ndarray, last_quarters: int) -> list[int]:
    """The columns to forecast: those that leave enough to fit on, and something to score."""
    cuts = []
    for column in range(max(history.shape[1] - last_quarters, 1), history.shape[1]):
        current = history[~np.isnan(history[:, column - 1])]
        if enough_to_fit(current[:, :column]) and not np.isnan(current[:, column]).all():
            cuts.append(column)
    return cuts


def cross_validate(
    method: Forecaster, history: np.ndarray, fold: np.ndarray, cuts: list[int]
) -> pd.DataFrame:
    """Forecasts of the columns `cuts`. No herd's reports from that column on are in view."""
    parts = []
    for column in cuts:
        current, scored = cases(history, column)
        for number in np.unique(fold[scored]):
            fitted, held = deepcopy(method), scored & (fold == number)
            training = history[current & (fold != number), :column]
            call(fitted, "fit", training)
            said = held_out_forecast(fitted, training, history[held, :column])
            parts.append(forecast_rows(said, history, held, column))
    return pd.concat(parts, ignore_index=True)


def cases(history: np.ndarray, column: int) -> tuple[np.ndarray, np.ndarray]:
    """The herds that reported just before this column, and those of them that have it too."""
    before, then = ~np.isnan(np.atleast_3d(history)[:, column - 1 : column + 1, 0].T)
    return before, before & then


def forecast_rows(
    said: Forecast, history: np.ndarray, herds: np.ndarray, column: int
) -> pd.DataFrame:
    columns = {"herd": np.flatnonzero(herds), "back": history.shape[1] - 1 - column}
    values = {"truth": np.atleast_3d(history)[herds, column, 0]} | said._asdict()
    return pd.DataFrame(columns | values).astype(dict.fromkeys(values, float))


def log_density(rows: pd.DataFrame) -> np.ndarray:
    return stats.norm.logpdf(rows["truth"], rows["mean"], rows["sd"])


def score(rows: pd.DataFrame, reference: pd.DataFrame | None = None) -> dict[str, Estimate]:
    """With intervals over `herd`. The log score is the mean log density: higher is better."""

    def by_herd(values: pd.Series | np.ndarray) -> np.ndarray:
        return np.bincount(herd, np.asarray(values, dtype=float))

    herd = np.unique(rows["herd"], return_inverse=True)[1]
    counts, errors = np.bincount(herd), rows["truth"] - rows["mean"]
    ratio = partial(intervals.ratio, cross_validated=True)
    share = partial(intervals.proportion, trials=counts, cross_validated=True)
    metrics = {
        "rmse": root(ratio(by_herd(errors**2), counts)),
        "log_score": intervals.mean(by_herd(log_density(rows)) / counts, cross_validated=True),
        "coverage": share(by_herd(errors.abs() <= Z95 * rows["sd"])),
    }
    if reference is not None:
        theirs = by_herd((reference["truth"] - reference["mean"]) ** 2)
        metrics["relative_rmse"] = root(ratio(by_herd(errors**2), theirs, chance=1))
    if rows["level_sd"].notna().all():
        inside = (rows["truth"] - rows["level_mean"]).abs() <= Z95 * rows["level_sd"]
        metrics["coverage_by_level_interval"] = share(by_herd(inside))
    return metrics


def root(squared: Estimate) -> Estimate:
    return Estimate(squared.value**0.5, squared.low**0.5, squared.high**0.5, squared.n)
