"""Fits one method, and asks it for forecasts that are checked, bounded and have intervals."""

from typing import NamedTuple

import numpy as np

from replications.benchmark.tasks.forecast.cases import Cases
from replications.benchmark.tasks.forecast.past import Forecast, Forecaster, Past, Training
from replications.benchmark.tasks.forecast.spread import Spread
from replications.common.methods import MethodError, call, numbers, seeded
from replications.common.safeguards.bounds import bounded
from replications.common.safeguards.look_ahead import row_by_row

_CASES_FOR_ERRORS = 1000


class Model(NamedTuple):
    """It holds no training row, unless the method does."""

    method: Forecaster
    spread: Spread | None
    lowest: float
    highest: float
    """Of the target in training."""

    def forecast(self, past: Past, origins: np.ndarray, checked: bool = True) -> Forecast:
        """Without intervals of its own or a `spread`, `low` and `high` are NaN."""
        if self.method.by_origin:  # no batch then holds anything later than its rows' origin
            batches = [np.flatnonzero(origins == origin) for origin in np.unique(origins)]
            pasts = [past[batch] for batch in batches]
            each = zip(pasts, call(self.method, "predict_each", pasts), strict=True)
            said = np.concatenate([_checked(self.method, *pair) for pair in each])
            said = said[np.argsort(np.concatenate(batches))]
        elif checked:
            said = row_by_row(lambda some: _answers(self.method, past[some]), len(past))
        else:
            said = _answers(self.method, past)
        value = self.near_what_was_seen(past, said[:, 0])
        low = high = np.full(value.shape, np.nan)
        if self.method.has_intervals:
            low, high = said[:, 1], said[:, 2]
        elif self.spread:
            _, low, high = self.spread.around(past, value)
        floor = np.where(self._seen(past)[0] >= 0, 0, -np.inf)
        value = np.maximum(value, floor)
        return Forecast(value, np.clip(low, floor, value), np.maximum(high, value))

    def near_what_was_seen(self, past: Past, values: np.ndarray) -> np.ndarray:
        return bounded(values, *self._seen(past))

    def _seen(self, past: Past) -> tuple[np.ndarray, np.ndarray]:
        return (
            np.nanmin(past.target, axis=1, keepdims=True, initial=self.lowest),
            np.nanmax(past.target, axis=1, keepdims=True, initial=self.highest),
        )


def fit(method: Forecaster, cases: Cases, seed: int, intervals: bool = True) -> Model:
    """A method without intervals is first fitted to the earlier cases, to err on the later."""
    seen = float(np.nanmin(cases.values[0])), float(np.nanmax(cases.values[0]))
    if method.by_origin and method.has_intervals:
        return Model(method, None, *seen)
    training, spread = cases.training(), None
    if intervals and not method.has_intervals:
        earlier, later = training.earlier_and_later()
        trial = Model(_fitted(method, earlier, seed), None, *seen)
        later = later.thinned(_CASES_FOR_ERRORS)
        said = trial.near_what_was_seen(later.past, _answers(trial.method, later.past)[:, 0])
        spread = Spread.fit(later.past, later.future - said)
    return Model(_fitted(method, training, seed), spread, *seen)


def fit_and_forecast(
    method: Forecaster, training: Cases, asked: Cases, seed: int, intervals: bool
) -> Forecast:
    return fit(method, training, seed, intervals).forecast(asked.past(), asked.known_at)


def _fitted(method: Forecaster, training: Training, seed: int) -> Forecaster:
    copy = seeded(method, seed)
    call(copy, "fit", training)
    return copy


def _answers(method: Forecaster, past: Past) -> np.ndarray:
    return _checked(method, past, call(method, "predict", past))


def _checked(method: Forecaster, past: Past, said: object) -> np.ndarray:
    """Cases by parts by steps. The parts are the forecast and, if it has them, the two ends."""
    source = f"{type(method).__name__}.predict"
    parts = list(said) if method.has_intervals and isinstance(said, tuple) else [said]
    if method.has_intervals and len(parts) != 3:
        raise MethodError(f"{source} gave {type(said).__name__}, where a Forecast is needed.")
    return np.stack([numbers(part, (len(past), past.horizon), source) for part in parts], axis=1)
