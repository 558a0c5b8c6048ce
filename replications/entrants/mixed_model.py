"""The herd source's mixed model and its network, as an entrant of the forecast task."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from replications.benchmark.numbers.measures import Z95
from replications.benchmark.tasks.forecast.past import Forecast, Forecaster, Past, Training
from replications.benchmark.tasks.forecast.summaries import mean, otherwise
from replications.herd_productivity import network
from replications.herd_productivity.mixed_model import select
from replications.herd_productivity.records import mixed_model

_LONGEST = 56
_SMOOTHED_OVER = 24
"""A long season's effects are averaged over this fraction of it: an hour of a day."""


@dataclass(eq=False, repr=False)
class MixedModel(Forecaster):
    """`seasonal=False` leaves out the effects of the season, as the source does."""

    seasonal: bool = True
    most_cases: int = 500

    label = "Mixed model"
    references = ("herds2007",)
    has_intervals = True

    @property
    def description(self) -> str:
        added = (
            " The source has no season. We add a fixed effect of the time of day, week or year, as "
            "its authors could on such data."
        )
        return (
            "The herd source's model: a random level and trend for each unit and autocorrelated "
            "errors, with the parts that BIC keeps. Its Bayesian network gives the forecasts and "
            "their intervals. A straight line suits only a stretch of a long series, so each "
            f"training window of up to {_LONGEST} steps of the target stands for one of the "
            f"source's herds, and a forecast sees no more than that. It learns from at most "
            f"{self.most_cases:,} windows.{added * self.seasonal}"
        )

    def fit(self, training: Training) -> Self:
        past = training.thinned(self.most_cases).past
        self.season_ = _season(past) if self.seasonal else np.zeros(past.season)
        self.parameters_ = select(mixed_model(self._reports(past)).fit_all(errors=False)).parameters
        return self

    def predict(self, past: Past) -> Forecast:
        reports = self._reports(past)
        net = network.build(self.parameters_, quarters=reports.shape[1], ahead=past.horizon)
        value, sd = net.infer(reports, net.reports, net.future_reports)
        value += self.season_[past.phases_ahead]
        return Forecast(value, value - Z95 * sd, value + Z95 * sd)

    def _reports(self, past: Past) -> np.ndarray:
        return (past.target - self.season_[_phases(past)])[:, -_LONGEST:]


def _phases(past: Past) -> np.ndarray:
    return (past.phase[:, None] + np.arange(-past.history, 0)) % past.season


def _season(past: Past) -> np.ndarray:
    """The mean departure at each phase from the windows' own straight lines."""
    values = past.target - mean(past.target)[:, None]
    time = np.where(np.isnan(values), np.nan, np.arange(past.history))
    time -= mean(time)[:, None]
    slope = mean(time * values) / np.maximum(mean(time**2), 1e-9)
    measured = ~np.isnan(values)
    departures, phases = (values - slope[:, None] * time)[measured], _phases(past)[measured]
    reach = past.season // (2 * _SMOOTHED_OVER)
    near = (np.arange(past.season)[:, None] + np.arange(-reach, reach + 1)) % past.season
    totals, counts = (np.bincount(phases, w, past.season)[near].sum(1) for w in (departures, None))
    return otherwise(totals / np.where(counts, counts, np.nan), 0)
