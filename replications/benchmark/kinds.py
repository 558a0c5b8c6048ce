"""The seam between a study or task, which splits the data, and all that follows the split.

Predictions are rows in the form of `scores.PREDICTION_COLUMNS`, one for each held-out case.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import pandas as pd

from replications.benchmark.contests import Metric
from replications.benchmark.run import Run
from replications.common.over_seeds import OverSeeds


class Kind(Protocol):
    """Scores held-out predictions, and sees nothing else. There are two: events and numbers."""

    @property
    def units(self) -> str:
        """What the intervals are over, in the plural, such as "cows"."""

    @property
    def baseline(self) -> str | None:
        """The naive method that skill is measured against."""

    @property
    def metric(self) -> Metric:
        """The measure by which methods are ranked."""

    def scores(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Rows of `scores.csv`, for each protocol, task and method."""

    def paired(self, predictions: pd.DataFrame, metric: str | None = None) -> OverSeeds:
        """Every method of one protocol and task, on the cases that all of them have."""


class Benchmark(Protocol):
    """One data set with its split."""

    @property
    def kind(self) -> Kind: ...

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterable[pd.DataFrame]:
        """Predictions in batches. A method that fails has none, and the runner lists it."""
