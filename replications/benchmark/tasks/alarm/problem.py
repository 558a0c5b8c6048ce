"""The fair test of an alarm, and the variants of it that the report asks for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from replications.benchmark.events.alarm_measures import Barn
from replications.benchmark.events.scoring import Events
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import settings as defaults
from replications.benchmark.tasks.alarm import split
from replications.benchmark.tasks.alarm.cases import Cases, cases_of
from replications.benchmark.tasks.alarm.fitting import Lesson, Readings, fit_and_score, most_learned
from replications.benchmark.tasks.alarm.methods import as_alarm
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
from replications.common.running.tasks import Task
from replications.common.seeds import derive_seed

RINGS_AT = "rings_at"
_MOST_REHEARSED = 200_000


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
    stage: str = "Fair test"
    with_alarms: bool = True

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
        thinned = len(self.cases) > (most := most_learned(self.cases.history * len(self.inputs)))
        scored = np.count_nonzero(np.bincount(self.cases.unit))
        return [
            *self.prose("notes", most_learned=most * thinned, units_scored=scored),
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

    def scores_alone(self, stage: str = "Scores alone", **changes: Any) -> Self:
        """Without the rehearsals that set thresholds, and so without alarms."""
        return replace(self, stage=stage, with_alarms=False, **changes)

    def with_inputs(self, inputs: Sequence[str]) -> Self:
        return self.scores_alone("Sensors", cases=self.cases.only(list(inputs)))

    def random_split(self) -> Self:
        careless = split.at_random(self.cases, self.settings.folds)
        return self.scores_alone("Random split", split=careless)

    def clock_alone(self) -> tuple[Self, Any]:
        from replications.benchmark.tasks.alarm.baselines import Boosted

        series = self.cases.series
        hours = (series.time - np.datetime64("1970")) / np.timedelta64(1, "h")
        layout = series.layout._replace(sensors=("age", "hour", "date"))
        values, facts = np.column_stack([series.age, hours % 24, hours]), series.facts.iloc[:, :0]
        clock = replace(series, layout=layout, values=values, facts=facts)
        cases = replace(self.cases, series=clock, history=1)
        return self.scores_alone("The clock alone", cases=cases), Boosted()

    @property
    def readings(self) -> Readings:
        cases = self.cases
        return Readings.of(cases.series, cases.history, cases.takes_rhythm)

    def lesson(self, learned: np.ndarray, until: np.datetime64 | None = None) -> Lesson:
        """An event from `until` on is unknown to it, however far beyond the horizon."""
        cases = self.cases
        places = Lesson.draw(cases.truth, learned, cases.history * len(cases.series.sensors))
        rows, event = cases.rows[places], cases.next_event[places]
        lead = (event - cases.series.known_at[rows]) / np.timedelta64(1, "h") / cases.horizon.hours
        lead[np.isnat(event) | (event >= until if until else False)] = np.inf
        steps = cases.horizon.hours / cases.series.step.hours
        unit = np.unique(cases.series.unit[rows], return_inverse=True)[1]
        return Lesson(rows, Outcomes(cases.truth[places], lead, unit, steps))

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        seed, readings, tests = derive_seed(run.seed, "fit"), self.readings, self.split.tests
        alarms = {name: as_alarm(name, method, seed) for name, method in methods.items()}
        scored = {fit: self._places(fit, self.tested) for fit in tests.values()}
        if self.with_alarms:
            rehearsed = self._rehearsed()
            others = (fit for fits in self.split.rehearsals.values() for fit in fits)
            scored |= {fit: self._places(fit, rehearsed) for fit in others if fit not in scored}
        work = {fit: (self._lesson_of(fit), self.cases.rows[scored[fit]]) for fit in scored}
        tasks = {
            (name, str(fit)): Task(
                partial(fit_and_score, alarm, readings, *work[fit], fit in tests.values()),
                getattr(alarm, "cost", 1),
                name,
            )
            for name, alarm in alarms.items()
            for fit in work
        }
        done, frame = run.runner.run(self.stage, tasks, optional=True), self._frame()
        for number, name in enumerate(methods):
            if all((name, str(fit)) in done for fit in work):
                said = {fit: (scored[fit], done.pop((name, str(fit)))) for fit in work}
                method = pd.Categorical.from_codes(np.full(len(frame), number), list(methods))
                yield frame.assign(method=method, **self._columns(said))

    def _places(self, fit: Fit, among: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self.split.among(fit.scores) & among)

    def _lesson_of(self, fit: Fit) -> Lesson:
        first, starts = fit.scores[0], self.split.starts
        learned = self.split.among(fit.learns) & self.split.settled(self.cases, first)
        return self.lesson(learned, None if starts is None else starts[first])

    def _rehearsed(self) -> np.ndarray:
        """The cases that may set a threshold: of very many, every so-manyth long stretch."""
        stride = -(-len(self.cases) // (len(self.split.tests) * _MOST_REHEARSED // 4))
        return np.arange(len(self.cases)) // 997 % stride == 0

    def _columns(self, said: Mapping[Fit, tuple[np.ndarray, np.ndarray]]) -> dict[str, np.ndarray]:
        """`said` has each fit's cases, and its scores for them."""
        cases, part = self.cases, self.split.part
        prediction, rings_at = np.empty((2, len(cases)))
        for number, fit in self.split.tests.items():
            tested, scores = said[fit]
            prediction[tested] = scores
            if self.with_alarms:
                rehearsals = (said[rehearsal] for rehearsal in self.split.rehearsals[number])
                places, tried = map(np.concatenate, zip(*rehearsals, strict=True))
                usable = (part[places] != number) & self.split.settled(cases, number)[places]
                order = np.argsort(places[usable])
                thresholds = self.thresholds(places[usable][order], tried[usable][order])
                rings_at[tested] = thresholds.rings_at(scores)
        columns = {"prediction": prediction[self.tested]}
        if self.with_alarms:
            rings_at = rings_at[self.tested]
            columns |= {"alarm": rings_at <= self.false_alarms, RINGS_AT: rings_at}
        return columns

    def thresholds(self, places: np.ndarray, scores: np.ndarray) -> Thresholds:
        cases, series = self.cases, self.cases.series
        record = series.record[cases.rows[places]]
        return Thresholds.of(scores, cases.truth[places], record, series.step.hours)

    def _frame(self) -> pd.DataFrame:
        """What all methods share. Names are categories, since there may be millions of rows."""
        series, rows = self.cases.series, self.cases.rows[self.tested]
        unit, first = series.unit[rows], np.zeros(len(rows), dtype=np.int8)
        columns = {
            "protocol": pd.Categorical.from_codes(first, [FAIR]),
            "task": pd.Categorical.from_codes(first, ["alarm"]),
            "method": first,
            "unit": pd.Categorical.from_codes(unit, series.units),
            "time": series.known_at[rows],
            "truth": self.cases.truth[self.tested].astype(np.int8),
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
