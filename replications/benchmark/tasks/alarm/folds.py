"""The fits of one split, with no more of the data than a worker needs for them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.events.scoring import Events
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm.fitting import Lesson, Readings, fit_and_score
from replications.benchmark.tasks.alarm.methods import as_alarm
from replications.benchmark.tasks.alarm.split import Fit
from replications.common.running.tasks import Task
from replications.common.seeds import derive_seed


class Work(NamedTuple):
    lesson: Lesson
    rows: np.ndarray
    """Of the readings: those to score."""
    checked: bool
    """For looking ahead."""


@dataclass(frozen=True)
class Folds:
    """By itself it gives scores alone, without alarms."""

    kind: Events
    stage: str
    readings: Readings
    work: Mapping[Fit, Work]
    frame: pd.DataFrame
    """What all methods' predictions share."""
    part: np.ndarray
    """Which part of the split each of its rows is in."""

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        return (rows for rows, _ in self.scored(methods, run))

    def scored(
        self, methods: Mapping[str, Any], run: Run
    ) -> Iterator[tuple[pd.DataFrame, dict[Fit, np.ndarray]]]:
        """For each method that does not fail: its predictions, and what each fit said."""
        seed = derive_seed(run.seed, "fit")
        alarms = {name: as_alarm(name, method, seed) for name, method in methods.items()}
        tasks = {
            (name, str(fit)): Task(
                partial(fit_and_score, alarm, self.readings, *work), getattr(alarm, "cost", 1), name
            )
            for name, alarm in alarms.items()
            if not hasattr(alarm, "constant_score")
            for fit, work in self.work.items()
        }
        done = run.runner.run(self.stage, tasks, optional=True)
        for number, (name, alarm) in enumerate(alarms.items()):
            if (constant := getattr(alarm, "constant_score", None)) is not None:
                said = {fit: np.full(len(work.rows), constant) for fit, work in self.work.items()}
            elif all((name, str(fit)) in done for fit in self.work):
                said = {fit: done.pop((name, str(fit))) for fit in self.work}
            else:
                continue
            prediction = np.empty(len(self.frame))
            for fit, scores in said.items():
                # A fit that only rehearses scores two parts, or one that is not tested.
                if len(fit.scores) == 1 and (tested := self.part == fit.scores[0]).any():
                    prediction[tested] = scores
            method = pd.Categorical.from_codes([number], list(methods)).repeat(len(prediction))
            yield self.frame.assign(method=method, prediction=prediction), said
