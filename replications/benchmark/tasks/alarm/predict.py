"""Alarms for new rows, from a method that the fair test has measured on the training data."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.events import predict as shared
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.prediction import About, Prediction, Predictor, answers
from replications.benchmark.run import Run
from replications.benchmark.tasks import new_rows
from replications.benchmark.tasks.alarm.cases import REASONS, why_unscored
from replications.benchmark.tasks.alarm.fitting import Fitted, Readings
from replications.benchmark.tasks.layout import SERIES, UNITS, Layout
from replications.benchmark.tasks.series import Series, lay_out_new
from replications.benchmark.tasks.spans import Span
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER
from replications.common.report.words import some_of
from replications.common.safeguards import health, level

_DAY = Span(86_400)


class Watcher(NamedTuple):
    """All that scoring new rows takes. It holds no training row."""

    name: str
    fitted: Fitted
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

    @property
    def level_steps(self) -> int:
        """Enough that an outbreak's first day is not taken for another level."""
        return max(self.history, (_DAY * 3).steps(self.layout.step))


def apply(model: shared.Model[Watcher], new: Data) -> Prediction:
    watcher = model.fitted
    series = lay_out_new(new, watcher.layout, watcher.history, watcher.own, watcher.limits)
    step, history = series.step, watcher.history
    if new.changed is None and (series.age + 1 < history).all():
        raise UserError(
            f"{new.file('series')}: an alarm looks back over {step * history}, and no "
            "record is that long. Add earlier rows, or lower task.history."
        )
    is_over = ~(series.known_at > series.until[series.unit])
    last = new_rows.last_rows(series, is_over)
    wanted, withheld = _levels(watcher, series, new_rows.affected(series, new), last)
    wanted &= is_over
    wanted[last] = True
    at = np.flatnonzero(wanted)

    why, values, states = why_unscored(series, history)[at], series.values[at], series.states[at]
    score, readings = np.full(len(at), np.nan), Readings.of(series, history, watcher.takes_rhythm)
    # The fair test has checked the method, and checking it every hour would double the work.
    scoring = partial(watcher.fitted.scores, readings, at[why == 0], new.changed is None)
    score[why == 0] = answers(watcher.name, scoring)
    reason = np.where(why == 1, health.REASONS.astype(object)[states.max(axis=1)], REASONS[why])
    for sensor, ratios in withheld.items():
        off = (reason == "") & ~np.isnan(ratios[at])
        reason[off] = [f"{sensor}: {level.WITHHELD.format(ratio)}" for ratio in ratios[at][off]]
    # Silence without a sensor that the method relies on would be read as all clear.
    for place in np.flatnonzero(watcher.needed):
        state = states[:, place]
        blind = (reason == "") & (state != health.State.SOUND) & (score < model.threshold)
        reason[blind] = f"{series.sensors[place]}: " + health.REASONS.astype(object)[state[blind]]
    lacks, which = np.unique(np.isnan(values), axis=0, return_inverse=True)
    missing = np.array([", ".join(np.array(series.sensors)[own]) for own in lacks])[which]
    times = {"time": series.time[at], "known_at": series.known_at[at]}
    rows = pd.DataFrame({"unit": series.units[series.unit[at]], **times, "missing": missing})
    beyond = ((series.values < watcher.seen[0]) | (series.values > watcher.seen[1])).any(axis=1)
    cases = shared.Cases(
        rows,
        score,
        reason,
        (health.readings_in(beyond, history)[at] > 0) & (why == 0),
        rows["unit"],
        rows["known_at"],
        "rows",
        "{:%Y-%m-%d %H:%M}" if step.hours < 24 else "{:%Y-%m-%d}",
        pd.Timedelta(hours=step.hours),
        remarks=series.notes,
    )
    scored = last[reason[at.searchsorted(last)] == ""]
    doubts = _dead_sensors(series, scored, history, model.wording.words.units)
    model = replace(model, wording=model.wording._replace(doubts=doubts))
    return shared.predict(model, cases, plots=new.changed is None)


def _levels(
    watcher: Watcher, series: Series, changed: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows that may have changed, and by sensor the herd's level at those that it withholds.

    Only the herd's level counts: a unit's may be the sign.
    """
    wanted, withheld, number = changed.copy(), {}, series.step.number(series.time)
    since = number[changed].min(initial=number.max()) - 1
    earlier = number[last][number[last] <= since]
    asked = (number >= since) | np.isin(number, [earlier, earlier - 1])
    # A mean over much less than a day has the daily rhythm in it.
    rows = np.flatnonzero(asked & (series.age + 2 >= _DAY.steps(series.step)))
    first = rows - np.minimum(series.age[rows], watcher.level_steps - 1)
    for sensor, (allowed, training) in watcher.bound.items():
        means = _means(series.values[:, series.sensors.index(sensor)], first, rows + 1)
        herd = level.of_the_herd(means, number[rows], changed[rows], training, allowed)
        withheld[sensor] = np.full(len(series), np.nan)
        withheld[sensor][rows] = herd.off
        wanted[rows] |= herd.swayed
    return wanted, withheld


def _means(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    read = ~np.isnan(values)
    sums, counts = (np.append(0, x).cumsum() for x in (np.where(read, values, 0), read))
    count = counts[ends] - counts[starts]
    return (sums[ends] - sums[starts]) / np.where(count, count, np.nan)


def _dead_sensors(series: Series, last: np.ndarray, history: int, units: str) -> list[str]:
    """Of the units whose latest score lacks a sensor for the newer half of its history."""
    dead = np.isnan(series.windows(last, max(history // 2, 1))).all(axis=2)
    return [
        f"The latest scores of {own.sum():,} of {len(series.units):,} {units} lack {sensor}, so "
        "the measured error may not hold for them: "
        f"{some_of(series.units[series.unit[last[own]]])}."
        for sensor, own in zip(series.sensors, dead.T, strict=True)
        if own.any()
    ]


def _train(run: Run, name: str) -> shared.Model[Watcher]:
    from replications.benchmark.tasks.alarm.training import train  # too slow for an hourly command

    return train(run, name)


def _memory(model: shared.Model[Watcher]) -> Memory:
    own = model.fitted
    return new_rows.memory(own.layout, own.own, own.limits, own.level_steps, ("unit", "time"))


def _about(model: shared.Model[Watcher]) -> About:
    watcher = model.fitted
    return shared.about(model, *watcher.layout.needs(watcher.history))


PREDICTOR = Predictor(
    (SERIES, UNITS), (CHALLENGER, "logistic"), _train, apply, memory=_memory, about=_about
)
