"""One repeat of the fair test for every method, with the truth from a large fresh herd."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from replications.benchmark.run import Run
from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.benchmark.tasks.alarm.baselines import auc
from replications.benchmark.tasks.alarm.fitting import fit
from replications.benchmark.tasks.alarm.methods import as_alarm
from replications.benchmark.tasks.alarm.problem import AlarmProblem, problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.common.data import Data
from replications.common.running.tasks import Runner, TaskError
from replications.common.seeds import derive_seed
from synthetic.alarm import generate

_FRESH_UNITS = 1000
_SETTINGS = AlarmSettings.model_validate({"history": "24h", "horizon": "12h"})


def _herd(seed: int, effect: float, units: int) -> tuple[Data, AlarmProblem]:
    data = Data(generate(seed=seed, effect=effect, units=units, days=3, aligned=True))
    return data, problem(data, _SETTINGS)


def trial(
    seed: int, effect: float, units: int, methods: Mapping[str, Any]
) -> dict[tuple[str, str], Trial]:
    (data, herd), (_, fresh) = (
        _herd(own, effect, size)
        for own, size in [(seed, units), (derive_seed(seed, "fresh"), _FRESH_UNITS)]
    )
    run, found = Run(data, _SETTINGS, methods, "fast", seed, Runner()), {}
    lesson = herd.lesson(np.ones(len(herd.cases), dtype=bool))
    for name, rows in zip(methods, herd.scores_alone().held_out(methods, run), strict=False):
        if run.runner.failures:
            raise TaskError(run.runner.failures[0])
        fitted = fit(as_alarm(name, methods[name], seed), herd.readings, lesson)
        scores = fitted.scores(fresh.readings, fresh.cases.rows, checked=False)
        fair = herd.kind.measure(rows)["auc"]
        found["auc", name] = Trial(fair=fair, fair_truth=auc(fresh.cases.truth, scores))
    return found


CALIBRATION = Calibration(
    method=(
        "Every configured method takes the fair test, with units held out, on three-day records "
        "that end at their event. A row's place gives the answer away there, so a method that "
        "could tell a record's age would beat chance with nothing to predict. The truth is "
        f"measured on {_FRESH_UNITS:,} fresh animals."
    ),
    trial=trial,
    measures={"auc": Measure("AUC", "how well the last 12 h are told from the rest.", chance=0.5)},
    unit="animals",
    size=30,
    other_sizes=(10,),
    effects=(0, 1),
    every_method=True,
)
