"""All that an alarm method sees of a case: its last readings, and its unit's fixed facts.

Every window is equally long and lies wholly inside its record, so none can tell the record's age.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from replications.benchmark.tasks.alarm.gaps import Gapped

VALUES_AT_ONCE = 300_000
"""Arrays of so many numbers stay in the processor's cache."""


@dataclass(frozen=True)
class Windows:
    readings: np.ndarray
    """Steps by sensors by cases, oldest first, with NaN for a gap."""
    rhythm: np.ndarray | None
    """What the time of day adds in the training units, if that is known.

    It may be of the last day's steps alone, since the days before repeat it.
    """
    size: np.ndarray
    """Sensors by cases: the window's mean over the training units', or 1 if it can be negative."""
    facts: np.ndarray
    """Facts by cases."""
    sensor_names: tuple[str, ...]
    fact_names: tuple[str, ...]
    step_hours: float

    def __len__(self) -> int:
        return self.readings.shape[-1]

    def __getitem__(self, cases: np.ndarray) -> Self:
        return self._changed(lambda x: x.take(cases, axis=-1), "size", "facts")

    def _changed(self, change: Callable[[np.ndarray], np.ndarray], *others: str) -> Self:
        arrays = {name: getattr(self, name) for name in ("readings", "rhythm", *others)}
        changed: dict[str, Any] = {n: change(x) for n, x in arrays.items() if x is not None}
        return replace(self, **changed)

    @cached_property
    def steady(self) -> np.ndarray:
        """The readings without the herd's daily rhythm."""
        return self._without_rhythm(self.readings)

    def _without_rhythm(self, values: np.ndarray) -> np.ndarray:
        if self.rhythm is None:
            return values
        steady = np.empty(values.shape)
        for end in range(len(values), 0, -len(self.rhythm)):
            day = slice(max(end - len(self.rhythm), 0), end)
            np.subtract(values[day], self.rhythm[day.start - end :], out=steady[day])
        return steady

    @cached_property
    def gapped(self) -> Gapped:
        return Gapped.of(self.readings)

    @cached_property
    def gapped_steady(self) -> Gapped:
        if self.rhythm is None:
            return self.gapped
        return self.gapped.holding(self._without_rhythm(self.gapped.zeroed))

    def in_parts(self, summary: Callable[[Self], np.ndarray]) -> np.ndarray:
        """A summary that ends in an axis of cases, made for as many at a time as are quickest."""
        if len(batches := in_cache(len(self), math.prod(self.readings.shape[:2]))) < 2:
            return summary(self)
        parts = (self._changed(itemgetter((..., batch)), "size", "facts") for batch in batches)
        return np.concatenate([summary(part) for part in parts], axis=-1)

    def with_and_without_rhythm(self) -> list[Self]:
        """To choose from: taking the rhythm out can also take out a part of the sign."""
        return [self] if self.rhythm is None else [self, replace(self, rhythm=None)]

    @property
    def day(self) -> int:
        """The steps in a day, or 0 where a day is not two or more whole steps."""
        return steps_in_a_day(self.step_hours)

    def at_most_hourly(self) -> Self:
        """Shorter steps become means over about an hour, counted back from the last."""
        size = min(math.floor(1 / self.step_hours + 1e-9), len(self.readings) // 12)
        if size < 2:
            return self

        def joined(x: np.ndarray) -> np.ndarray:
            if len(x) < len(self.readings):
                x = x.take(np.arange(-len(self.readings), 0), axis=0, mode="wrap")
            return mean(x[len(x) % size :].reshape(-1, size, *x.shape[1:]).swapaxes(0, 1))

        return replace(self._changed(joined), step_hours=self.step_hours * size)


class Outcomes(NamedTuple):
    """What followed each training case."""

    truth: np.ndarray
    lead: np.ndarray
    """The time to the next event, in horizons: under 1 where `truth`, and infinite if none."""
    unit: np.ndarray
    """Numbers that say which cases belong together, for a method's own validation."""
    horizon_steps: float


class Alarm(Protocol):
    def learn(self, windows: Windows, outcomes: Outcomes) -> Self: ...

    def alarm_score(self, windows: Windows) -> np.ndarray:
        """A number for each case, from that case alone, which rises as an event nears."""


def in_cache(cases: int, values_per_case: int) -> list[slice]:
    """Batches that are small enough to stay there, as long as each has a fair number of cases."""
    size = max(VALUES_AT_ONCE // max(values_per_case, 1), 100)
    return [slice(start, start + size) for start in range(0, cases, size)]


def steps_in_a_day(step_hours: float) -> int:
    """
    >>> [steps_in_a_day(hours) for hours in (1 / 6, 2, 5, 24)]
    [144, 12, 0, 0]
    """
    steps = round(24 / step_hours)
    return steps if steps > 1 and math.isclose(steps * step_hours, 24) else 0


def mean(values: np.ndarray) -> np.ndarray:
    """Over the steps that have a reading, and NaN if none has."""
    read = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=0, where=read) / read.sum(axis=0, dtype=np.int32)


def spread(values: np.ndarray) -> np.ndarray:
    """The standard deviation over the steps that have a reading, and NaN under two."""
    count = (~np.isnan(values)).sum(axis=0)
    return np.sqrt(
        mean((values - mean(values)) ** 2) * count / np.where(count > 1, count - 1, np.nan)
    )


def filled(values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A gap takes the reading before it, or else the one after, or else its sensor's `usual`.

    >>> filled(np.array([np.nan, 2, np.nan, 5])[:, None, None], np.zeros(1)).ravel().tolist()
    [2.0, 2.0, 2.0, 5.0]
    """
    whole = values.copy()
    for steps in (whole, whole[::-1]):
        for before, step in pairwise(steps):
            np.copyto(step, before, where=np.isnan(step))
    return np.where(np.isnan(whole), usual[:, None], whole)


class Level(NamedTuple):
    """Each sensor's mean, and its usual spread within a window, over the training cases."""

    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, windows: Windows) -> Self:
        means, spreads = windows.in_parts(
            lambda part: np.stack([part.gapped.mean, part.gapped_steady.spread])
        )
        sd = np.sqrt(mean((spreads / windows.size).T ** 2))
        return cls(np.nan_to_num(mean(means.T)), np.where(sd > 0, sd, 1))

    def own(self, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
        """The mean and spread of each window's older half: what its newer half is judged by.

        A few readings give a poor spread, so the usual one counts as six more of them.
        """
        steady = windows.gapped_steady
        older = steady[: max(len(steady) // 2, 1)]
        freedom, usual = (older.count - 1).clip(0), self.sd[:, None] * windows.size
        squares = np.where(freedom > 0, freedom * older.spread**2, 0) + 6 * usual**2
        centre = np.where(older.count > 0, older.mean, steady.mean)
        return centre, np.sqrt(squares / (freedom + 6))

    def standardised(self, windows: Windows) -> np.ndarray:
        centre, sd = self.own(windows)
        return (windows.steady - centre) / sd
