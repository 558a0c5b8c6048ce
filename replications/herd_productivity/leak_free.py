"""The fair test: each herd's next quarter from its past, with parameters from other herds."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from replications.benchmark.numbers.measures import COVERAGE, LOG_SCORE, RMSE, Z95, Measure
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.run import Run
from replications.benchmark.scores import PREDICTION_COLUMNS
from replications.common.folds import group_folds
from replications.common.methods import call, refuse_taken
from replications.common.running.tasks import Task
from replications.common.seeds import derive_rng
from replications.herd_productivity import quarters
from replications.herd_productivity.forecasters import (
    Forecast,
    Forecaster,
    as_forecasters,
    baselines,
    held_out_forecast,
)
from replications.herd_productivity.mixed_model import MODELS
from replications.herd_productivity.records import (
    Records,
    columns_to_forecast,
    history_for,
)

REFERENCE = "four_quarter_mean"
_IN_LEVEL = Measure("coverage_by_level_interval", "Coverage by the level", "in_level", "share")
KIND = Numbers(
    "herds",
    (RMSE, LOG_SCORE, COVERAGE, RMSE.ratio("relative_rmse"), _IN_LEVEL),
    baseline=REFERENCE,
    cross_validated=True,
)


@dataclass(frozen=True)
class HeldOutHerds:
    """Each trait is a task, on its modelled scale. `time` is the quarter's first day."""

    records: Mapping[str, Records]
    folds: int
    last_quarters: int
    protocol: ClassVar[str] = "leak_free"
    title: ClassVar[str] = "Fair test"

    @property
    def kind(self) -> Numbers:
        return KIND

    def held_out(self, methods: Mapping[str, Any], run: Run) -> list[pd.DataFrame]:
        """Of these methods and the baselines. A trait whose records are too short has none."""
        refuse_taken(methods, [*baselines(), *MODELS])
        everyone, tasks = as_forecasters(methods, run.seed) | baselines(), {}
        for trait, records in self.records.items():
            cuts = columns_to_forecast(records.history, self.last_quarters)
            for name, method in everyone.items():
                if cuts and trait in getattr(method, "traits", [trait]):
                    history = history_for(method, self.records, trait)
                    work = self.plan(trait, method, history, cuts, run.seed)
                    tasks[trait, name] = Task(work, 1 if name in methods else 0.01, name)
        done = run.runner.run(self.title, tasks, optional=True)
        return [self._named(trait, name, rows) for (trait, name), rows in done.items()]

    def predictions(self, methods: Mapping[str, Any], run: Run) -> pd.DataFrame:
        none = pd.DataFrame(columns=[*PREDICTION_COLUMNS, "sd", "in_level"])
        return pd.concat(self.held_out(methods, run) or [none], ignore_index=True)

    def plan(
        self, trait: str, method: Forecaster, history: np.ndarray, cuts: list[int], seed: int
    ) -> Callable[[], pd.DataFrame]:
        fold = group_folds(np.arange(len(history)), self.folds, derive_rng(seed, "folds", trait))
        return partial(cross_validate, method, history, fold, cuts)

    def _named(self, trait: str, method: str, rows: pd.DataFrame) -> pd.DataFrame:
        (herds, latest, *_), herd = self.records[trait], rows["unit"].to_numpy()
        return rows.assign(
            protocol=self.protocol,
            task=trait,
            method=method,
            unit=pd.array(herds, dtype="str").take(herd),
            time=quarters.first_days(latest[herd] - rows["back"].to_numpy()),
        )[[*PREDICTION_COLUMNS, "sd", "in_level"]]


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
    """`unit` is the herd's number, and `back` counts quarters from its latest."""
    truth = np.atleast_3d(history)[herds, column, 0]
    rows = pd.DataFrame({"unit": np.flatnonzero(herds), "back": history.shape[1] - 1 - column})
    rows = rows.assign(truth=truth, prediction=said.mean, sd=said.sd, in_level=np.nan)
    if said.level_sd is not None:
        rows["in_level"] = 1.0 * (np.abs(truth - said.level_mean) <= Z95 * said.level_sd)
    return rows
