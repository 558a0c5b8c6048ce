"""95 % intervals from a method's errors on earlier data (scaled split conformal)."""

from typing import NamedTuple, Self

import numpy as np

from replications.benchmark.tasks.forecast.past import Forecast, Past
from replications.benchmark.tasks.forecast.summaries import mean, otherwise, roughness
from replications.common.intervals import critical
from replications.common.safeguards.bounds import limits

_BORROWED = 0.3
"""The share of a case's scale that is the typical one: a calm window may be calm by chance."""


class Spread(NamedTuple):
    """An interval grows with the roughness of the case's own window, and with the step ahead."""

    typical: float
    by_step: np.ndarray
    ends: np.ndarray

    @classmethod
    def fit(cls, past: Past, errors: np.ndarray) -> Self:
        """`errors` is truth less forecast, by case and step, of cases not learned from."""
        typical = float(otherwise(mean(roughness(past.target)), 0)) or 1.0
        scaled = errors / _scale(past, typical)
        by_step = _smooth(mean(np.abs(scaled).T))
        pooled = (scaled / by_step)[~np.isnan(scaled)]
        # Too few errors have no such quantiles, and Student's t stands in.
        margin = critical(len(pooled)) * np.sqrt(np.mean(pooled**2))
        return cls(typical, by_step, otherwise(limits(pooled), margin * np.array([-1, 1])))

    def around(self, past: Past, values: np.ndarray) -> Forecast:
        size = _scale(past, self.typical) * self.by_step
        return Forecast(values, values + self.ends[0] * size, values + self.ends[1] * size)


def _scale(past: Past, typical: float) -> np.ndarray:
    own = otherwise(roughness(past.target), typical)
    return ((1 - _BORROWED) * own + _BORROWED * typical)[:, None]


def _smooth(sizes: np.ndarray) -> np.ndarray:
    """A power of the steps ahead, which also reaches those that have no errors yet."""
    steps, known = np.log(np.arange(1, len(sizes) + 1)), sizes > 0
    if known.sum() < 2:
        return np.ones(len(sizes))
    power = np.polyfit(steps[known], np.log(sizes[known]), 1)[0]
    return np.exp(np.clip(power, 0, 1) * steps)
