"""The analysis as published: fit the candidates to all herds, and choose among them by BIC."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common.methods import call
from replications.common.running.tasks import Runner, Task
from replications.herd_productivity.forecasters import Forecaster, checked_forecast
from replications.herd_productivity.leak_free import HeldOutHerds, cases, forecast_rows
from replications.herd_productivity.mixed_model import Fit, select
from replications.herd_productivity.records import Records, mixed_model


class Selection(NamedTuple):
    fits: dict[str, Fit]
    lagged_by_row: Fit
    """The full model as the source's R listing has it, which takes no notice of gaps."""

    @property
    def best(self) -> Fit:
        return select(self.fits)

    @property
    def best_sas(self) -> Fit:
        return select(self.fits, "bic_sas")


def select_model(history: np.ndarray) -> Selection:
    return Selection(mixed_model(history).fit_all(), mixed_model(history, lag_by_row=True).fit())


def select_models(records: Mapping[str, Records], runner: Runner) -> dict[str, Selection]:
    tasks = {trait: Task(partial(select_model, r.history)) for trait, r in records.items()}
    return runner.run("Mixed models", tasks)


class InSample(HeldOutHerds):
    """The fair test's reports, forecast in the source's way: from one fit to all of them."""

    protocol, title = "paper", "In sample"

    def plan(
        self, trait: str, method: Forecaster, history: np.ndarray, cuts: list[int], seed: int
    ) -> Callable[[], pd.DataFrame]:
        return partial(forecast_own_reports, method, history, cuts)


def forecast_own_reports(method: Forecaster, history: np.ndarray, cuts: list[int]) -> pd.DataFrame:
    fitted = deepcopy(method)
    call(fitted, "fit", history)
    parts = []
    for column in cuts:
        herds = cases(history, column)[1]
        said = checked_forecast(fitted, history[herds, :column])
        parts.append(forecast_rows(said, history, herds, column))
    return pd.concat(parts, ignore_index=True)
