"""Dynamic linear models of one sensor: a linear trend and three daily waves (section 2.2).

The eight states are the level, the trend per hour, and the cosine and sine terms of the waves of
24, 12 and 8 hours. A single discount factor stands in for the system variance: R = G C G' / δ.
Each day's readings and forecast errors are then summarised as the networks' predictors.
"""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replications.common.running.tasks import Runner, Task
from replications.tail_biting.herd import SOURCES, Herd

STATES = 8
PERIODS = (24, 12, 8)
VARIANCE_CAP = 1e4
"""Discounting pauses while the waves' variances sum to over this many V, as in a long gap."""
_FILTERS_AT_ONCE = 512  # their covariances stay in the processor's cache
_VARIANCE_ROUNDS = 20
SUMMARIES = ("min", "q1", "median", "q3", "max", "mean")
NAMES = tuple(f"{series}_{summary}" for series in ("raw", "error") for summary in SUMMARIES)
"""The 12 daily predictors of each data source (section 2.3.2)."""
MIN_PENS, MIN_DAYS = 2, 3


class Start(NamedTuple):
    """The prior of the state at midnight before the first reading."""

    mean: np.ndarray
    covariance: np.ndarray


class Forecasts(NamedTuple):
    errors: np.ndarray
    variances: np.ndarray

    @property
    def standardised(self) -> np.ndarray:
        return self.errors / np.sqrt(self.variances)


class Model(NamedTuple):
    start: Start
    discount: float
    variance: float
    mean: float
    """Of the readings that it was fitted on."""
    search: pd.DataFrame
    """The `rmse` and `mae` of one-step forecasts, by discount."""

    @property
    def variance_percent(self) -> float:
        return 100 * self.variance / self.mean

    def standardised_errors(self, readings: np.ndarray) -> np.ndarray:
        forecasts = kalman_filter(readings, self.start, [self.discount], self.variance)
        return forecasts.standardised[0]

    def predictors(self, readings: np.ndarray) -> np.ndarray:
        return daily_predictors(readings, self.standardised_errors(readings))


def design(hours: ArrayLike) -> np.ndarray:
    """F' G^t for each hour t: what turns the state at hour 0 into that hour's mean."""
    t = np.asarray(hours, dtype=float)
    waves = [wave(2 * np.pi * t / period) for period in PERIODS for wave in (np.cos, np.sin)]
    return np.column_stack([np.ones_like(t), t, *waves])


def amplitudes_and_phases(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Equations 4 and 5: each wave as A sin(N ω t + c)."""
    cosines, sines = state[2::2], state[3::2]
    return np.hypot(sines, cosines), np.arctan2(cosines, sines)


def start_values(readings: np.ndarray) -> Start:
    """The fixed effects of a model with a random intercept for each pen (row), by REML.

    The covariance is that between the pens' own least-squares coefficients. Their mean sampling
    covariance is added, which keeps it positive definite with fewer pens than states.
    """
    from statsmodels.regression.mixed_linear_model import MixedLM

    seen = ~np.isnan(readings)
    pen, hour = np.nonzero(seen)
    # The optimiser needs columns of like size.
    scale = np.array([1, readings.shape[1], *[1] * (STATES - 2)])
    X = design(np.arange(readings.shape[1])) / scale
    with warnings.catch_warnings():
        # Pens that hardly differ put their variance at zero, which leaves the fixed effects sound.
        warnings.simplefilter("ignore")
        mean = MixedLM(readings[seen], X[hour], pen).fit(method="powell").fe_params
    own, sampling = [], []
    for y, has in zip(readings, seen, strict=True):
        inverse = np.linalg.inv(X[has].T @ X[has])
        own.append(inverse @ X[has].T @ y[has])
        sampling.append(inverse * np.var(y[has] - X[has] @ own[-1]))
    covariance = np.cov(own, rowvar=False) + np.mean(sampling, axis=0)
    return Start(mean / scale, covariance / np.outer(scale, scale))


def kalman_filter(
    readings: np.ndarray, start: Start, discounts: Sequence[float], variance: float
) -> Forecasts:
    """One-step forecasts, as discounts by pens by hours. A missing hour (NaN) updates nothing.

    >>> start = Start(np.zeros(8), np.eye(8))
    >>> forecasts = kalman_filter(np.zeros((1, 500)), start, [0.88], 1.0)
    >>> print(forecasts.variances[0, 0, -1].round(3), round(0.88**-8, 3))
    2.781 2.781
    """
    parts = [
        _filter(part, start, np.asarray(discounts), variance)
        for part in _few_pens_at_a_time(readings, len(discounts))
    ]
    return Forecasts(*(np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))


def _few_pens_at_a_time(readings: np.ndarray, discounts: int) -> list[np.ndarray]:
    step = max(_FILTERS_AT_ONCE // discounts, 1)
    return [readings[first : first + step] for first in range(0, len(readings), step)]


def _filter(readings: np.ndarray, start: Start, discounts: np.ndarray, V: float) -> Forecasts:
    """Filters side by side, along the last axis.

    The state is kept as it stood at midnight, so an hour needs F' G^hour and no product with G.
    Over a whole day the waves come full circle, and only the level moves. The covariance is
    `growth` times `C`, which saves dividing all of C by the discount every hour.
    """
    pens, hours = readings.shape
    n = len(discounts) * pens
    seen = np.tile(~np.isnan(readings.T), len(discounts)).astype(float)
    errors = np.tile(np.nan_to_num(readings.T), len(discounts))
    variances = np.empty_like(errors)
    inflation = np.repeat(1 / discounts, pens)
    m = np.repeat(start.mean[:, None], n, axis=1)
    C = np.repeat(start.covariance[..., None], n, axis=2)
    flat, wave_variances = C.reshape(STATES, -1), C.reshape(-1, n)[2 * (STATES + 1) :: STATES + 1]
    growth, outer = np.ones(n), np.empty_like(C)
    day = design(range(24))
    for t in range(hours):
        F = day[t % 24]
        CF = (F @ flat).reshape(STATES, n)
        Q = variances[t] = growth * (F @ CF) + V
        errors[t] -= F @ m
        gain = CF * (seen[t] * growth / Q)
        m += gain * errors[t]
        C -= np.einsum("in,jn->ijn", gain, CF, out=outer)
        np.multiply(
            growth, inflation, out=growth, where=growth * wave_variances.sum(0) < VARIANCE_CAP * V
        )
        if t % 24 == 23:
            m[0] += 24 * m[1]
            C[0] += 24 * C[1]
            C[:, 0] += 24 * C[:, 1]
            # Discounting would magnify any rounding error in the symmetry without end.
            C[:] = (C + C.transpose(1, 0, 2)) * (growth / 2)
            growth[:] = 1
    errors[seen == 0] = np.nan
    return Forecasts(*(a.T.reshape(len(discounts), pens, hours) for a in (errors, variances)))


def tune(readings: np.ndarray, start: Start, discounts: Sequence[float]) -> Model:
    """The discount with the least RMSE, then the V that gives standardised errors a variance of 1.

    The gain soon stops depending on V, so a rough V serves for the first step.
    """
    variance = float(np.nanvar(readings - design(range(readings.shape[1])) @ start.mean))
    squares, sizes = np.zeros((2, len(discounts)))
    for part in _few_pens_at_a_time(readings, len(discounts)):
        errors = _filter(part, start, np.asarray(discounts), variance).errors[:, ~np.isnan(part)]
        squares += np.einsum("dn,dn->d", errors, errors)
        sizes += np.abs(errors).sum(axis=1)
    count = np.count_nonzero(~np.isnan(readings))
    search = pd.DataFrame({"rmse": np.sqrt(squares / count), "mae": sizes / count}, discounts)
    discount = float(search["rmse"].idxmin())
    for _ in range(_VARIANCE_ROUNDS):
        excess = float(np.nanvar(kalman_filter(readings, start, [discount], variance).standardised))
        variance *= excess
        if abs(excess - 1) < 0.01:
            break
    return Model(start, discount, variance, float(np.nanmean(readings)), search)


def fit(readings: np.ndarray, discounts: Sequence[float]) -> Model:
    """`readings` are pens by hours, from two or more pens without an event."""
    return tune(readings, start_values(readings), discounts)


class Source(NamedTuple):
    model: Model
    pens: np.ndarray
    """The event-free training pens that the model was fitted on."""
    predictors: np.ndarray
    """Pens by days by `NAMES`; NaN on a day without all 24 hours."""
    test_error_sd: float

    @property
    def complete(self) -> np.ndarray:
        return ~np.isnan(self.predictors[..., 0])


def daily_summaries(hourly: np.ndarray) -> np.ndarray:
    """Pens by days by `SUMMARIES`, from midnight to midnight. Quartiles are R's type 7.

    >>> daily_summaries(np.arange(24.0)[None]).tolist()
    [[[0.0, 5.75, 11.5, 17.25, 23.0, 11.5]]]
    """
    return summaries(hourly.reshape(len(hourly), -1, 24))


def summaries(values: np.ndarray) -> np.ndarray:
    """`SUMMARIES` in the place of the last axis."""
    quantiles = np.quantile(values, np.linspace(0, 1, 5), axis=-1)
    return np.stack([*quantiles, values.mean(axis=-1)], axis=-1)


def daily_predictors(readings: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Pens by days by `NAMES`, from hourly readings and their standardised forecast errors."""
    return np.concatenate([daily_summaries(readings), daily_summaries(errors)], axis=2)


def model_source(
    readings: np.ndarray, pens: np.ndarray, test: np.ndarray, discounts: Sequence[float]
) -> Source:
    model = fit(readings[pens], discounts)
    errors = model.standardised_errors(readings)
    return Source(model, pens, daily_predictors(readings, errors), float(np.nanstd(errors[test])))


def complete_days(readings: np.ndarray) -> np.ndarray:
    """Pens by days: whether all 24 hours were read."""
    return (~np.isnan(readings)).reshape(len(readings), -1, 24).all(axis=2)


def training_pens(herd: Herd) -> tuple[dict[str, np.ndarray], list[str]]:
    """The pens behind each source that can be modelled, and a note on each other source."""
    event_free = ~herd.test & ~herd.bitten.any(axis=1)
    found, notes = {}, []
    for name, readings in herd.readings.items():
        days = complete_days(readings).sum(axis=1)
        pens = np.flatnonzero(event_free & (days >= MIN_DAYS))
        if len(pens) < MIN_PENS:
            notes.append(
                f"{SOURCES[name]} is left out: its model needs {MIN_PENS} training pens that have "
                f"no tail biting and {MIN_DAYS} days of 24 hourly readings; there are {len(pens)}."
            )
        elif not days[herd.test].any():
            notes.append(f"{SOURCES[name]} is left out: the test batch has no complete day of it.")
        else:
            found[name] = pens
    return found, notes


def model_sources(
    herd: Herd, pens: Mapping[str, np.ndarray], discounts: Sequence[float], runner: Runner
) -> dict[str, Source]:
    tasks = {
        name: Task(partial(model_source, herd.readings[name], own, herd.test, discounts))
        for name, own in pens.items()
    }
    return runner.run("Dynamic linear models", tasks)
