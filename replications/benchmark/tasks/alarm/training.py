"""Fits an alarm for `predict`, and measures it with the fair test."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import predict as shared
from replications.benchmark.events import probability
from replications.benchmark.prediction import FLAG, in_this_process
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import report
from replications.benchmark.tasks.alarm.baselines import auc
from replications.benchmark.tasks.alarm.fitting import Fitted, Lesson, fit
from replications.benchmark.tasks.alarm.methods import as_alarm
from replications.benchmark.tasks.alarm.predict import Watcher
from replications.benchmark.tasks.alarm.problem import RINGS_AT, AlarmProblem, limits, problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings, default_false_alarms
from replications.benchmark.tasks.alarm.threshold import Thresholds
from replications.benchmark.tasks.alarm.windows import Alarm
from replications.benchmark.tasks.evaluation import method_named
from replications.common.safeguards import level
from replications.common.seeds import derive_seed

_EVENTS_NAMED = re.compile(r" \(.* on \d{4}-\d\d-\d\d.*?\)(?=\. )")
"""In a note. They are training rows, which a model must not hold."""
_PROBED, _CLEAR_LOSS = 3000, 0.03  # cases; of AUC
_HERDS_DIFFER = 1.5
"""A smaller change of level can be the herd's own, or an outbreak, and withholds no alarm."""


def train(run: Run[AlarmSettings], name: str) -> shared.Model[Watcher]:
    task = problem(run.data, run.settings)
    method = method_named(name, task, run)
    cases, series, label = task.cases, task.cases.series, getattr(method, "label", name)
    fair = list(task.held_out({name: method}, run))
    prediction.refuse_failure(run.runner.failures, name)
    thresholds = task.thresholds(np.flatnonzero(task.tested), fair[0]["prediction"].to_numpy())
    # At the usual rate, so that a model whose rate is changed is the one that a new fit would give.
    usual = thresholds.at(default_false_alarms(series.step))
    alarm = as_alarm(name, method, derive_seed(run.seed, "fit"))
    final = partial(_fit_on_all, alarm, task, usual)
    fitted, bound, needed = in_this_process("The final fit", name, final)
    seen = np.array([np.fmin.reduce(series.values), np.fmax.reduce(series.values)])
    form = series.layout, series.own, series.limits, cases.history, cases.takes_rhythm
    watcher = Watcher(name, fitted, *form, seen, bound, needed)
    calibration = probability.Calibration.of(fair[0], task.barn.rate)
    notes = [_EVENTS_NAMED.sub("", note) for note in [task.words.split, *task.notes]]
    at_rate = partial(_at_rate, task, fair[0], thresholds, label, notes)
    threshold, metrics, wording = at_rate(task.false_alarms)
    return shared.Model(watcher, threshold, metrics, calibration, wording, at_rate)


def _at_rate(
    task: AlarmProblem,
    fair: pd.DataFrame,
    thresholds: Thresholds,
    label: str,
    notes: list[str],
    rate: float,
) -> shared.Operating:
    task = replace(task, settings=task.settings.model_copy(update={"false_alarms": rate}))
    threshold, words = thresholds.at(rate), report.words(task)
    metrics = task.kind.measure(fair.assign(alarm=fair[RINGS_AT] <= rate))
    wording = shared.Wording(
        label,
        words,
        task.words.target,
        "on held-out training data",
        f"The probabilities hold {words.assumed}; task.event_rate sets the events per 100 "
        f"{words.unit}-days.",
        [report.alarms_table("measured_error", {label: metrics}, task)],
        [
            *task.prose("columns", never=np.isinf(threshold), flag=FLAG),
            *(f"In training: {note}" for note in notes),
        ],
        caveats=limits(task)[:1],
    )
    return shared.Operating(threshold, metrics, wording)


def _fit_on_all(
    alarm: Alarm, task: AlarmProblem, threshold: float
) -> tuple[Fitted, dict, np.ndarray]:
    readings, series = task.readings, task.cases.series
    lesson: Lesson = task.lesson(np.ones(len(task.cases), dtype=bool))
    fitted, truth = fit(alarm, readings, lesson), lesson.outcomes.truth[:_PROBED]
    some, rows = readings.excerpt(lesson.rows[:_PROBED])

    def scaled(sensor: int, factor: float) -> np.ndarray:
        values = list(some.values)
        values[sensor] = factor * values[sensor]
        return fitted.scores(replace(some, values=tuple(values)), rows, False)

    def rings(sensor: int, factor: float) -> np.ndarray:
        return scaled(sensor, factor) >= threshold

    bound = {}
    for sensor in np.flatnonzero(fitted.herd.level > 0).tolist():
        if (allowed := level.tolerance(partial(rings, sensor), truth)) != (0, np.inf):
            means = pd.Series(series.values[:, sensor]).groupby(series.unit).mean().dropna()
            lowest, highest = min(allowed[0], 1 / _HERDS_DIFFER), max(allowed[1], _HERDS_DIFFER)
            bound[series.sensors[sensor]] = level.Tolerance(lowest, highest), np.sort(means)
    whole = auc(truth, fitted.scores(some, rows, False))
    losses = [whole - auc(truth, scaled(sensor, np.nan)) for sensor in range(len(some.values))]
    return fitted, bound, np.array(losses) > _CLEAR_LOSS
