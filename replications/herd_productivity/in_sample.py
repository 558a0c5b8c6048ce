"""Forecasts in the source's way: one fit to all reports of all herds, with nothing held out."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd

from replications.common.methods import call
from replications.common.running.tasks import Runner
from replications.herd_productivity.forecasters import Forecaster, checked_forecast
from replications.herd_productivity.leak_free import FairTest, cases, forecast_all, forecast_rows
from replications.herd_productivity.records import Records


def in_sample(
    records: Mapping[str, Records],
    methods: Mapping[str, Forecaster],
    last_quarters: int,
    seed: int,
    runner: Runner,
) -> FairTest:
    """On the reports that the fair test scores."""

    def plan(trait: str, method: Forecaster, history: np.ndarray, cuts: list[int]) -> Callable:
        return partial(forecast_own_reports, method, history, cuts)

    return forecast_all("In sample", plan, records, methods, last_quarters, seed, runner)


def forecast_own_reports(method: Forecaster, history: np.ndarray, cuts: list[int]) -> pd.DataFrame:
    fitted = deepcopy(method)
    call(fitted, "fit", history)
    parts = []
    for column in cuts:
        herds = cases(history, column)[1]
        said = checked_forecast(fitted, history[herds, :column])
        parts.append(forecast_rows(said, history, herds, column))
    return pd.concat(parts, ignore_index=True)
