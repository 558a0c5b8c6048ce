"""What is measured of a predicted number. Every measure follows from sums within units."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from replications.benchmark.contests import Metric
from replications.common.intervals import Z95 as Z95


class Errors:
    """Each case's terms, from a frame or mapping with `truth` and `prediction`.

    The 95 % interval is `low` to `high`, or else follows from `sd`. A term is NaN where the
    method gives neither.

    >>> Errors({"truth": [2.0, 4.0], "prediction": [3.0, 4.0]}).term("relative").tolist()
    [0.5, 0.0]
    """

    def __init__(self, columns: Any) -> None:
        self._columns = columns
        self.truth, self.prediction = self._column("truth"), self._column("prediction")

    def term(self, name: str) -> np.ndarray:
        """One of those below, or else a column that the study has added."""
        return getattr(self, name) if hasattr(Errors, name) else self._column(name)

    @cached_property
    def absolute(self) -> np.ndarray:
        return np.abs(self.prediction - self.truth)

    @property
    def squared(self) -> np.ndarray:
        return self.absolute**2

    @property
    def relative(self) -> np.ndarray:
        return self.absolute / np.abs(self.truth)

    @property
    def inside(self) -> np.ndarray:
        return np.where(np.isnan(self._excess), np.nan, self._excess <= 0)

    @property
    def half_width(self) -> np.ndarray:
        low, high = self._interval
        return (high - low) / 2

    @property
    def interval_score(self) -> np.ndarray:
        """The width, plus a penalty for a miss (Gneiting and Raftery 2007)."""
        return 2 * self.half_width + 2 / 0.05 * np.maximum(self._excess, 0)

    @property
    def log_density(self) -> np.ndarray:
        sd = self._column("sd")
        return -((self.absolute / sd) ** 2 + np.log(2 * np.pi)) / 2 - np.log(sd)

    @cached_property
    def _interval(self) -> tuple[np.ndarray, np.ndarray]:
        low, high, margin = self._column("low"), self._column("high"), Z95 * self._column("sd")
        absent = np.isnan(low + high)
        return (
            np.where(absent, self.prediction - margin, low),
            np.where(absent, self.prediction + margin, high),
        )

    @cached_property
    def _excess(self) -> np.ndarray:
        low, high = self._interval
        return np.maximum(low - self.truth, self.truth - high)

    def _column(self, name: str) -> np.ndarray:
        if name not in self._columns:
            return np.full(np.shape(self._columns["truth"]), np.nan)
        return np.asarray(self._columns[name], dtype=float)


@dataclass(frozen=True)
class Measure:
    name: str
    """As in `scores.csv`."""
    label: str
    term: str
    """Which of `Errors` it averages."""
    form: Literal["mean", "root", "share", "log"] = "mean"
    scale: float = 1
    against: Literal["ratio", "skill"] | None = None
    """A ratio divides by the baseline's score, and a skill is one minus that."""
    baseline: str | None = None
    """Unless it is the kind's own."""

    @property
    def metric(self) -> Metric:
        if self.against == "skill":
            return Metric(self.name, self.label, higher_is_better=True, perfect=1)
        if self.form in ("share", "log"):
            return Metric(self.name, self.label, higher_is_better=True, perfect=None)
        return Metric(self.name, self.label)

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest possible value."""
        if self.against == "skill":
            return -np.inf, 1
        return -np.inf if self.form == "log" else 0, 1 if self.form == "share" else np.inf

    def skill(self, name: str = "skill", baseline: str | None = None) -> Measure:
        """The share of a baseline's error that a method removes."""
        label = f"Skill in {self.label}"
        return replace(self, name=name, label=label, against="skill", baseline=baseline)

    def ratio(self, name: str) -> Measure:
        return replace(self, name=name, label=f"{self.label} over the baseline's", against="ratio")


MAE = Measure("mae", "MAE", "absolute")
MSE = Measure("mse", "MSE", "squared")
RMSE = Measure("rmse", "RMSE", "squared", "root")
MAPE = Measure("mape", "MAPE", "relative")
COVERAGE = Measure("coverage", "Coverage", "inside", "share")
INTERVAL_SCORE = Measure("interval_score", "Interval score", "interval_score")
LOG_SCORE = Measure("log_score", "Log score", "log_density", "log")
"""The mean log density of a normal forecast, in which each unit counts once."""
