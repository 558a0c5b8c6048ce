"""Methods that forecast each herd's next quarter.

A history is an array of herds by quarters on the modelled scale, with NaN for no report. Its last
column is every herd's latest report. A method may name the `traits` that it is for. One with
`joint = True` gets every trait on a third axis (see `records.history_for`).
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replications.common.methods import MethodError, accepts, answer, call, numbers, require, seeded
from replications.common.safeguards.bounds import bounded
from replications.common.safeguards.look_ahead import row_by_row
from replications.common.seeds import derive_seed
from replications.herd_productivity import network
from replications.herd_productivity.mixed_model import Parameters, select
from replications.herd_productivity.printed_network import printed_parameters
from replications.herd_productivity.records import mixed_model

_ERRORS_FOR_AN_SD = 50


class Forecast(NamedTuple):
    """Normal forecasts of the next report and, if the method has one, of the underlying level."""

    mean: np.ndarray
    sd: np.ndarray
    level_mean: np.ndarray | None = None
    level_sd: np.ndarray | None = None


class Forecaster(Protocol):
    def fit(self, history: np.ndarray) -> Self: ...

    def predict(self, history: np.ndarray) -> Forecast: ...


def forecast(parameters: Parameters, history: np.ndarray) -> Forecast:
    net = network.build(parameters, quarters=history.shape[1])
    mean, sd = net.infer(history, net.reports, net.future_reports + net.future_levels)
    return Forecast(mean[:, 0], sd[:, 0], mean[:, 1], sd[:, 1])


class FittedNetwork:
    """The network of the model that BIC selects, given the latest `quarters` or all of them."""

    def __init__(self, quarters: int | None = None) -> None:
        if quarters is not None and quarters < 1:
            raise ValueError("quarters must be at least 1.")
        self.quarters = quarters

    def fit(self, history: np.ndarray) -> Self:
        self.fits_ = mixed_model(history).fit_all(errors=False)
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        parameters = select(self.fits_).parameters
        return forecast(parameters, history[:, -(self.quarters or history.shape[1]) :])


class PrintedNetwork:
    """The source's numbers and four quarters, with an assumed residual sd. Nothing is fitted."""

    traits = ("daily_gain",)

    def __init__(self, residual_sd: float = 30) -> None:
        self.parameters = printed_parameters(residual_sd)

    def fit(self, history: np.ndarray) -> Self:
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        return forecast(self.parameters, history[:, -4:])


class RecentMean:
    """The mean of whatever was reported in the latest `quarters`."""

    def __init__(self, quarters: int) -> None:
        self.quarters = quarters

    def fit(self, history: np.ndarray) -> Self:
        self.sd_ = _past_error(self._mean, history)
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        return Forecast(self._mean(history), np.full(len(history), self.sd_))

    def _mean(self, history: np.ndarray) -> np.ndarray:
        return np.nanmean(history[:, -self.quarters :], axis=1)


class PopulationMean:
    """The mean of the training herds' latest reports, whatever the herd."""

    def fit(self, history: np.ndarray) -> Self:
        latest = history[:, -1]
        self.mean_, self.sd_ = latest.mean(), latest.std(ddof=1) * np.sqrt(1 + 1 / len(latest))
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        return Forecast(np.full(len(history), self.mean_), np.full(len(history), self.sd_))


class Regressed:
    """A scikit-learn regressor of the next report on the latest four, oldest first.

    A gap becomes the mean of the others. The sd is its RMSE on herds that it was not fitted on.
    """

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, history: np.ndarray) -> Self:
        herd, column = np.nonzero(~np.isnan(history[:, :-1] + history[:, 1:]))
        X, y = self._inputs(history, herd, column), history[herd, column + 1]
        half = np.unique(herd, return_inverse=True)[1] % 2 == 0
        errors = []
        for held in (half, ~half):
            call(self.regressor, "fit", X[~held], y[~held])
            errors.append(y[held] - answer(self.regressor, "predict", X[held]))
        self.sd_ = np.sqrt(np.mean(np.concatenate(errors) ** 2))
        call(self.regressor, "fit", X, y)
        return self

    def predict(self, history: np.ndarray) -> Forecast:
        X = self._inputs(history, np.arange(len(history)), -1)
        return Forecast(answer(self.regressor, "predict", X), np.full(len(X), self.sd_))

    @staticmethod
    def _inputs(history: np.ndarray, herd: np.ndarray, column: np.ndarray | int) -> np.ndarray:
        padded = np.pad(history, ((0, 0), (3, 0)), constant_values=np.nan)
        X = sliding_window_view(padded, 4, axis=1)[herd, column]
        return np.where(np.isnan(X), np.nanmean(X, axis=1, keepdims=True), X)


def as_forecasters(methods: Mapping[str, Any], seed: int) -> dict[str, Forecaster]:
    """Checked and seeded copies. Whatever has `fit(X, y)` is taken for a regressor."""
    forecasters = {}
    for name, method in methods.items():
        copy = seeded(method, derive_seed(seed, "fit"))
        if accepts(method, "fit(X, y)"):
            require(name, method, "fit(X, y)", "predict(X)")
            copy = Regressed(copy)
        require(name, copy, "fit(history)", "predict(history)", otherwise=", or to be a regressor")
        forecasters[name] = copy
    return forecasters


def checked_forecast(method: Forecaster, history: np.ndarray) -> Forecast:
    """`predict` may also give a plain pair of means and sds."""
    source, said = f"{type(method).__name__}.predict", call(method, "predict", history)
    if not isinstance(said, tuple) or len(said) not in (2, 4):
        raise MethodError(f"{source} gave {type(said).__name__}, where (means, sds) is needed.")
    given = [*said[:2], *(part for part in said[2:] if part is not None)]
    mean, sd, *level = (numbers(part, (len(history),), source) for part in given)
    if not (sd > 0).all():
        raise MethodError(f"{source} must give a positive sd for every herd.")
    return Forecast(mean, sd, *level)


def held_out_forecast(method: Forecaster, training: np.ndarray, history: np.ndarray) -> Forecast:
    """Checked for look-ahead, and kept near the training herds' reports and the herd's own.

    Of `training`, only the lowest and highest report matter.
    """

    def ask(herds: np.ndarray) -> np.ndarray:
        said = checked_forecast(method, history[herds])
        return np.column_stack([part for part in said if part is not None])

    mean, *rest = row_by_row(ask, len(history)).T
    theirs, own = (np.atleast_3d(reports)[..., 0] for reports in (training, history))
    lowest = np.nanmin(own, axis=1, initial=np.nanmin(theirs))
    highest = np.nanmax(own, axis=1, initial=np.nanmax(theirs))
    return Forecast(bounded(mean, lowest, highest), *rest)


def baselines() -> dict[str, Forecaster]:
    return {
        "four_quarter_mean": RecentMean(4),
        "last_quarter": RecentMean(1),
        "population_mean": PopulationMean(),
    }


def _past_error(rule: Callable[[np.ndarray], np.ndarray], history: np.ndarray) -> float:
    """The rule's RMSE on the latest quarters, going back no further than it must."""
    errors = np.empty(0)
    for column in range(history.shape[1] - 1, 0, -1):
        herds = history[~np.isnan(history[:, column - 1 : column + 1]).any(axis=1)]
        errors = np.append(errors, herds[:, column] - rule(herds[:, :column]))
        if len(errors) >= _ERRORS_FOR_AN_SD:
            break
    if not errors.any():
        raise ValueError("No training herd has two different reports in consecutive quarters.")
    return float(np.sqrt(np.mean(errors**2)))
