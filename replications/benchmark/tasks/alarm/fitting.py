"""Cuts windows out of a series, fits a method on some, and has it score others."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from replications.benchmark.tasks.alarm.gaps import Gapped
from replications.benchmark.tasks.alarm.windows import (
    Alarm,
    Outcomes,
    Windows,
    in_cache,
    mean,
    steps_in_a_day,
)
from replications.benchmark.tasks.series import Series
from replications.common.errors import UserError
from replications.common.methods import answer, call
from replications.common.safeguards.look_ahead import held_out_answer

_MOST_LEARNED, _MOST_VALUES_LEARNED = 50_000, 12 * 10**6
_VALUES_SCORED_AT_ONCE, _CHECKED_BATCHES = 10**6, 8
_HARMONICS = 4


class Cut(NamedTuple):
    """Windows as they are before anything is known of the herd."""

    rows: np.ndarray
    values: np.ndarray
    """Steps by sensors by cases."""
    means: np.ndarray


@dataclass(frozen=True)
class Readings:
    """What windows are cut from. It has neither the units' names nor the age of their records."""

    values: tuple[np.ndarray, ...]
    """Each sensor's rows."""
    facts: np.ndarray
    """Facts by units."""
    unit: np.ndarray
    phase: np.ndarray
    """Each row's step of the day, or 0 where no daily rhythm is taken out."""
    history: int
    step_hours: float
    sensor_names: tuple[str, ...]
    fact_names: tuple[str, ...]

    @classmethod
    def of(cls, series: Series, history: int, with_rhythm: bool = True) -> Self:
        day = steps_in_a_day(series.step.hours) * with_rhythm or 1
        phase = (series.step.number(series.time) % day).astype(np.int16)
        values, facts = tuple(np.ascontiguousarray(series.values.T)), series.facts.to_numpy(float).T
        names = series.sensors, tuple(series.facts)
        return cls(values, facts, series.unit, phase, history, series.step.hours, *names)

    def only(self, sensors: Sequence[str]) -> Self:
        values = tuple(self.values[self.sensor_names.index(name)] for name in sensors)
        return replace(self, values=values, sensor_names=tuple(sensors))

    def at(self, rows: np.ndarray) -> Cut:
        cut = np.empty((self.history, len(self.values), len(rows)))
        means = np.empty(cut.shape[1:])
        for batch in in_cache(len(rows), self.history):
            places = rows[batch] + np.arange(1 - self.history, 1)[:, None]
            for sensor, values in enumerate(self.values):
                cut[:, sensor, batch] = own = values.take(places, mode="clip")
                means[sensor, batch] = Gapped.in_place(own).mean
        return Cut(rows, cut, means)

    def excerpt(self, rows: np.ndarray) -> tuple[Self, np.ndarray]:
        """These rows' windows end to end, and the rows' new numbers."""
        kept = (rows[:, None] - np.arange(self.history)[::-1]).ravel()
        values = tuple(sensor[kept] for sensor in self.values)
        part = replace(self, values=values, unit=self.unit[kept], phase=self.phase[kept])
        return part, np.arange(self.history - 1, len(kept), self.history)

    @property
    def values_per_case(self) -> int:
        return self.history * max(len(self.values), 1)

    @property
    def most_learned(self) -> int:
        return min(_MOST_LEARNED, max(_MOST_VALUES_LEARNED // self.values_per_case, 2000))

    def batches(self, cases: int) -> list[slice]:
        size = max(_VALUES_SCORED_AT_ONCE // self.values_per_case, 1000)
        return [slice(start, start + size) for start in range(0, cases, size)]


class Herd(NamedTuple):
    """What is usual in the training units, by sensor."""

    level: np.ndarray
    """NaN for a sensor that can be negative, whose swings do not grow with its level."""
    rhythm: np.ndarray
    """Sensors by the steps of a day."""

    @classmethod
    def of(cls, readings: Readings, cut: Cut, quiet: np.ndarray) -> Self:
        summaries = cut.means, np.fmin.reduce(cut.values), cut.values[-1]
        means, lowest, latest = (own.compress(quiet, axis=1) for own in summaries)
        phase = readings.phase[cut.rows[quiet]]
        level, day = mean(means.T), steps_in_a_day(readings.step_hours) or 1
        is_amount = ~(lowest < 0).any(axis=1) & (level > 0)
        herd = cls(np.where(is_amount, level, np.nan), np.zeros((len(level), day)))
        if not readings.phase.any():
            return herd
        # A history shorter than a day has the rhythm in its own mean.
        centre = means if readings.history >= day else level[:, None]
        swings = (latest - centre) / herd.size(means)
        angles = (
            np.outer(np.arange(day), np.arange(1, min(_HARMONICS, day // 2) + 1)) * 2 * np.pi / day
        )
        waves = np.hstack([np.cos(angles), np.sin(angles)])
        for rhythm, swing in zip(herd.rhythm, swings, strict=True):
            read = ~np.isnan(swing)
            seen = waves[phase[read]]
            stiffness = 10 * np.eye(waves.shape[1])
            rhythm[:] = waves @ np.linalg.solve(seen.T @ seen + stiffness, seen.T @ swing[read])
        return herd

    def size(self, means: np.ndarray) -> np.ndarray:
        return np.nan_to_num(means / self.level[:, None], nan=1).clip(0.2, 5)

    def windows(self, readings: Readings, cut: Cut) -> Windows:
        size, day, rhythm = self.size(cut.means), self.rhythm.shape[1], None
        if self.rhythm.any():
            steps = np.arange(1 - min(day, readings.history), 1)[:, None] + np.arange(day)
            by_phase = self.rhythm.take(steps, axis=1, mode="wrap").swapaxes(0, 1)
            rhythm = by_phase.take(readings.phase[cut.rows], axis=2)
            rhythm *= size
        names = readings.sensor_names, readings.fact_names
        facts = readings.facts[:, readings.unit[cut.rows]]
        return Windows(cut.values, rhythm, size, facts, *names, readings.step_hours)


class Lesson(NamedTuple):
    rows: np.ndarray
    outcomes: Outcomes

    @staticmethod
    def draw(truth: np.ndarray, offered: np.ndarray, most: int) -> np.ndarray:
        """The places of the cases to learn from, in random order, which tells nothing of time.

        Of very many, a part, in which those before an event have at least a quarter.
        """
        rng = np.random.default_rng(0)
        near, far = np.flatnonzero(offered & truth), np.flatnonzero(offered & ~truth)
        count = min(len(near), max(most // 4, round(most * len(near) / offered.sum())))
        drawn = rng.choice(near, count, False), rng.choice(far, min(most - count, len(far)), False)
        return rng.permutation(np.concatenate(drawn))


class Fitted(NamedTuple):
    alarm: Alarm
    herd: Herd

    def scores(self, readings: Readings, rows: np.ndarray, checked: bool = True) -> np.ndarray:
        """In batches. Of very many, an even few are checked for looking ahead."""
        batches, found = readings.batches(len(rows)), np.empty(len(rows))
        to_check = batches[:: len(batches) // _CHECKED_BATCHES or 1] if checked else []
        for batch in batches:
            ask = held_out_answer if batch in to_check else answer
            windows = self.herd.windows(readings, readings.at(rows[batch]))
            found[batch] = ask(self.alarm, "alarm_score", windows)
        return found


def fit(alarm: Alarm, readings: Readings, lesson: Lesson) -> Fitted:
    rows, outcomes = lesson
    if len(set(outcomes.truth)) < 2:
        raise UserError("A fold has only quiet rows to learn from, or none. Add units with events.")
    cut = readings.at(rows)
    herd, fitted = Herd.of(readings, cut, ~outcomes.truth), deepcopy(alarm)
    call(fitted, "learn", herd.windows(readings, cut), outcomes)
    return Fitted(fitted, herd)


def fit_and_score(
    alarm: Alarm, readings: Readings, lesson: Lesson, rows: np.ndarray, checked: bool
) -> np.ndarray:
    return fit(alarm, readings, lesson).scores(readings, rows, checked)
