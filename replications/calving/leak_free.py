"""The fair test: cows held out, only the past in view, and thresholds from the training cows."""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.events.alarm_measures import Barn
from replications.benchmark.events.scoring import Events, Metrics
from replications.benchmark.run import Run
from replications.benchmark.scores import Score
from replications.calving.alarms import Alarm, Never, as_alarms, best_threshold
from replications.calving.records import (
    MIN_COWS,
    TASK,
    Records,
    prediction_rows,
    scorable,
    trailing,
)
from replications.calving.settings import STAY_DAYS, CalvingSettings
from replications.common import intervals
from replications.common.errors import UserError
from replications.common.folds import group_folds
from replications.common.intervals import Estimate
from replications.common.methods import answer, call, refuse_taken
from replications.common.running.tasks import Task
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_rng


class Calvings(Events):
    def measure(self, rows: pd.DataFrame) -> Metrics:
        """Four measures also go by the names that the manual gives them for this study."""
        found = super().measure(rows)
        *false, cows = found["false_alarms_per_100_unit_days"]
        return found | {
            "false_alarms_per_cow_day": Estimate(*(rate / 100 for rate in false))._replace(n=cows),
            "calvings_warned": found["events_warned"],
            "warned_by_chance": found["events_warned_by_chance"],
            "warning_hours": found["lead_hours"],
        }


@dataclass(frozen=True)
class HeldOutCows:
    """The study's `Benchmark`."""

    records: Records
    trailing_hours: float
    folds: int
    stay_days: float = STAY_DAYS
    """Records are a cow's last days, and their quiet intervals are weighted to a stay this long."""

    @classmethod
    def of(cls, records: Records, settings: CalvingSettings) -> HeldOutCows:
        fair = settings.fair_test
        return cls(records, fair.trailing_hours, fair.folds, settings.stay_days)

    @property
    def width(self) -> int:
        return self.records.steps(self.trailing_hours)

    @cached_property
    def scored(self) -> np.ndarray:
        return scorable(self.records, self.width)

    @property
    def cows(self) -> int:
        """How many have a record long enough to fill a window before the calving state."""
        return self.records.cows_in_both_states(self.scored)

    @property
    def rate(self) -> float:
        if (rate := self.records.calving_hours / (24 * self.stay_days)) >= 1:
            raise UserError("study.stay_days must be longer than study.calving_hours.")
        return rate

    @property
    def kind(self) -> Calvings:
        records = self.records
        calvings = pd.DataFrame({"time": records.calving_times}).reset_index(names="record")
        barn = Barn(calvings, records.step_hours, records.calving_hours, self.rate)
        return Calvings("cows", cross_validated=True, barn=barn)

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        tasks = {
            name: Task(partial(hold_out, alarm, *self._split(run.seed)), method=name)
            for name, alarm in as_alarms(methods, self.width, run.seed).items()
        }
        for name, held in run.runner.run("Held-out cows", tasks, optional=True).items():
            yield self.rows(name, held)

    def rows(self, method: str, held: HeldOut) -> pd.DataFrame:
        rows = prediction_rows("leak_free", method, self.records, self.scored, *held)
        return rows.assign(record=np.nonzero(self.scored)[0])

    def shuffled(self, methods: Mapping[str, Any], shuffles: int, run: Run) -> dict[str, Estimate]:
        """Each method's mean AUC on counts that are shuffled within records."""
        split = self._split(run.seed)
        tasks = {
            (name, number): Task(
                partial(_shuffled_auc, alarm, *split, run.seed, number), method=name
            )
            for name, alarm in as_alarms(methods, self.width, run.seed).items()
            for number in range(shuffles)
        }
        aucs = run.runner.run("Shuffled counts", tasks, optional=True)
        return {
            name: intervals.mean([aucs.get((name, number), np.nan) for number in range(shuffles)])
            for name in methods
        }

    def _split(self, seed: int) -> tuple[Records, int, np.ndarray]:
        fold = group_folds(self.records.cows, self.folds, derive_rng(seed, "folds"))
        return self.records, self.width, fold


class FairResults(NamedTuple):
    test: HeldOutCows
    predictions: pd.DataFrame
    metrics: dict[str, Metrics]
    shuffled: dict[str, Estimate]
    clock_auc: Estimate
    """What the time since recording began would score, if a method were let to see it."""

    def only(self, methods: Collection[str]) -> FairResults:
        return self._replace(
            predictions=self.predictions[self.predictions["method"].isin(methods)],
            metrics={name: own for name, own in self.metrics.items() if name in methods},
            shuffled={name: own for name, own in self.shuffled.items() if name in methods},
        )

    def scores(self) -> Iterator[Score]:
        for method, metrics in self.metrics.items():
            yield from (Score("leak_free", TASK, method, *item) for item in metrics.items())
            yield Score("shuffled", TASK, method, "auc", self.shuffled[method])


def fair_test(
    test: HeldOutCows, methods: Mapping[str, Any], shuffles: int, run: Run
) -> FairResults | None:
    """None where too few records are long enough. A method that fails is left out."""
    refuse_taken(methods, ["never"])
    if test.cows < MIN_COWS:
        return None
    methods = {**methods, "never": Never()}
    predictions = pd.concat(test.held_out(methods, run), ignore_index=True)
    metrics = test.kind.metrics(predictions)
    shuffled = test.shuffled({name: methods[name] for name in metrics}, shuffles, run)
    clock = _auc(test.records, test.scored, test.records.age)
    return FairResults(test, predictions, metrics, shuffled, clock)


class HeldOut(NamedTuple):
    """For each interval of each record, from the model that never saw its cow."""

    scores: np.ndarray
    alarms: np.ndarray


def hold_out(
    method: Alarm, records: Records, width: int, fold: np.ndarray, scores_only: bool = False
) -> HeldOut:
    """`scores_only` is for repeats of a test that the method has passed."""
    scored = scorable(records, width)
    row, windows = np.nonzero(scored)[0], trailing(records, width)
    truth = records.calving[scored]
    scores, limits = np.empty(len(row)), np.full(len(row), np.inf)
    for number in np.unique(fold[row]):
        held = fold[row] == number
        fitted = deepcopy(method)
        call(fitted, "fit", records.select(fold != number))
        scores[held] = (answer if scores_only else held_out_answer)(fitted, "score", windows[held])
        if not scores_only:
            limits[held] = best_threshold(truth[~held], answer(fitted, "score", windows[~held]))
    result = HeldOut(np.full(scored.shape, np.nan), np.zeros(scored.shape, dtype=bool))
    result.scores[scored], result.alarms[scored] = scores, scores >= limits
    return result


def shuffle(records: Records, rng: np.random.Generator) -> Records:
    """Each record's counts in a random order, with its gaps left in place."""
    counted = ~np.isnan(records.counts)
    row = np.nonzero(counted)[0]
    counts = records.counts.copy()
    counts[counted] = counts[counted][np.lexsort((rng.random(len(row)), row))]
    return replace(records, counts=counts)


def _shuffled_auc(
    method: Alarm, records: Records, width: int, fold: np.ndarray, seed: int, number: int
) -> float:
    records = shuffle(records, derive_rng(seed, "shuffle", number))
    scores = hold_out(method, records, width, fold, scores_only=True).scores
    return _auc(records, scorable(records, width), scores).value


def _auc(records: Records, scored: np.ndarray, scores: np.ndarray) -> Estimate:
    cow = records.cow_numbers
    return intervals.auc(
        records.calving[scored], scores[scored], cow[np.nonzero(scored)[0]], cross_validated=True
    )
