"""A case is one unit at one origin: the moment at which a step ends, and a forecast is made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from replications.benchmark.tasks.forecast.settings import Lengths
from replications.benchmark.tasks.series import Series

if TYPE_CHECKING:
    from replications.benchmark.tasks.forecast.past import Past, Training

NEVER = np.iinfo(np.int64).max // 2


@dataclass(frozen=True)
class Cases:
    """What a task carries: only the steps that its windows and known futures need."""

    values: tuple[np.ndarray, ...]
    """Each sensor's steps, and then the other units' mean. The last step is NaN."""
    ends: np.ndarray
    """The place in `values` of each case's last known step."""
    behind: np.ndarray
    ahead: np.ndarray
    """How many steps of its own lie before that place, and how many known ones after it."""
    origins: np.ndarray
    known_at: np.ndarray
    """The origins in steps of the calendar, and as times."""
    facts: pd.DataFrame
    sensors: tuple[str, ...]
    lengths: Lengths

    def __len__(self) -> int:
        return len(self.ends)

    def only(self, sensors: Sequence[str]) -> Self:
        values = (*(self.values[self.sensors.index(name)] for name in sensors), self.values[-1])
        return replace(self, values=values, sensors=tuple(sensors))

    def past(self) -> Past:
        from replications.benchmark.tasks.forecast.past import Past

        history, horizon, season = self.lengths
        back = np.arange(history - 1, -1, -1)
        places = self.ends[:, None] - back
        young = np.flatnonzero(self.behind < history - 1)
        places[young] = np.where(back <= self.behind[young, None], places[young], -1)
        windows = np.empty((len(self), len(self.sensors), history))
        for place, sensor in enumerate(self.values[:-1]):
            windows[:, place] = sensor[places]
        others, phase = self.values[-1].take(places), self.origins % season
        return Past(windows, others, phase, self.facts, self.sensors, season, horizon)

    def future(self) -> np.ndarray:
        steps = np.arange(1, self.lengths.horizon + 1)
        return self.values[0][
            np.where(steps <= self.ahead[:, None], self.ends[:, None] + steps, -1)
        ]

    def training(self) -> Training:
        from replications.benchmark.tasks.forecast.past import Training

        return Training(self.past(), self.future(), self.origins)


@dataclass(frozen=True)
class Grid:
    """The series, with the target first. Each of its rows is the last known step of a case."""

    series: Series
    lengths: Lengths

    @property
    def target(self) -> np.ndarray:
        return self.series.values[:, 0]

    @cached_property
    def origin(self) -> np.ndarray:
        """The calendar's number for the step after each row, the first that is forecast."""
        return self.series.step.number(self.series.time) + 1

    @cached_property
    def slack(self) -> int:
        """1 where units' steps begin at different times: only an earlier one has surely ended."""
        offsets = self.series.time - self.series.step.start(self.origin - 1)
        return int((offsets != offsets[0]).any())

    @cached_property
    def remaining(self) -> np.ndarray:
        """The steps of its record that follow each row, up to the horizon."""
        age = self.series.age
        lengths = np.diff(np.flatnonzero(age == 0), append=len(age)).astype(age.dtype)
        steps = (lengths - 1).repeat(lengths) - age
        return np.minimum(steps, self.lengths.horizon).astype(np.int16)

    @cached_property
    def has_past(self) -> np.ndarray:
        """A forecast needs a reading in the latest step, and in half of the history."""
        return self.have_past(np.arange(len(self.target)))

    def have_past(self, rows: np.ndarray) -> np.ndarray:
        totals = (sound := ~np.isnan(self.target)).cumsum(dtype=np.int32)
        first = rows - np.minimum(self.series.age[rows], self.lengths.history - 1)
        readings = totals[rows] - totals[first] + sound[first]
        return sound[rows] & (2 * readings >= self.lengths.history)

    @cached_property
    def wait(self) -> np.ndarray:
        """Steps until the next reading; `NEVER` if that lies past the horizon."""
        rows = np.arange(len(self.target))
        following = np.append(np.where(np.isnan(self.target), NEVER, rows)[1:], NEVER)
        steps = np.minimum.accumulate(following[::-1])[::-1] - rows
        return np.where(steps <= self.remaining, steps, NEVER)

    def cases(
        self, rows: np.ndarray, known_before: int = -NEVER, without: np.ndarray | None = None
    ) -> Cases:
        """Futures hold only the steps before `known_before`. Units `without` are in no mean."""
        series = self.series
        behind = np.minimum(series.age[rows], self.lengths.history - 1)
        ahead = np.clip(known_before - self.origin[rows], 0, self.remaining[rows])
        kept = _covered(rows - behind, rows + ahead + 1)
        padded = np.append(kept, 0)
        values = (*(sensor[padded] for sensor in series.values.T), self._others(padded, without))
        for column in values:
            column[-1] = np.nan
        facts = series.facts.iloc[series.unit[rows]].reset_index(drop=True)
        ends = np.searchsorted(kept, rows)
        when = self.origin[rows], series.step.after(series.time[rows])
        return Cases(values, ends, behind, ahead, *when, facts, series.sensors, self.lengths)

    @cached_property
    def _moment(self) -> np.ndarray:
        return pd.factorize(self.origin, size_hint=1024)[0]

    def _herd(self, without: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """Which rows count, and at each moment their sum and number."""
        counted = ~np.isnan(self.target)
        if without is not None:
            counted &= ~without[self.series.unit]
        values = np.where(counted, self.target, 0)
        return counted, np.bincount(self._moment, values), np.bincount(self._moment, counted)

    @cached_property
    def _whole_herd(self) -> tuple[np.ndarray, ...]:
        return self._herd(None)

    def _others(self, rows: np.ndarray, without: np.ndarray | None) -> np.ndarray:
        counted, totals, counts = self._whole_herd if without is None else self._herd(without)
        known = rows - self.slack
        moment, counted = self._moment[known], counted[known]
        total, count = totals[moment], counts[moment]
        np.subtract(total, self.target[known], out=total, where=counted)
        count -= counted
        count[(count == 0) | (self.series.age[rows] < self.slack)] = np.nan
        return np.divide(total, count, out=total)


def _covered(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The numbers in any of these ranges.

    >>> _covered(np.array([7, 1, 2]), np.array([9, 5, 4])).tolist()
    [1, 2, 3, 4, 7, 8]
    """
    order = np.argsort(starts)
    ends = np.maximum.accumulate(ends[order])
    lengths = ends - np.maximum(starts[order], np.r_[0, ends[:-1]][: len(ends)])
    return np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
