"""The challenger: a Bayesian regression of the next report on the past of all three traits.

The forecast task's challenger is not used here: on generated herds its RMSE is 1 % higher, and its
intervals are about a third wider.
"""

from typing import Self

import numpy as np
from scipy import optimize

from replications.benchmark.numbers.measures import Z95
from replications.common.intervals import critical
from replications.herd_productivity import bayesian_ridge
from replications.herd_productivity.forecasters import Forecast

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
        reports = np.ascontiguousarray(history[:, -_QUARTERS_SEEN:].T)
        known = [trait[~np.isnan(trait)] for trait in reports]
        self.centre_ = np.array([x.mean() if len(x) else 0.0 for x in known])
        self.scale_ = np.array([(x.std() if len(x) else 0) or 1.0 for x in known])
        standard = self._standard(history)
        seen = ~np.isnan(standard[0])
        rows = seen[:-1] & seen[1:]
        places = np.flatnonzero(rows)
        start, features, spreads = (
            np.array([x.take(places) for x in part]).T
            for part in self._summaries(standard, slice(-1))
        )
        change = standard[0, 1:].take(places) - start[:, 0]

        weights = np.ones(len(change))
        for _ in range(2):  # the second round weights each row by the variance from the first
            line, covariance = bayesian_ridge.fit(features, change, weights / weights.mean())
            squares = (change - line.predict(features)) ** 2
            self.noise_ = optimize.nnls(spreads * weights[:, None], squares * weights)[0]
            self.floor_ = squares.mean() / 4
            weights = 1 / self._noise(spreads)
        self.line_, self.covariance_ = line, covariance
        self.mean_features_ = weights @ features / weights.sum()
        self.rows_ = len(change)
        # Rows of one herd share its level, so the herds are the degrees of freedom.
        self.widening_ = critical(max(rows.any(axis=0).sum() - 1, 1)) / Z95
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        summaries = self._summaries(self._standard(history), slice(-1, None))
        start, features, spreads = (np.concatenate(part).T for part in summaries)
        centred = features - self.mean_features_
        variance = self._noise(spreads) * (1 + 1 / self.rows_)
        variance += ((centred @ self.covariance_) * centred).sum(axis=1)
        mean = self.centre_[0] + self.scale_[0] * (start[:, 0] + self.line_.predict(features))
        return Forecast(mean, self.scale_[0] * self.widening_ * np.sqrt(variance))

    def _noise(self, spreads: np.ndarray) -> np.ndarray:
        return np.maximum(spreads @ self.noise_, self.floor_)

    def _standard(self, history: np.ndarray) -> np.ndarray:
        """Traits by quarters by herds."""
        reports = np.ascontiguousarray(history[:, -_QUARTERS_SEEN:].T)
        return (reports - self.centre_[:, None, None]) / self.scale_[:, None, None]

    def _summaries(self, standard: np.ndarray, at: slice) -> list[list[np.ndarray]]:
        """As of these quarters: the starting forecast, and predictors of its error and spread."""
        seen, quarter = ~np.isnan(standard), np.arange(standard.shape[1])
        values, read = np.where(seen, standard, 0), seen.astype(float)
        memory, *others = (_fading(len(quarter), memory) for memory in self.memories)
        own_means, other_means = (
            _mean(memory, values[0], read[0]),
            _mean(memory[at], values[1:], read[1:]),
        )
        so_far, start = _fading(len(quarter), 1), own_means[at]
        counts = np.maximum(so_far @ read[0], 1)
        count, year_before = counts[at], (quarter[at] - 3).clip(0)
        features = [
            *(_mean(weights[at], values[0], read[0]) - start for weights in others),
            (values[0, year_before] - start) * (seen[0, year_before] & (quarter[at, None] >= 3)),
            start / 4,
            *_trend(values[0], read[0], start, at),
            start / count,
            *other_means / count,
            *(values[1:, at] - other_means) * read[1:, at] / 4,
        ]
        judged = read[0, 1:] * (counts[1:] > 1)
        misses = (values[0, 1:] - own_means[:-1]) ** 2 * judged
        trust, erratic = (count - 1) / (count + 3), _mean(so_far[at, 1:], misses, judged)
        return [[start], features, [np.ones(start.shape), 1 / count, 1 - trust, trust * erratic]]


def _trend(values: np.ndarray, read: np.ndarray, start: np.ndarray, at: slice) -> list[np.ndarray]:
    """Where the herd's own shrunken line leads, and how far a common trend would have to reach."""
    time, so_far = np.arange(len(values)), _fading(len(values), 1)[at]
    n, t, tt = (so_far * time**power @ read for power in range(3))
    y, ty, n = so_far @ values, so_far * time @ values, np.maximum(n, 1)
    spread, reach = tt - t**2 / n + _TREND_SHRINKAGE, time[at, None] + 1 - t / n
    line = y / n + reach * (ty - t * y / n) / spread
    return [line - start, reach * (_TREND_SHRINKAGE / 20) / spread]


def _fading(quarters: int, memory: float) -> np.ndarray:
    """As of each quarter, the weight of each up to it.

    >>> _fading(3, 0.5).tolist()
    [[1.0, 0.0, 0.0], [0.5, 1.0, 0.0], [0.25, 0.5, 1.0]]
    """
    quarter = np.arange(quarters)
    return np.tril(float(memory) ** np.abs(quarter[:, None] - quarter))


def _mean(weights: np.ndarray, values: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Of the values that were read; 0 where nothing counts."""
    return weights @ values / np.maximum(weights @ read, 1e-300)
