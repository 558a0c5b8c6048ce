"""The fair test of an alarm, and the variants of it that the report asks for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.events.alarm_measures import Barn
from replications.benchmark.events.scoring import Events
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import settings as defaults
from replications.benchmark.tasks.alarm import split
from replications.benchmark.tasks.alarm.cases import Cases, cases_of
from replications.benchmark.tasks.alarm.fitting import Lesson, Readings
from replications.benchmark.tasks.alarm.folds import Folds, Work
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.alarm.split import Fit, Split
from replications.benchmark.tasks.alarm.threshold import Thresholds
from replications.benchmark.tasks.alarm.windows import Outcomes
from replications.benchmark.tasks.evaluation import FAIR, Words
from replications.benchmark.tasks.nouns import Noun, noun
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.intervals import MIN_UNITS
from replications.common.report import prose
from replications.common.seeds import derive_rng

RINGS_AT = "rings_at"
_MOST_REHEARSED, _MOST_DIAGNOSED = 200_000, 10**6


@dataclass(frozen=True)
class AlarmProblem:
    cases: Cases
    settings: AlarmSettings
    noun: Noun
    split: Split
    tested: np.ndarray
    """Whether each case gets a prediction."""
    clusters: np.ndarray | None
    """Each unit's group, where intervals are over groups."""

    @property
    def false_alarms(self) -> float:
        return self.settings.false_alarms or defaults.default_false_alarms(self.cases.series.step)

    @property
    def barn(self) -> Barn:
        cases, rate = self.cases, self.settings.event_rate
        share = rate and 1 - math.exp(-rate * cases.horizon.hours / 2400)
        return Barn(cases.events, cases.series.step.hours, cases.horizon.hours, share)

    @property
    def kind(self) -> Events:
        over = self.noun
        if self.clusters is not None:
            over = noun(None, np.unique(self.clusters), self.settings.group, "group")
        return Events(over.many, self.split.starts is None, barn=self.barn)

    @property
    def words(self) -> Words:
        target = f"{self.cases.event_name} within {self.cases.horizon}"
        return Words(target, " ".join(self.prose("split")), setup=" ".join(self.prose("setup")))

    @property
    def notes(self) -> list[str]:
        thinned = len(self.cases) > (most := self.readings.most_learned)
        diagnosed = 0 if self._diagnosed is self.tested else self._diagnosed.sum()
        scored = np.count_nonzero(np.bincount(self.cases.unit))
        return [
            *self.prose(
                "notes", most_learned=most * thinned, units_scored=scored, diagnosed=diagnosed
            ),
            *self.cases.left_out,
            *self.cases.notes,
        ]

    def prose(self, block: str, **values: Any) -> list[str]:
        shared = {"problem": self, "cases": self.cases, "series": self.cases.series}
        return prose.paragraphs(__package__, block, **shared, unit=self.noun, **values)

    @property
    def inputs(self) -> Sequence[str]:
        return self.cases.series.sensors

    @property
    def baselines(self) -> dict[str, Any]:
        from replications.benchmark.tasks.alarm.baselines import Never

        return {"never": Never()}

    @property
    def probe(self) -> Any:
        from replications.benchmark.tasks.alarm.baselines import Logistic

        return Logistic()

    def scores_alone(self) -> Folds:
        """Without the rehearsals that set thresholds, and so without alarms."""
        return self._folds("Scores alone", self.readings, self.tested, checked=True)

    @cached_property
    def _diagnosed(self) -> np.ndarray:
        """Of very many cases, all before an event and a random part of the quiet ones."""
        if (share := _MOST_DIAGNOSED / self.tested.sum()) >= 1:
            return self.tested
        drawn = derive_rng(0, "diagnosed").random(len(self.cases)) < share
        return self.tested & (self.cases.truth | drawn)

    @property
    def diagnosed(self) -> np.ndarray | slice:
        return slice(None) if self._diagnosed is self.tested else self._diagnosed[self.tested]

    def with_inputs(self, inputs: Sequence[str]) -> Folds:
        folds, readings = self._of_sensors, self.readings.only(inputs)
        work = {
            fit: own._replace(lesson=self._lesson_of(fit, readings))
            for fit, own in folds.work.items()
        }
        return replace(folds, readings=readings, work=work)

    @cached_property
    def _of_sensors(self) -> Folds:
        return self._folds("Sensors", self.readings, self._diagnosed)

    def random_split(self) -> Folds:
        careless = replace(self, split=split.at_random(self.cases, self.settings.folds))
        return careless._folds("Random split", self.readings, self._diagnosed)

    def clock_alone(self) -> tuple[Folds, Any]:
        from replications.benchmark.tasks.alarm.baselines import Boosted

        series, own = self.cases.series, self.readings
        hours = (series.time - np.datetime64("1970")) / np.timedelta64(1, "h")
        clock = replace(
            own,
            values=(series.age, hours % 24, hours),
            facts=own.facts[:0],
            phase=np.zeros_like(own.phase),
            history=1,
            sensor_names=("age", "hour", "date"),
            fact_names=(),
        )
        return self._folds("The clock alone", clock, self._diagnosed), Boosted()

    @cached_property
    def readings(self) -> Readings:
        cases = self.cases
        return Readings.of(cases.series, cases.history, cases.takes_rhythm)

    def lesson(
        self, learned: np.ndarray, until: np.datetime64 | None = None, most: int | None = None
    ) -> Lesson:
        """An event from `until` on is unknown to it, however far beyond the horizon."""
        cases = self.cases
        places = Lesson.draw(cases.truth, learned, most or self.readings.most_learned)
        rows, event = cases.rows[places], cases.next_event(places)
        lead = (event - cases.series.known_at[rows]) / np.timedelta64(1, "h") / cases.horizon.hours
        lead[np.isnat(event) | (event >= until if until else False)] = np.inf
        steps = cases.horizon.hours / cases.series.step.hours
        unit = np.unique(cases.series.unit[rows], return_inverse=True)[1]
        return Lesson(rows, Outcomes(cases.truth[places], lead, unit, steps))

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        folds = self._folds("Fair test", self.readings, self.tested, checked=True)
        rehearsed, work = self._rehearsed(), dict(folds.work)
        among = dict.fromkeys(work, self.tested)
        for fit in (fit for fits in self.split.rehearsals.values() for fit in fits):
            if fit not in work:
                work[fit], among[fit] = self._work(fit, self.readings, rehearsed), rehearsed
        for rows, said in replace(folds, work=work).scored(methods, run):
            rings_at = np.empty(len(rows))
            for number, fit in self.split.tests.items():
                tried = [
                    (self._places(own, among[own]), said[own])
                    for own in self.split.rehearsals[number]
                ]
                rings_at[folds.part == number] = self._set_for(number, tried).rings_at(said[fit])
            yield rows.assign(**{"alarm": rings_at <= self.false_alarms, RINGS_AT: rings_at})

    def _folds(
        self, stage: str, readings: Readings, among: np.ndarray, checked: bool = False
    ) -> Folds:
        """A diagnostic needs no check for looking ahead: its method has had one, or is ours."""
        work = {fit: self._work(fit, readings, among, checked) for fit in self.split.tests.values()}
        return Folds(self.kind, stage, readings, work, self._frame(among), self.split.part[among])

    def _work(self, fit: Fit, readings: Readings, among: np.ndarray, checked: bool = False) -> Work:
        rows = self.cases.rows[self.split.among(fit.scores) & among]
        return Work(self._lesson_of(fit, readings), rows, checked)

    def _places(self, fit: Fit, among: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self.split.among(fit.scores) & among)

    def _lesson_of(self, fit: Fit, readings: Readings) -> Lesson:
        if (key := (fit, readings.most_learned)) not in self._lessons:
            first, starts = fit.scores[0], self.split.starts
            learned = self.split.among(fit.learns) & self.split.settled(self.cases, first)
            until = None if starts is None else starts[first]
            self._lessons[key] = self.lesson(learned, until, readings.most_learned)
        return self._lessons[key]

    @cached_property
    def _lessons(self) -> dict[tuple[Fit, int], Lesson]:
        return {}

    def _rehearsed(self) -> np.ndarray:
        """The cases that may set a threshold: of very many, every so-manyth long stretch."""
        stride = -(-len(self.cases) // (len(self.split.tests) * _MOST_REHEARSED // 4))
        return np.arange(len(self.cases)) // 997 % stride == 0

    def _set_for(self, test: int, tried: list[tuple[np.ndarray, np.ndarray]]) -> Thresholds:
        """`tried` has the cases of each of that test's rehearsals, and its scores for them."""
        places, scores = map(np.concatenate, zip(*tried, strict=True))
        usable = (self.split.part[places] != test) & self.split.settled(self.cases, test)[places]
        order = np.argsort(places[usable])
        return self.thresholds(places[usable][order], scores[usable][order])

    def thresholds(self, places: np.ndarray, scores: np.ndarray) -> Thresholds:
        cases, series = self.cases, self.cases.series
        record = series.record[cases.rows[places]]
        return Thresholds.of(scores, cases.truth[places], record, series.step.hours)

    def _frame(self, among: np.ndarray) -> pd.DataFrame:
        """What all methods share. Names are categories, since there may be millions of rows."""
        series, rows = self.cases.series, self.cases.rows[among]
        unit, first = series.unit[rows], np.zeros(len(rows), dtype=np.int8)
        columns = {
            "protocol": pd.Categorical.from_codes(first, [FAIR]),
            "task": pd.Categorical.from_codes(first, ["alarm"]),
            "method": first,
            "unit": pd.Categorical.from_codes(unit, series.units),
            "time": series.known_at[rows],
            "truth": self.cases.truth[among].astype(np.int8),
            "prediction": first,
            "record": series.record[rows],
        }
        if self.clusters is not None:
            columns["cluster"] = pd.Categorical(self.clusters).take(unit)
        return pd.DataFrame(columns, copy=False)


def problem(data: Data, settings: AlarmSettings) -> AlarmProblem:
    cases, clusters = cases_of(data, settings), None
    called = noun(settings.unit_name, cases.series.units, data.headers.get("unit"))
    _refuse_too_few(cases, called, data)
    if settings.hold_out == "time":
        parts = split.by_time(cases)
    elif settings.hold_out == "group":
        groups = cases.series.whole_groups()
        parts = split.by_unit(cases, settings.folds, groups)
        clusters = groups if len(set(groups[cases.unit[cases.truth]])) >= MIN_UNITS else None
    else:
        parts = split.by_unit(cases, settings.folds)
    return AlarmProblem(cases, settings, called, parts, parts.among(tuple(parts.tests)), clusters)


def check(data: Data, settings: AlarmSettings) -> list[str]:
    task = problem(data, settings)
    return [*task.notes, task.words.split, limits(task)[0]]


def limits(problem: AlarmProblem) -> list[str]:
    cases, series = problem.cases, problem.cases.series
    ends = series.known_at[np.diff(series.record, append=-1) != 0][cases.events["record"]]
    at_end = np.mean(series.step.after(cases.events["time"].to_numpy(), 3) >= ends)
    days_per_event = series.step.hours / 24 / len(cases.events)
    quiet_days, own_rate = (~cases.truth).sum() * days_per_event, 100 / len(cases) / days_per_event
    return problem.prose("limits", at_end=at_end, quiet_days=quiet_days, own_rate=own_rate)


def _refuse_too_few(cases: Cases, unit: Noun, data: Data) -> None:
    history = cases.series.step * cases.history
    if (found := len(np.unique(cases.unit[cases.truth]))) < MIN_UNITS:
        needed = (
            f"{data.file('events')}: the fair test needs {MIN_UNITS} {unit.many} with an event "
            f"that can be warned of, and there are {found}. Such an event comes after at least "
            f"{history} of readings (task.history), with a reading in the {cases.horizon} "
            f"before it (task.horizon). Add {unit.many} or events, or change those keys."
        )
        raise UserError("\n".join([needed, *cases.left_out]))
    if (found := len(np.unique(cases.unit[~cases.truth]))) < MIN_UNITS:
        raise UserError(
            f"{data.file('series')}: the fair test needs {MIN_UNITS} {unit.many} with quiet time, "
            f"and there are {found}. Quiet time comes after {history} of readings, and over "
            f"{cases.horizon} before an event. Add earlier rows, or shorten task.history or "
            "task.horizon."
        )
