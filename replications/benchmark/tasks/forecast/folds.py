"""The fits of one split, with no more of the data than a worker needs for them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.run import Run
from replications.benchmark.tasks.forecast.cases import Cases
from replications.common.running.tasks import Task
from replications.common.seeds import derive_seed


@dataclass(frozen=True)
class Folds:
    kind: Numbers
    stage: str
    fits: Sequence[tuple[Cases, Cases]]
    """What each learns from, and what it is asked."""
    frame: pd.DataFrame
    """What all methods' predictions share: a row for each value that was `measured`."""
    measured: np.ndarray
    """The cases that are asked, by steps ahead."""
    intervals: bool

    def with_sensors(self, stage: str, sensors: Sequence[str]) -> Self:
        fits = [(learned.only(sensors), asked.only(sensors)) for learned, asked in self.fits]
        return replace(self, stage=stage, fits=fits, intervals=False)

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        from replications.benchmark.tasks.forecast.adapters import as_forecaster
        from replications.benchmark.tasks.forecast.model import fit_and_forecast

        forecasters = {name: as_forecaster(name, method) for name, method in methods.items()}
        tasks = {}
        for number, cases in enumerate(self.fits, 1):
            seed = derive_seed(run.seed, "forecast", number)
            for name, method in forecasters.items():
                work = partial(fit_and_forecast, method, *cases, seed, self.intervals)
                tasks[name, f"fit {number}"] = Task(work, method.cost, name)
        done = run.runner.run(self.stage, tasks, optional=True)
        for name in forecasters:
            parts = [said for (whose, _), said in done.items() if whose == name]
            if len(parts) == len(self.fits):
                value, low, high = np.concatenate(parts, axis=1)[:, self.measured]
                yield self.frame.assign(method=name, prediction=value, low=low, high=high)
