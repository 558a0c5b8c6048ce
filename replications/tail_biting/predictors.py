"""The 12 daily predictors of each data source (section 2.3.2)."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from replications.common.running.tasks import Runner, Task
from replications.tail_biting import dlm
from replications.tail_biting.herd import SOURCES, Herd

SUMMARIES = ("min", "q1", "median", "q3", "max", "mean")
NAMES = tuple(f"{series}_{summary}" for series in ("raw", "error") for summary in SUMMARIES)
MIN_PENS, MIN_DAYS = 2, 3


class Source(NamedTuple):
    model: dlm.Model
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
    days = hourly.reshape(len(hourly), -1, 24)
    return np.stack([*np.quantile(days, np.linspace(0, 1, 5), axis=2), days.mean(axis=2)], axis=2)


def daily_predictors(readings: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Pens by days by `NAMES`, from hourly readings and their standardised forecast errors."""
    return np.concatenate([daily_summaries(readings), daily_summaries(errors)], axis=2)


def model_source(
    readings: np.ndarray, pens: np.ndarray, test: np.ndarray, discounts: Sequence[float]
) -> Source:
    model = dlm.fit(readings[pens], discounts)
    errors = model.standardised_errors(readings)
    return Source(model, pens, daily_predictors(readings, errors), float(np.nanstd(errors[test])))


def model_sources(
    herd: Herd, discounts: Sequence[float], runner: Runner
) -> tuple[dict[str, Source], list[str]]:
    """The sources that can be modelled, and a note on each other one."""
    event_free = ~herd.test & ~herd.bitten.any(axis=1)
    tasks, notes = {}, []
    for name, readings in herd.readings.items():
        days = (~np.isnan(readings)).reshape(len(readings), -1, 24).all(axis=2).sum(axis=1)
        pens = np.flatnonzero(event_free & (days >= MIN_DAYS))
        if len(pens) < MIN_PENS:
            notes.append(
                f"{SOURCES[name]} is left out: its model needs {MIN_PENS} training pens that have "
                f"no tail biting and {MIN_DAYS} days of 24 hourly readings; there are {len(pens)}."
            )
        elif not days[herd.test].any():
            notes.append(f"{SOURCES[name]} is left out: the test batch has no complete day of it.")
        else:
            tasks[name] = Task(partial(model_source, readings, pens, herd.test, discounts))
    return runner.run("Dynamic linear models", tasks), notes
