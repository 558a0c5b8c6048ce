"""The challenger: a Bayesian regression of the next report on the past of all three traits.

The forecast task's challenger is not used here: on generated herds its RMSE is 1 % higher, and its
intervals are about a third wider.
"""

from typing import Self

import numpy as np
from scipy import optimize, signal, stats
from sklearn.linear_model import BayesianRidge

from replications.benchmark.numbers.measures import Z95
from replications.herd_productivity.forecasters import Forecast
from replications.learners.plain import Linear

_QUARTERS_SEEN = 24
_TREND_SHRINKAGE = 60  # quarters²: a slope from nine quarters counts half


class JointRegression:
    """Every pair of consecutive reports is a training row, so there is no likelihood to search.

    The herd's past enters as means that forget at each of `memories` a quarter. The first is the
    starting forecast, and the regression learns what to add to it.
    """

    joint = True
    description = (
        "The challenger is a Bayesian ridge regression of the next report on fading means of the "
        "herd's past in all traits, its own trend and the quarter a year before. Its intervals "
        "allow for error in its parameters, and can widen for short records and erratic herds."
    )

    def __init__(self, memories: tuple[float, ...] = (0.8, 0.0, 1.0)) -> None:
        self.memories = memories

    def fit(self, history: np.ndarray) -> Self:
        history = history[:, -_QUARTERS_SEEN:]
        reports = np.ma.masked_invalid(history)
        self.centre_ = reports.mean(axis=(0, 1)).filled(0)
        self.scale_ = np.where((sd := reports.std(axis=(0, 1)).filled(0)) > 0, sd, 1)
        standard = (history - self.centre_) / self.scale_
        seen = ~np.isnan(standard[..., 0])
        rows = seen[:, :-1] & seen[:, 1:]
        start, features, spreads = (part[:, :-1][rows] for part in self._summaries(standard))
        change = standard[:, 1:, 0][rows] - start

        weights = np.ones(len(change))
        for _ in range(2):  # the second round weights each row by the variance from the first
            ridge = BayesianRidge().fit(features, change, weights / weights.mean())
            squares = (change - ridge.predict(features)) ** 2
            self.noise_ = optimize.nnls(spreads * weights[:, None], squares * weights)[0]
            self.floor_ = squares.mean() / 4
            weights = 1 / self._noise(spreads)
        self.line_, self.covariance_ = Linear(ridge.coef_, ridge.intercept_), ridge.sigma_
        self.mean_features_ = np.average(features, axis=0, weights=weights)
        self.rows_ = len(change)
        # Rows of one herd share its level, so the herds are the degrees of freedom.
        self.widening_ = stats.t.ppf(0.975, max(rows.any(axis=1).sum() - 1, 1)) / Z95
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        standard = (history[:, -_QUARTERS_SEEN:] - self.centre_) / self.scale_
        start, features, spreads = (part[:, -1] for part in self._summaries(standard))
        centred = features - self.mean_features_
        variance = self._noise(spreads) * (1 + 1 / self.rows_)
        variance += ((centred @ self.covariance_) * centred).sum(axis=1)
        mean = self.centre_[0] + self.scale_[0] * (start + self.line_.predict(features))
        return Forecast(mean, self.scale_[0] * self.widening_ * np.sqrt(variance))

    def _noise(self, spreads: np.ndarray) -> np.ndarray:
        return np.maximum(spreads @ self.noise_, self.floor_)

    def _summaries(self, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As of each quarter: the starting forecast, and predictors of its error and its spread."""
        first, *others = (_fading_mean(standard, memory) for memory in self.memories)
        own, start = standard[..., 0], first[..., 0]
        count = np.maximum((~np.isnan(own)).cumsum(axis=1), 1)
        year_before = np.pad(own, ((0, 0), (3, 0)), constant_values=np.nan)[:, :-3]
        features = [
            *(mean[..., 0] - start for mean in others),
            np.nan_to_num(year_before - start),
            start / 4,
            *_trend(own, start),
            start / count,
            *np.moveaxis(first[..., 1:] / count[..., None], 2, 0),
            *np.moveaxis(np.nan_to_num(standard - first)[..., 1:] / 4, 2, 0),
        ]
        misses = np.pad(own[:, 1:] - start[:, :-1], ((0, 0), (1, 0)), constant_values=np.nan)
        misses[count == 1] = np.nan
        trust = (count - 1) / (count + 3)
        spreads = [np.ones(own.shape), 1 / count, 1 - trust, trust * _fading_mean(misses**2, 1.0)]
        return start, np.stack(features, axis=2), np.stack(spreads, axis=2)


def _trend(own: np.ndarray, start: np.ndarray) -> list[np.ndarray]:
    """Where the herd's own shrunken line leads, and how far a common trend would have to reach."""
    seen, time = ~np.isnan(own), np.arange(own.shape[1])
    values = np.nan_to_num(own)
    n, t, y, tt, ty = (
        x.cumsum(axis=1) for x in (seen, seen * time, values, seen * time**2, values * time)
    )
    n = np.maximum(n, 1)
    spread, reach = tt - t**2 / n, time + 1 - t / n
    line = y / n + reach * (ty - t * y / n) / (spread + _TREND_SHRINKAGE)
    return [line - start, reach * _TREND_SHRINKAGE / (spread + _TREND_SHRINKAGE) / 20]


def _fading_mean(values: np.ndarray, memory: float) -> np.ndarray:
    """Along the quarters, skipping gaps; 0 where nothing counts.

    >>> _fading_mean(np.array([[np.nan, 6.0, 3.0]]), 0.5).tolist()
    [[0.0, 6.0, 4.0]]
    """
    totals, weights = (
        signal.lfilter([1.0], [1, -memory], x, axis=1)
        for x in (np.nan_to_num(values), ~np.isnan(values))
    )
    return totals / np.maximum(weights, 1e-300)
