"""The naive forecasts, and the field's usual learners."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from replications.benchmark.tasks.forecast.adapters import OnFeatures, all_rows, measured_rows
from replications.benchmark.tasks.forecast.features import features
from replications.benchmark.tasks.forecast.past import Forecaster, Past, Training
from replications.benchmark.tasks.forecast.summaries import by_phase, latest, mean, otherwise


class Last(Forecaster):
    label = "Last reading"
    description = "The latest reading, for every step ahead."
    cost = 0.1

    def predict(self, past: Past) -> np.ndarray:
        return latest(past.target)[:, None].repeat(past.horizon, axis=1)


@dataclass(eq=False, repr=False)
class RecentMean(Forecaster):
    """`steps` is the whole history unless given."""

    steps: int | None = None
    cost = 0.1

    @property
    def label(self) -> str:
        return "Recent mean" if self.steps else "Window mean"

    @property
    def description(self) -> str:
        span = f"last {self.steps} steps" if self.steps else "whole history"
        return f"The mean of the readings in the {span}, for every step ahead."

    def predict(self, past: Past) -> np.ndarray:
        recent = mean(past.target[:, -(self.steps or past.history) :])
        return otherwise(recent, latest(past.target))[:, None].repeat(past.horizon, axis=1)


class SeasonalNaive(Forecaster):
    label = "Seasonal naive"
    description = "The latest reading at the same time of the day, week or year."
    cost = 0.1

    def predict(self, past: Past) -> np.ndarray:
        at_phase = latest(by_phase(past.target, past.season))
        steps = np.arange(past.horizon) % past.season
        return otherwise(at_phase[:, steps], latest(past.target)[:, None])


def naive(season: int, history: int) -> dict[str, Forecaster]:
    """A long history's mean lags behind a growing animal, so a short one stands beside it."""
    recent = min(max(season, 4), history)
    return {
        "last": Last(),
        "window_mean": RecentMean(),
        "recent_mean": RecentMean(recent),
        **({"seasonal_naive": SeasonalNaive()} if season > 1 else {}),
    }


@dataclass(eq=False, repr=False)
class LightGBM(Forecaster):
    trees: int = 100
    most_rows: int = 30_000

    label = "LightGBM"
    description = (
        "One LightGBM model for all units and steps ahead, with an absolute-error loss and "
        "otherwise the library's defaults. It has the features that your own regressor would get, "
        "with the target's measured from the unit's recent mean."
    )

    def fit(self, training: Training) -> Self:
        import lightgbm

        case, step = measured_rows(training, self.most_rows)
        X, level = _from_own_level(training.past, case, step)
        rows = lightgbm.Dataset(X.to_numpy(), training.future[case, step] - level)
        parameters = {"objective": "l1", "num_threads": 1, "force_col_wise": True, "verbosity": -1}
        self.booster_ = lightgbm.train(parameters, rows, self.trees)
        return self

    def predict(self, past: Past) -> np.ndarray:
        X, level = _from_own_level(past, *all_rows(past))
        change = self.booster_.predict(X.to_numpy(), num_threads=1)
        return (level + change).reshape(len(past), past.horizon)


def _from_own_level(
    past: Past, case: np.ndarray, step: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    X = features(past, case, step)
    level = RecentMean(max(past.season, 4)).predict(past)[case, 0]
    name = X.columns[0].removesuffix("lag_1")
    levels = tuple(name + kind for kind in ("lag_", "mean", "season_", "others_mean"))
    own = [column for column in X if column.startswith(levels)]
    X[own] = X[own].sub(level, axis=0)
    return X.assign(level=level), level


class Linear(Forecaster):
    label = "Ridge regression"
    description = (
        "One ridge regression for all units and steps ahead, on the features that LightGBM has, "
        "each kept within the middle 98 % of its training values."
    )
    cost = 0.2

    def fit(self, training: Training) -> Self:
        case, step = measured_rows(training, OnFeatures.most_rows)
        X, level = _from_own_level(training.past, case, step)
        self.ends_ = X.quantile([0.01, 0.5, 0.99]).fillna(0).to_numpy()
        # Neighbouring cases are much alike, so the penalty is set as for fewer rows.
        self.model_ = make_pipeline(StandardScaler(), Ridge(alpha=100 * training.past.horizon))
        self.model_.fit(self._tamed(X), training.future[case, step] - level)
        return self

    def predict(self, past: Past) -> np.ndarray:
        X, level = _from_own_level(past, *all_rows(past))
        return (level + self.model_.predict(self._tamed(X))).reshape(len(past), past.horizon)

    def _tamed(self, X: pd.DataFrame) -> np.ndarray:
        low, middle, high = self.ends_
        return otherwise(X.to_numpy(), middle).clip(low, high)


class Clock(Forecaster):
    """For the diagnostic in which the only fact is the steps since the record began."""

    cost = 0.2

    def fit(self, training: Training) -> Self:
        case, step = measured_rows(training, LightGBM.most_rows)
        X = self._times(training.past, case, step)
        self.model_ = make_pipeline(SplineTransformer(), Ridge()).fit(
            X, training.future[case, step]
        )
        return self

    def predict(self, past: Past) -> np.ndarray:
        return self.model_.predict(self._times(past, *all_rows(past))).reshape(len(past), -1)

    @staticmethod
    def _times(past: Past, case: np.ndarray, step: np.ndarray) -> np.ndarray:
        age = past.facts.to_numpy()[case, 0] + step
        return np.column_stack([age, past.phases_ahead[case, step]][: 1 + (past.season > 1)])
