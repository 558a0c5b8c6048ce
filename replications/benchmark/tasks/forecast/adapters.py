"""Brings a user's regressor or sequence model to the form of a `Forecaster`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from replications.benchmark.tasks.forecast.features import features
from replications.benchmark.tasks.forecast.past import Forecaster, Past, Training
from replications.benchmark.tasks.forecast.summaries import carried, mean, otherwise
from replications.common.errors import UserError
from replications.common.methods import accepts, answer, call, is_classifier, require


def suits(method: Any) -> bool:
    is_regressor = accepts(method, "fit(X, y)") and accepts(method, "predict(X)")
    return isinstance(method, Forecaster) or (is_regressor and not is_classifier(method))


def as_forecaster(name: str, method: Any) -> Forecaster:
    if isinstance(method, Forecaster):
        return method
    require(name, method, "fit(X, y)", "predict(X)")
    if is_classifier(method):
        raise UserError(f"The method {name} is a classifier, and a forecast needs a regressor.")
    return OnWindows(method) if getattr(method, "windows", False) else OnFeatures(method)


def measured_rows(training: Training, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The cases and steps of at most so many measured values."""
    case, step = np.nonzero(~np.isnan(training.future))
    drawn = np.sort(np.random.default_rng(0).permutation(len(case))[:most])
    return case[drawn], step[drawn]


def all_rows(past: Past) -> tuple[np.ndarray, np.ndarray]:
    return np.divmod(np.arange(len(past) * past.horizon), past.horizon)


@dataclass(eq=False, repr=False)
class OnFeatures(Forecaster):
    """One regressor for all units and steps ahead."""

    regressor: Any
    most_rows: int = 10_000

    def fit(self, training: Training) -> Self:
        case, step = measured_rows(training, self.most_rows)
        X = features(training.past, case, step)
        self.usual_ = X.median().fillna(0)
        call(self.regressor, "fit", X.fillna(self.usual_), training.future[case, step])
        return self

    def predict(self, past: Past) -> np.ndarray:
        X = features(past, *all_rows(past)).fillna(self.usual_)
        return answer(self.regressor, "predict", X).reshape(len(past), past.horizon)


@dataclass(eq=False, repr=False)
class OnWindows(Forecaster):
    """A model of windows (cases by sensors by steps) and futures (cases by steps), without gaps."""

    model: Any

    def fit(self, training: Training) -> Self:
        self.usual_ = otherwise(mean(mean(training.past.windows).T), 0)[:, None]
        fullest = training.fullest()
        call(self.model, "fit", self._filled(fullest.past), carried(fullest.future))
        return self

    def predict(self, past: Past) -> np.ndarray:
        windows = self._filled(past)
        if past.horizon == 1:
            return answer(self.model, "predict", windows)[:, None]
        return answer(self.model, "predict", windows, past.horizon)

    def _filled(self, past: Past) -> np.ndarray:
        return otherwise(carried(past.windows), self.usual_)
