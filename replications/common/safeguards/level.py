"""Judging an animal or pen against its own earlier level, and finding methods that do not."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common.methods import MethodError

MOST_FALSE_ALARM_RATIO, MOST_SENSITIVITY_CHANGE = 1.5, 0.1
_FACTORS = (1.15, 1.25, 1.5, 2, 10)
"""The first is within what two samples of one herd differ by, so it is always allowed."""
_HERD_SPANS, _STANDARD_ERRORS = ("1D", "14D"), 2.3
HERD_MEMORY = pd.Timedelta(days=29)
"""How far back `other_level` looks: a fortnight, to the start of one, and a unit's day."""


class Moments(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray


def moments(values: np.ndarray, used: np.ndarray | None = None) -> Moments:
    """Mean and sample standard deviation of each row; the latter is 0 under two values."""
    used = ~np.isnan(values) if used is None else used
    n, deviations = used.sum(axis=-1, keepdims=True), np.where(used, values, 0.0)
    mean = deviations.sum(axis=-1, keepdims=True) / np.maximum(n, 1)
    deviations -= mean * used
    squares = np.vecdot(deviations, deviations)[..., None]
    return Moments(mean, np.sqrt(squares / np.maximum(n - 1, 1)))


def earlier_half(windows: np.ndarray) -> Moments:
    """Of the older half of each window's readings: the level that the newer half is judged by.

    >>> earlier_half(np.array([[np.nan, 1, 3, 9, 9]])).mean.tolist()
    [[2.0]]
    """
    read = ~np.isnan(windows)
    place = read.cumsum(axis=1, dtype=np.int16)
    return moments(windows, read & (place <= (place[:, -1:] + 1) // 2))


def against_earlier_half(windows: np.ndarray) -> np.ndarray:
    """Each window in standard deviations from its older half.

    Dividing by the spread, not the mean, also allows for lower counts being noisier.
    """
    mean, sd = earlier_half(windows)
    # After a very still half, any change at all would otherwise be a huge rise.
    sd = np.maximum(sd, moments(windows).sd / 2)
    return (windows - mean) / np.where(sd > 0, sd, 1)


def against_earlier_days(hourly: np.ndarray, days: int) -> np.ndarray:
    """Units by hours, each day in standard deviations from the unit's own `days` before it.

    NaN where those hold under a day's worth of readings.
    """
    relative = np.full(hourly.shape, np.nan)
    for start in range(24, hourly.shape[1], 24):
        before, day = hourly[:, max(start - 24 * days, 0) : start], slice(start, start + 24)
        mean, sd = moments(before)
        known = ((~np.isnan(before)).sum(axis=1, keepdims=True) >= 24) & (sd > 0)
        np.divide(hourly[:, day] - mean, sd, out=relative[:, day], where=known)
    return relative


class Tolerance(NamedTuple):
    """The multiples of the training level between which a method keeps its error rates."""

    lowest: float
    highest: float


def tolerance(rings: Callable[[float], np.ndarray], truth: np.ndarray) -> Tolerance:
    """`rings(factor)` gives the alarms when every reading is multiplied by that factor."""

    def rates(factor: float) -> tuple[float, float]:
        alarms = rings(factor)
        # One more false alarm on each side, so that none and one are not infinitely far apart.
        return alarms[truth].mean(), alarms[~truth].sum() + 1

    sensitivity, false = rates(1)

    def holds(factor: float) -> bool:
        try:
            scaled_sensitivity, scaled_false = rates(factor)
        except MethodError:  # it may take whole counts only
            return False
        return (
            abs(scaled_sensitivity - sensitivity) <= MOST_SENSITIVITY_CHANGE
            and max(scaled_false / false, false / scaled_false) <= MOST_FALSE_ALARM_RATIO
        )

    def reach(power: int) -> float:
        for held, factor in pairwise(_FACTORS):
            if not holds(factor**power):
                return held
        return math.inf

    return Tolerance(1 / reach(-1), reach(1))


def other_level(
    new: pd.DataFrame, training: pd.DataFrame, allowed: Tolerance, each_unit: bool = True
) -> pd.Series:
    """For each new row, why its alarm is withheld, or else an empty text.

    Both frames have `unit` and `level`, and `new` has `time`. The unit's last day (if
    `each_unit`), and the herd's last day and fortnight, must be at an `allowed` level, or as
    near as the spread of the training units explains.
    """
    theirs = np.log(training.groupby("unit")["level"].mean().clip(lower=1e-9))
    rows = new.sort_values("time", kind="stable")
    by_unit = rows.groupby("unit", sort=False)
    in_time_order = np.concatenate([*by_unit.indices.values()]).argsort()
    days = by_unit.rolling("1D", on="time")["level"].mean().to_numpy()[in_time_order]
    own = pd.Series(days / np.exp(theirs.median()), rows["time"])

    def is_off(ratio: pd.Series, units: pd.Series | int) -> pd.Series:
        chance = np.exp(_STANDARD_ERRORS * theirs.std() / np.sqrt(units))
        return ~ratio.between(
            np.minimum(allowed.lowest, 1 / chance), np.maximum(allowed.highest, chance)
        )

    off = own.where(is_off(own, 1) & each_unit)
    for span in _HERD_SPANS:
        # About how many units the median rests on: each counts at its first row of a period.
        period = rows["time"].dt.floor(span)
        is_first = pd.Series(
            ~rows.assign(period=period).duplicated(["unit", "period"]).to_numpy(), own.index
        )
        herd, units = (
            running.groupby(level=0).transform("last")
            for running in (own.rolling(span).median(), is_first.rolling(span).sum().clip(lower=1))
        )
        off = herd.where(is_off(herd, units), off)
    ratio = off.map("{:.1f}".format).astype(str)
    reason = "level is " + ratio + " times the training level, and this method does not adapt"
    return reason.where(off.notna(), "").set_axis(rows.index).reindex(new.index)
