"""statsforecast's AutoETS and AutoTheta, fitted to each case's own history."""

import warnings
from typing import Any, ClassVar

import numpy as np
from scipy.ndimage import uniform_filter1d

from replications.benchmark.tasks.forecast.past import Forecast, Forecaster, Past

_LONGEST_ETS_SEASON = 24
_STRONG = 0.64
"""The seasonal strength from which R's forecast package and statsforecast take a season out."""
_COMMON = (
    "It is fitted to each history of the target alone, with gaps filled by straight lines, and "
    "gives the mean and its own intervals. Where it cannot be fitted, the library's naive "
    "forecast stands in."
)


class _Local(Forecaster):
    library: ClassVar[str] = "statsforecast"
    references = ("garza2022",)
    has_intervals = by_origin = True
    cost = 30

    def model(self, season: int, values: np.ndarray) -> Any:
        raise NotImplementedError

    def predict(self, past: Past) -> Forecast:
        with warnings.catch_warnings(action="ignore"):
            said = [self._forecast(_joined(window), past) for window in past.target]
        return Forecast(*np.stack(said, axis=1))

    def _forecast(self, values: np.ndarray, past: Past) -> np.ndarray:
        from statsforecast.models import Naive

        def ask(model: Any) -> np.ndarray:
            said = model.forecast(y=values, h=past.horizon, level=[95])
            return np.array([said[part] for part in ("mean", "lo-95", "hi-95")], dtype=float)

        model = self.model(past.season, values)
        try:
            said = ask(model)
        except Exception:  # it raises the bare class where no model fits
            return ask(Naive())
        return said if np.isfinite(said).all() else ask(Naive())


class AutoETS(_Local):
    label = "AutoETS"
    description = (
        "statsforecast's AutoETS, with its defaults and the season's length. A season of more than "
        f"{_LONGEST_ETS_SEASON} steps is too long for it. The library's MSTL then takes it out "
        "first if it is strong, and otherwise it is ignored. In a very short history, such as 12 "
        f"quarters, it seldom finds even a strong season. {_COMMON}"
    )

    def model(self, season: int, values: np.ndarray) -> Any:
        from statsforecast import models

        if season <= _LONGEST_ETS_SEASON:
            return models.AutoETS(season_length=season)
        return models.MSTL(season) if _is_strong(season, values) else models.AutoETS()


class AutoTheta(_Local):
    label = "AutoTheta"
    description = f"statsforecast's AutoTheta, with its defaults and the season's length. {_COMMON}"

    def model(self, season: int, values: np.ndarray) -> Any:
        from statsforecast import models

        return models.AutoTheta(season_length=season)


def _is_strong(season: int, values: np.ndarray) -> bool:
    """MSTL never drops a season, as AutoETS would, and a weak one only adds noise."""
    if len(values) <= 2 * season:
        return False
    swings = values - uniform_filter1d(values, season)
    phase = np.arange(len(values)) % season
    rest = swings - (np.bincount(phase, swings) / np.bincount(phase))[phase]
    return bool(rest.var() < (1 - _STRONG) * swings.var())


def _joined(window: np.ndarray) -> np.ndarray:
    """From the first reading on. The latest step always has one."""
    read = np.flatnonzero(~np.isnan(window))
    return np.interp(np.arange(read[0], len(window)), read, window[read])
