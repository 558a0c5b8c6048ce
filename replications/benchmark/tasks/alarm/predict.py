"""Alarms for new rows, from a method that the fair test has measured on the training data."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import predict as shared
from replications.benchmark.events import probability
from replications.benchmark.prediction import FLAG, Prediction, Predictor, in_this_process
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import report
from replications.benchmark.tasks.alarm.baselines import auc
from replications.benchmark.tasks.alarm.cases import REASONS, why_unscored
from replications.benchmark.tasks.alarm.fitting import Fitted, Lesson, Readings, fit
from replications.benchmark.tasks.alarm.methods import as_alarm
from replications.benchmark.tasks.alarm.problem import AlarmProblem, limits, problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.alarm.threshold import Thresholds
from replications.benchmark.tasks.alarm.windows import Alarm
from replications.benchmark.tasks.evaluation import method_named
from replications.benchmark.tasks.layout import SERIES, UNITS, Layout
from replications.benchmark.tasks.series import Series, lay_out_new
from replications.benchmark.tasks.spans import Span
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER
from replications.common.report.words import some_of
from replications.common.safeguards import health, level
from replications.common.seeds import derive_seed

_PROBED, _CLEAR_LOSS = 3000, 0.03  # cases; of AUC
_HERDS_DIFFER = 1.5
"""A smaller change of level can be the herd's own, or an outbreak, and withholds no alarm."""


class Watcher(NamedTuple):
    """All that scoring new rows takes. It holds no training row."""

    name: str
    fitted: Fitted
    thresholds: Thresholds
    layout: Layout
    own: Span | None
    limits: tuple[health.Limits, ...]
    history: int
    takes_rhythm: bool
    seen: np.ndarray
    """Each sensor's lowest and highest reading."""
    bound: dict[str, tuple[level.Tolerance, np.ndarray]]
    """The sensors whose scale matters to the method, with the training units' mean readings."""
    needed: np.ndarray
    """For each sensor, whether the method is clearly worse without it."""


def train(run: Run[AlarmSettings], name: str) -> shared.Model[Watcher]:
    task = problem(run.data, run.settings)
    method = method_named(name, task, run)
    cases, series, label = task.cases, task.cases.series, getattr(method, "label", name)
    fair = list(task.held_out({name: method}, run))
    prediction.refuse_failure(run.runner.failures, name)
    thresholds = task.thresholds(np.flatnonzero(task.tested), fair[0]["prediction"].to_numpy())
    threshold = thresholds.at(task.false_alarms)
    alarm = as_alarm(name, method, derive_seed(run.seed, "fit"))
    final = partial(_fit_on_all, alarm, task, threshold)
    fitted, bound, needed = in_this_process("The final fit", name, final)
    seen = np.array([np.fmin.reduce(series.values), np.fmax.reduce(series.values)])
    form = series.layout, series.own, series.limits, cases.history, cases.takes_rhythm
    metrics, words = task.kind.metrics(fair[0])[name], report.words(task)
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
            *(f"In training: {note}" for note in [task.words.split, *task.notes]),
        ],
        caveats=limits(task)[:1],
    )
    calibration = probability.Calibration.of(fair[0], task.barn.rate)
    watcher = Watcher(name, fitted, thresholds, *form, seen, bound, needed)
    return shared.Model(watcher, threshold, metrics, calibration, wording)


def _fit_on_all(
    alarm: Alarm, task: AlarmProblem, threshold: float
) -> tuple[Fitted, dict, np.ndarray]:
    readings, series = task.readings, task.cases.series
    lesson: Lesson = task.lesson(np.ones(len(task.cases), dtype=bool))
    fitted, truth = fit(alarm, readings, lesson), lesson.outcomes.truth[:_PROBED]
    some, rows = readings.excerpt(lesson.rows[:_PROBED])

    def scaled(sensor: int, factor: float) -> np.ndarray:
        factors = np.where(np.arange(len(some.values)) == sensor, factor, 1)[:, None]
        return fitted.scores(replace(some, values=some.values * factors), rows, False)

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


def new_cases(model: shared.Model[Watcher], new: Data) -> tuple[shared.Cases, list[str]]:
    """And sentences for the first line."""
    watcher = model.fitted
    series = lay_out_new(new, watcher.layout, watcher.history, watcher.own, watcher.limits)
    step, why = series.step, why_unscored(series, watcher.history)
    if (series.age + 1 < watcher.history).all():
        raise UserError(
            f"{new.file('series')}: an alarm looks back over {step * watcher.history}, and no "
            "record is that long. Add earlier rows, or lower task.history."
        )
    scored, score = np.flatnonzero(why == 0), np.full(len(series), np.nan)
    readings = Readings.of(series, watcher.history, watcher.takes_rhythm)
    scoring = partial(watcher.fitted.scores, readings, scored)
    score[scored] = in_this_process("New rows", watcher.name, scoring)

    failed = series.states.max(axis=1)
    reason = np.where(why == 1, health.REASONS.astype(object)[failed], REASONS[why])
    rows = pd.DataFrame(
        {"unit": series.units[series.unit], "time": series.time, "known_at": series.known_at}
    )
    for sensor, (allowed, means) in watcher.bound.items():
        withheld = _at_another_level(series, sensor, rows, allowed, means)
        reason = np.where(reason == "", withheld, reason)
    # Silence without a sensor that the method relies on would be read as all clear.
    for place in np.flatnonzero(watcher.needed):
        state = series.states[:, place]
        blind = (reason == "") & (state != health.State.SOUND) & (score < model.threshold)
        reason[blind] = f"{series.sensors[place]}: " + health.REASONS.astype(object)[state[blind]]
    lacks, which = np.unique(np.isnan(series.values), axis=0, return_inverse=True)
    rows["missing"] = np.array([", ".join(np.array(series.sensors)[own]) for own in lacks])[which]
    beyond = ((series.values < watcher.seen[0]) | (series.values > watcher.seen[1])).any(axis=1)
    cases = shared.Cases(
        rows,
        score,
        reason,
        (health.readings_in(beyond, watcher.history) > 0) & (why == 0),
        rows["unit"],
        rows["known_at"],
        "rows",
        "{:%Y-%m-%d %H:%M}" if step.hours < 24 else "{:%Y-%m-%d}",
        pd.Timedelta(hours=step.hours),
        remarks=series.notes,
    )
    return cases, _dead_sensors(series, reason == "", watcher.history, model.wording.words.units)


def _dead_sensors(series: Series, scored: np.ndarray, history: int, units: str) -> list[str]:
    """Of the units whose latest score lacks a sensor for the newer half of its history."""
    last = np.flatnonzero((np.diff(series.unit, append=-1) != 0) & scored)
    dead = np.isnan(series.windows(last, max(history // 2, 1))).all(axis=2)
    return [
        f"The latest scores of {own.sum():,} of {len(series.units):,} {units} lack {sensor}, so "
        "the measured error may not hold for them: "
        f"{some_of(series.units[series.unit[last[own]]])}."
        for sensor, own in zip(series.sensors, dead.T, strict=True)
        if own.any()
    ]


def _at_another_level(
    series: Series, sensor: str, rows: pd.DataFrame, allowed: level.Tolerance, means: np.ndarray
) -> np.ndarray:
    """For each row, why it is withheld. Only the herd's level counts: a unit's may be the sign."""
    values = pd.Series(series.values[:, series.sensors.index(sensor)])
    so_far = (
        values.fillna(0).groupby(series.record).cumsum()
        / values.notna().groupby(series.record).cumsum()
    )
    new = pd.DataFrame({"unit": series.unit, "time": rows["known_at"], "level": so_far})
    # A mean over less than a day has the daily rhythm in it.
    new = new[((series.age + 1) * series.step.hours >= 24) & so_far.notna()]
    if new.empty:
        return np.full(len(rows), "")
    training = pd.DataFrame({"unit": range(len(means)), "level": means})
    why = level.other_level(new, training, allowed, each_unit=False).reindex(
        rows.index, fill_value=""
    )
    return (f"{sensor}: " + why).where(why != "", "").to_numpy(dtype=object)


def apply(model: shared.Model[Watcher], new: Data) -> Prediction:
    cases, doubts = new_cases(model, new)
    return shared.predict(replace(model, wording=model.wording._replace(doubts=doubts)), cases)


PREDICTOR = Predictor((SERIES, UNITS), (CHALLENGER, "logistic"), train, apply)
