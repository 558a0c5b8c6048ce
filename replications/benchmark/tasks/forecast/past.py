"""What a forecaster is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from replications.learners.estimator import Estimator

_LATER_SHARE = 0.3


@dataclass(frozen=True)
class Past:
    """What is known of each case at its origin. Steps run from the oldest, and a gap is NaN."""

    windows: np.ndarray
    """Cases by sensors by steps. The target is the first sensor."""
    others: np.ndarray
    """Cases by steps: the mean of the target over all other units."""
    phase: np.ndarray
    """The place of the first step ahead in the season, from 0."""
    facts: pd.DataFrame
    """The unit's fixed facts, as numbers."""
    sensors: tuple[str, ...]
    season: int
    """The steps in a day, week or year; 1 where there is no season."""
    horizon: int

    def __len__(self) -> int:
        return len(self.phase)

    def __getitem__(self, cases: np.ndarray) -> Self:
        return replace(
            self,
            windows=self.windows[cases],
            others=self.others[cases],
            phase=self.phase[cases],
            facts=self.facts.iloc[cases].reset_index(drop=True),
        )

    @property
    def target(self) -> np.ndarray:
        return self.windows[:, 0]

    @property
    def history(self) -> int:
        return self.windows.shape[2]

    @property
    def phases_ahead(self) -> np.ndarray:
        return (self.phase[:, None] + np.arange(self.horizon)) % self.season


@dataclass(frozen=True)
class Training:
    """Cases in the order of time, with what followed."""

    past: Past
    future: np.ndarray
    """Cases by steps ahead. NaN where it was not measured, or not yet known."""
    origins: np.ndarray
    """In steps of the calendar."""

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, cases: np.ndarray) -> Training:
        return Training(self.past[cases], self.future[cases], self.origins[cases])

    def thinned(self, most: int) -> Training:
        """At most so many cases, drawn without regard to their values."""
        if len(self) <= most:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))]

    def fullest(self) -> Training:
        """For a method that needs every step ahead: the cases with the fewest gaps there."""
        known = np.count_nonzero(~np.isnan(self.future), axis=1)
        return self[np.flatnonzero(known >= np.median(known))]

    @property
    def cut(self) -> int:
        """The first origin of the later cases."""
        later = np.quantile(self.origins, 1 - _LATER_SHARE, method="lower")
        return int(max(later, self.origins[0] + 1))

    def earlier_and_later(self) -> tuple[Training, Training]:
        """For errors on new data: the earlier cases know nothing past the first later origin."""
        cut = self.cut
        known = self.origins[:, None] + np.arange(self.past.horizon) < cut
        hidden = replace(self, future=np.where(known, self.future, np.nan))
        earlier = np.flatnonzero(~np.isnan(hidden.future).all(axis=1))
        return hidden[earlier], self[np.flatnonzero(self.origins >= cut)]


class Forecast(NamedTuple):
    """Each is cases by steps ahead. `low` and `high` are the ends of a 95 % interval."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Forecaster(Estimator):
    """The form that every method is brought to. A subclass sees all of `Past`."""

    has_intervals: ClassVar[bool] = False
    """Whether `predict` gives a `Forecast`, and not only its `value`."""
    by_origin: ClassVar[bool] = False
    """It learns nothing beforehand, and is asked for one origin at a time, the earliest first."""
    cost: ClassVar[float] = 1
    """Rough relative duration."""

    def fit(self, training: Training) -> Self:
        return self

    def predict(self, past: Past) -> np.ndarray | Forecast:
        raise NotImplementedError("a Forecaster needs predict(past)")

    def predict_each(self, origins: Sequence[Past]) -> list[np.ndarray | Forecast]:
        """For a method that goes `by_origin`. No answer may draw on another origin's cases."""
        return [self.predict(past) for past in origins]
