"""The field's usual alarms: control charts, logistic regression and boosted trees."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import scipy
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from replications.benchmark.tasks.alarm.methods import Classified
from replications.benchmark.tasks.alarm.windows import Level, Outcomes, Windows
from replications.common.intervals import placements
from replications.learners.small_trees import SmallTrees


def auc(truth: np.ndarray, scores: np.ndarray) -> float:
    return float(placements(truth, scores)[truth].mean())


class Never(BaseEstimator):
    label = "Never alarm"
    description = "The same score at all times, which no threshold turns into an alarm."
    constant_score = 0.0
    """So a fair test need not cut its windows."""

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        return np.full(len(windows), self.constant_score)


class Chart(BaseEstimator, ABC):
    """One chart for each sensor, of its readings against the unit's own past."""

    @abstractmethod
    def charts(self, deviations: np.ndarray) -> Iterator[np.ndarray]:
        """The upper chart's last value under each of the settings to choose from."""

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        windows = windows.at_most_hourly()
        self.levels_ = [Level.of(own) for own in windows.with_and_without_rhythm()]
        charts, truth = self._every_chart(windows), outcomes.truth
        aucs = np.array([[auc(truth, own) for own in chart] for chart in charts])
        self.chart_, ranked = aucs.argmax(axis=0), np.argsort(-aucs.max(axis=0), kind="stable")
        chosen = charts[self.chart_, np.arange(len(ranked))]
        self.scale_ = chosen.std(axis=1, keepdims=True) + 1e-9
        sums = (chosen / self.scale_)[ranked].cumsum(axis=0)
        self.sensors_ = ranked[: 1 + np.argmax([auc(truth, total) for total in sums])]
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        charts = self._every_chart(windows.at_most_hourly())
        chosen = charts[self.chart_, np.arange(len(self.chart_))] / self.scale_
        return chosen[self.sensors_].mean(axis=0)

    def _every_chart(self, windows: Windows) -> np.ndarray:
        charts: list[np.ndarray] = []
        for level, own in zip(self.levels_, windows.with_and_without_rhythm(), strict=True):
            deviations = np.nan_to_num(level.standardised(own))
            charts += [*self.charts(deviations), *self.charts(-deviations)]
        return np.stack(charts)


_CHOSEN = (
    "each sensor against the unit's own mean and spread in the older half of the history. The "
    "training units choose each chart's direction and {}, whether the herd's daily rhythm is taken "
    "out, and how many of the best sensors' charts are averaged."
)


class Ewma(Chart):
    label = "EWMA chart"
    description = "An exponentially weighted moving average of " + _CHOSEN.format("smoothing")

    def __init__(self, weights: tuple[float, ...] = (0.1, 0.2, 0.4, 0.7)) -> None:
        self.weights = weights

    def charts(self, deviations: np.ndarray) -> Iterator[np.ndarray]:
        for weight in self.weights:
            chart = np.zeros(deviations.shape[1:])
            for step in deviations:
                chart += weight * (step - chart)
            yield chart


class Cusum(Chart):
    label = "CUSUM chart"
    description = "A one-sided cumulative sum of " + _CHOSEN.format("allowance")

    def __init__(self, allowances: tuple[float, ...] = (0, 0.25, 0.5, 1)) -> None:
        self.allowances = allowances

    def charts(self, deviations: np.ndarray) -> Iterator[np.ndarray]:
        for allowance in self.allowances:
            chart = np.zeros(deviations.shape[1:])
            for step in deviations:
                chart = chart.clip(0) + step - allowance
            yield chart  # the last step is not cut off at zero, which would tie most cases


class OnFeatures(BaseEstimator, ABC):
    @abstractmethod
    def classifier(self) -> Any: ...

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        self.fitted_ = Classified(self.classifier()).learn(windows, outcomes)
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        return self.fitted_.alarm_score(windows)


class Logistic(OnFeatures):
    label = "Logistic regression"
    description = (
        "A ridge logistic regression on standardised features: each sensor's recent means, their "
        "change from the unit's own past, its spread, extremes and trend, and the fixed facts."
    )

    def __init__(self, C: float = 0.01) -> None:
        self.C = C

    def classifier(self) -> Any:
        model = LogisticRegression(C=self.C, solver="newton-cholesky")
        return make_pipeline(StandardScaler(), model)


class Boosted(OnFeatures):
    label = "LightGBM"
    description = "Small gradient-boosted trees on the same features as the logistic regression."

    def __init__(
        self, trees: int = 150, leaves: int = 8, learning_rate: float = 0.04, seed: int = 0
    ) -> None:
        self.trees, self.leaves, self.learning_rate, self.seed = trees, leaves, learning_rate, seed

    def classifier(self) -> Any:
        return _Trees(self)


class _Trees:
    """LightGBM refuses some column names, so it is given none."""

    def __init__(self, settings: Boosted) -> None:
        self.trees = settings.trees
        self.parameters = {
            "objective": "binary",
            "num_leaves": settings.leaves,
            "learning_rate": settings.learning_rate,
            "feature_fraction": 0.5,
            "bagging_fraction": 0.8,
            "bagging_freq": 1,
            "lambda_l2": 5,
            "max_bin": 63,
            "seed": settings.seed,
            "num_threads": 1,
            "force_col_wise": True,
            "verbose": -1,
        }

    def fit(self, X: Any, y: np.ndarray) -> None:
        import lightgbm

        rows = lightgbm.Dataset(X.to_numpy(), y)
        self.trees_ = SmallTrees.of(lightgbm.train(self.parameters, rows, self.trees))

    def predict_proba(self, X: Any) -> np.ndarray:
        risk = scipy.special.expit(self.trees_.raw_score(X.to_numpy().T))
        return np.column_stack([1 - risk, risk])
