"""The score from which to alarm, for a stated rate of false alarms."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

MOST_QUIET_TIME = 0.25
"""An alarm that never stops is counted once, so the rate alone would allow it."""


class Thresholds(NamedTuple):
    """
    >>> scores, truth = np.array([1.0, 5, 2, 4, 3, 6, 7]), np.arange(7) == 6
    >>> Thresholds.of(scores, truth, np.zeros(7), step_hours=24).at(10)
    6.0
    """

    levels: np.ndarray
    """Rising."""
    rates: np.ndarray
    """The most false alarms per 100 unit-days that this threshold or any higher one gives."""

    @classmethod
    def of(
        cls, scores: np.ndarray, truth: np.ndarray, record: np.ndarray, step_hours: float
    ) -> Self:
        """From cases in the order of record and time. Alarms count as in `alarm_measures`."""
        begins, quiet = np.diff(record, prepend=np.nan) != 0, ~truth
        # A false alarm begins at a case for thresholds up to its score, and above both the score
        # before it and the lowest one on the way to the next warning period.
        stretch = np.cumsum(begins | np.roll(truth, 1))
        ends = np.diff(stretch, append=-1) != 0
        lowest = pd.Series(scores[::-1]).groupby(stretch[::-1]).cummin().to_numpy()[::-1]
        floor = np.maximum(
            np.where(begins, -np.inf, np.roll(scores, 1)),
            np.where(truth[ends][stretch - 1], lowest, -np.inf),
        )
        false = quiet & (floor < scores)
        levels = np.unique(scores)
        alarms = np.sort(floor[false]).searchsorted(levels) - np.sort(scores[false]).searchsorted(
            levels
        )
        ringing = quiet.sum() - np.sort(scores[quiet]).searchsorted(levels)
        rates = alarms / (max(quiet.sum(), 1) * step_hours / 2400)
        rates[ringing > MOST_QUIET_TIME * quiet.sum()] = np.inf
        rates = np.maximum.accumulate(rates[::-1])[::-1]
        lowest_of_its_rate = rates < np.r_[np.inf, rates[:-1]]
        return cls(levels[lowest_of_its_rate], rates[lowest_of_its_rate])

    def at(self, rate: float) -> float:
        """Infinite if no threshold keeps to that rate."""
        return float(self.levels[self.rates <= rate].min(initial=np.inf))

    def rings_at(self, scores: np.ndarray) -> np.ndarray:
        """The lowest rate whose threshold each score reaches."""
        return np.r_[np.inf, self.rates][self.levels.searchsorted(scores, side="right")]
