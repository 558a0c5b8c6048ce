"""Section 3.1: one animal's series of ten-minute means, and the checks that it is stationary."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from replications.common.safeguards.health import enough_past, readings_in

STEP = np.timedelta64(10, "m")
STEPS_PER_HOUR, STEPS_PER_DAY = 6, 144
_STEP_SECONDS = 600
_FINEST_FILL_SECONDS = 30
_LAGS = 36


@dataclass(frozen=True, eq=False)
class Series:
    start: np.datetime64
    """When the first step begins."""
    interpolated: np.ndarray
    """As in the paper: missing readings are interpolated, and then averaged with the others."""
    carried: np.ndarray
    """From the past only: the mean of a step's readings, or else the last such mean."""
    measured: np.ndarray
    """Whether a step has any reading."""

    def __len__(self) -> int:
        return len(self.measured)


def usable(measured: np.ndarray, window: int) -> np.ndarray:
    """Whether a forecast may be made after each step: the logger must not have been long silent."""
    return enough_past(measured, window) & (readings_in(measured, STEPS_PER_HOUR) > 0)


def is_in_g(values: np.ndarray) -> bool:
    """Files state no unit, but gravity makes the sum vector about 1 in g."""
    return bool(0.8 < values.mean() < 1.3)


def sum_vector(axes: np.ndarray) -> np.ndarray:
    """
    >>> sum_vector(np.array([[2.0, -3.0, 6.0]])).tolist()
    [7.0]
    """
    return np.linalg.norm(axes, axis=1)


def ten_minute_series(times: np.ndarray, lengths: np.ndarray) -> Series:
    """`times` ascend. Steps follow the clock, from the first reading's to the last one's."""
    minute = times[0].astype("datetime64[m]")
    start = minute - minute.astype(np.int64) % 10 * np.timedelta64(1, "m")
    seconds = (times - start) / np.timedelta64(1, "s")
    step = (seconds // _STEP_SECONDS).astype(int)
    counts, totals = np.bincount(step), np.bincount(step, lengths)
    latest = np.maximum.accumulate(np.where(counts > 0, np.arange(len(counts)), 0))

    absent, weights = _absent_readings(seconds)
    absent_step = (absent // _STEP_SECONDS).astype(int)
    filled = np.interp(absent, seconds, lengths)
    all_totals = totals + np.bincount(absent_step, weights * filled, len(counts))
    all_counts = counts + np.bincount(absent_step, weights, len(counts))
    # Slow, uneven readings can skip a step without leaving a gap.
    middles = np.interp((np.arange(len(counts)) + 0.5) * _STEP_SECONDS, seconds, lengths)
    interpolated = np.divide(all_totals, all_counts, out=middles, where=all_counts > 0)
    return Series(start, interpolated, totals[latest] / counts[latest], counts > 0)


def _absent_readings(seconds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """When the logger should have read and did not, and how many readings each time stands for.

    That is one, unless the logger is so fast that filling at its own rate would exhaust memory.
    """
    spans = np.diff(seconds)
    interval = np.median(spans)
    absent = np.maximum(np.round(spans / interval) - 1, 0)
    points = np.minimum(absent, np.ceil(spans / _FINEST_FILL_SECONDS)).astype(int)
    gap = np.repeat(np.arange(len(spans)), points)
    place = np.arange(len(gap)) - (np.cumsum(points) - points)[gap] + 1
    return seconds[gap] + spans[gap] * place / (points[gap] + 1), absent[gap] / points[gap]


class Correlogram(NamedTuple):
    """From lag 1. A correlation beyond its margin is significant at 5 %."""

    correlations: np.ndarray
    margins: np.ndarray

    @property
    def significant_lags(self) -> int:
        return int((np.abs(self.correlations) > self.margins).sum())


class Stationarity(NamedTuple):
    adf: float
    p: float
    acf: Correlogram
    pacf: Correlogram


def stationarity(values: np.ndarray) -> Stationarity:
    """The ADF test has a constant, and its lags are chosen by AIC."""
    from statsmodels.tsa import stattools

    def correlogram(correlations: np.ndarray, bounds: np.ndarray) -> Correlogram:
        return Correlogram(correlations[1:], (bounds[:, 1] - correlations)[1:])

    lags = min(_LAGS, len(values) // 2 - 1)
    with warnings.catch_warnings():
        # Statsmodels 0.15 announces result objects, which 0.14 cannot be asked for.
        warnings.simplefilter("ignore", FutureWarning)
        adf = stattools.adfuller(values, regression="c", autolag="AIC")
        acf = stattools.acf(values, nlags=lags, alpha=0.05)
        pacf = stattools.pacf(values, nlags=lags, alpha=0.05, method="ywm")
    return Stationarity(float(adf[0]), float(adf[1]), correlogram(*acf), correlogram(*pacf))
