"""A case is one unit at one origin: the moment at which a step ends, and a forecast is made."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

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

    values: np.ndarray
    """Steps by sensors, and then the other units' mean. Its last row is all NaN."""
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

    def past(self) -> Past:
        from replications.benchmark.tasks.forecast.past import Past

        history, horizon, season = self.lengths
        back = np.arange(history - 1, -1, -1)
        places = np.where(back <= self.behind[:, None], self.ends[:, None] - back, -1)
        windows = np.stack([column[places] for column in self.values.T[:-1]], axis=1)
        others, phase = self.values[:, -1][places], self.origins % season
        return Past(windows, others, phase, self.facts, self.sensors, season, horizon)

    def future(self) -> np.ndarray:
        steps = np.arange(1, self.lengths.horizon + 1)
        return self.values[:, 0][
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
        record = self.series.record
        steps = np.bincount(record)[record] - 1 - self.series.age
        return np.minimum(steps, self.lengths.horizon)

    @cached_property
    def has_past(self) -> np.ndarray:
        """A forecast needs a reading in the latest step, and in half of the history."""
        totals = np.concatenate([[0], (sound := ~np.isnan(self.target)).cumsum()])
        rows = np.arange(len(sound))
        first = rows - np.minimum(self.series.age, self.lengths.history - 1)
        return sound & (2 * (totals[1:] - totals[first]) >= self.lengths.history)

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
        edges = np.bincount(rows - behind, minlength=len(series) + 1)
        edges -= np.bincount(rows + ahead + 1, minlength=len(series) + 1)
        kept = np.flatnonzero(edges.cumsum())
        values = np.full((len(kept) + 1, len(series.sensors) + 1), np.nan, order="F")
        values[:-1, :-1], values[:-1, -1] = series.values[kept], self._others(kept, without)
        facts = series.facts.iloc[series.unit[rows]].reset_index(drop=True)
        ends = np.searchsorted(kept, rows)
        when = self.origin[rows], series.known_at[rows]
        return Cases(values, ends, behind, ahead, *when, facts, series.sensors, self.lengths)

    @cached_property
    def _moment(self) -> np.ndarray:
        return pd.factorize(self.origin)[0]

    def _others(self, rows: np.ndarray, without: np.ndarray | None) -> np.ndarray:
        counted = ~np.isnan(self.target)
        if without is not None:
            counted &= ~without[self.series.unit]
        values, moment = np.where(counted, self.target, 0), self._moment
        within, rows = self.series.age[rows] >= self.slack, rows - self.slack
        total = np.bincount(moment, values)[moment[rows]] - values[rows]
        count = np.bincount(moment, counted)[moment[rows]] - counted[rows]
        return total / np.where(within & (count > 0), count, np.nan)
