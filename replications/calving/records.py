"""Records of posture changes on one grid that ends at calving, and sums over that grid."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from replications.common.safeguards.health import enough_past

TASK = "calving_state"
MIN_COWS = 3


@dataclass(frozen=True)
class Records:
    """One row for each calving, one column for each interval. A cow may have several rows."""

    cows: np.ndarray
    names: np.ndarray
    counts: np.ndarray
    """NaN where nothing was recorded. The last column is the last interval before calving."""
    step_hours: float
    slack_hours: np.ndarray
    """From the end of each row's last interval to its calving."""
    calving_times: np.ndarray
    calving_hours: float
    """The last hours, which count as the calving state."""

    @property
    def lead_hours(self) -> np.ndarray:
        """From the end of each interval to calving."""
        return self.slack_hours[:, None] + self.step_hours * np.arange(self.counts.shape[1])[::-1]

    @property
    def clock_hours(self) -> np.ndarray:
        """The hour of the day at which each interval starts."""
        since_midnight = self.calving_times - self.calving_times.astype("datetime64[D]")
        at_calving = since_midnight / np.timedelta64(1, "h")
        return (at_calving[:, None] - self.lead_hours - self.step_hours).round(6) % 24

    @property
    def calving(self) -> np.ndarray:
        return self.lead_hours < self.calving_hours - 1e-9

    @property
    def age(self) -> np.ndarray:
        """Intervals since each record's first count; negative before it."""
        return np.arange(self.counts.shape[1]) - np.isnan(self.counts).argmin(axis=1)[:, None]

    @property
    def cow_numbers(self) -> np.ndarray:
        """Each row's cow, numbered from 0."""
        return np.unique(self.cows, return_inverse=True)[1]

    def cows_in_both_states(self, cells: np.ndarray) -> int:
        """How many cows have a record with some of `cells` in the calving state and some before."""
        both = (cells & self.calving).any(axis=1) & (cells & ~self.calving).any(axis=1)
        return len(set(self.cows[both]))

    def steps(self, hours: float) -> int:
        """The most whole intervals that fit into `hours`, and at least one."""
        return max(1, math.floor(hours / self.step_hours + 1e-9))

    def select(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            cows=self.cows[rows],
            names=self.names[rows],
            counts=self.counts[rows],
            slack_hours=self.slack_hours[rows],
            calving_times=self.calving_times[rows],
        )

    def summed(self, steps: int) -> Self:
        """Longer intervals, counted back from calving. One with any part missing is missing."""
        rows, columns = self.counts.shape
        blocks = self.counts[:, columns % steps :].reshape(rows, columns // steps, steps)
        return replace(self, counts=blocks.sum(axis=2), step_hours=self.step_hours * steps)

    @classmethod
    def from_counts(
        cls, counts: np.ndarray, step_hours: float = 1, calving_hours: float = 12
    ) -> Self:
        """For counts that are already aligned: one cow a row, ending exactly at calving."""
        counts = np.atleast_2d(np.asarray(counts, dtype=float))
        names = np.arange(1, len(counts) + 1).astype(str)
        times = np.zeros(len(counts), dtype="datetime64[us]")
        return cls(names, names, counts, step_hours, np.zeros(len(counts)), times, calving_hours)


def scorable(records: Records, width: int) -> np.ndarray:
    """Counted intervals with a whole window behind them: a part window would tell the time."""
    counted = ~np.isnan(records.counts)
    return counted & (records.age >= width - 1) & enough_past(counted, width)


def trailing(records: Records, width: int) -> np.ndarray:
    """The window that ends at each scorable interval."""
    row, column = np.nonzero(scorable(records, width))
    return sliding_window_view(records.counts, width, axis=1)[row, column - width + 1]


def labelled_windows(records: Records, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Those windows, and whether each ends in the calving state."""
    return trailing(records, width), records.calving[scorable(records, width)]


def prediction_rows(
    protocol: str,
    method: str,
    records: Records,
    scored: np.ndarray,
    prediction: np.ndarray,
    alarm: np.ndarray,
) -> pd.DataFrame:
    """`time` is the end of the interval, when its count is known."""
    row = np.nonzero(scored)[0]
    lead = (3600 * records.lead_hours[scored]).round().astype("timedelta64[s]")
    columns = {
        "protocol": protocol,
        "task": TASK,
        "method": method,
        "unit": pd.array(records.cows, dtype="str")[row],
        "time": records.calving_times[row] - lead,
        "truth": records.calving[scored].astype(float),
        "prediction": prediction[scored].astype(float),
        "alarm": alarm[scored],
    }
    return pd.DataFrame(columns)
