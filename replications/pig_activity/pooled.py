"""The fair test for one model of many animals, which must not learn from a neighbour's future."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from replications.common.methods import CHALLENGER, call, numbers, require, seeded
from replications.common.running.tasks import Task
from replications.common.safeguards.look_ahead import row_by_row
from replications.pig_activity.challenger import Past
from replications.pig_activity.leak_free import fair_rows
from replications.pig_activity.series import STEP, Series
from replications.pig_activity.settings import PigActivitySettings

_COHORT_SPAN = np.timedelta64(1, "D")
_MOST_TEACHERS = 100


def fair_pasts(
    herd: Mapping[str, Series], settings: PigActivitySettings
) -> tuple[dict[str, Past], dict[str, Past]]:
    """Each animal's training rows and test rows, at the longest window."""
    training, tests = {}, {}
    for animal, series in herd.items():
        parts = fair_rows(series, max(settings.windows), settings)
        training[animal], tests[animal] = (Past(series.start, rows) for rows in parts)
    return training, tests


def cohort_tasks(
    method: Any, training: Mapping[str, Past], tests: Mapping[str, Past], seed: int
) -> dict[tuple[str, ...], Task[list[np.ndarray]]]:
    """By the animals that it forecasts, a task for each model.

    Animals whose tests begin within a day share a model. It learns from the training rows that
    are complete when the first of those tests begins, of the animals that are nearest in time.
    """
    require(CHALLENGER, method, "fit(animals)", "predict(animal)")
    begins = {name: past.start + past.rows.origins[0] * STEP for name, past in tests.items()}
    waiting, tasks = sorted(begins, key=begins.__getitem__), {}
    while waiting:
        cutoff = begins[waiting[0]]
        cohort = [name for name in waiting if begins[name] - cutoff < _COHORT_SPAN]
        waiting = waiting[len(cohort) :]
        known = {name: _until(past, cutoff) for name, past in training.items()}
        distances = {n: abs(begins[n] - cutoff) for n, past in known.items() if len(past.rows)}
        teachers = [known[n] for n in sorted(distances, key=distances.__getitem__)[:_MOST_TEACHERS]]
        work = partial(fit_and_forecast, method, teachers, [tests[n] for n in cohort], seed)
        tasks[tuple(cohort)] = Task(work, len(cohort))
    return tasks


def _until(past: Past, cutoff: np.datetime64) -> Past:
    start, rows = past
    return Past(start, rows[start + (rows.origins + rows.horizon) * STEP <= cutoff])


def fit_and_forecast(
    method: Any, training: Sequence[Past], tests: Sequence[Past], seed: int
) -> list[np.ndarray]:
    model, source = seeded(method, seed), f"{type(method).__name__}.predict"
    call(model, "fit", training)
    return [
        past.rows.bounded(row_by_row(partial(_ask, model, past, source), len(past.rows)))
        for past in tests
    ]


def _ask(model: Any, past: Past, source: str, some: np.ndarray) -> np.ndarray:
    """Forecasts for those rows, from a series that holds nothing from the last one's origin on."""
    order = np.argsort(some, kind="stable")
    rows = past.rows[some[order]]
    known = np.minimum(np.arange(len(rows.values)), rows.origins[-1] - 1)
    said = call(model, "predict", Past(past.start, replace(rows, values=rows.values[known])))
    return numbers(said, (len(rows), rows.horizon), source)[np.argsort(order)]
