"""Judging an animal or pen against its own earlier level, and finding methods that do not."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.common.methods import MethodError

MOST_FALSE_ALARM_RATIO, MOST_SENSITIVITY_CHANGE = 1.5, 0.1
_FACTORS = (1.15, 1.25, 1.5, 2, 10)
"""The first is within what two samples of one herd differ by, so it is always allowed."""
_HERD_SPANS, _STANDARD_ERRORS = ("1D", "14D"), 2.3
HERD_MEMORY = pd.Timedelta(days=29)
"""How far back `other_level` looks: a fortnight, to the start of one, and a unit's day."""
WITHHELD = "level is {:.1f} times the training level, and this method does not adapt"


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


def other_level(new: pd.DataFrame, training: pd.DataFrame, allowed: Tolerance) -> pd.Series:
    """For each new row, why its alarm is withheld, or else an empty text.

    Both frames have `unit` and `level`, and `new` has `time`. The unit's last day, and the herd's
    last day and fortnight, must be at an `allowed` level, or as near as the spread of the training
    units explains.
    """
    theirs = np.log(training.groupby("unit")["level"].mean().clip(lower=1e-9))
    rows = new.sort_values("time", kind="stable")
    by_unit = rows.groupby("unit", sort=False)
    in_time_order = np.concatenate([*by_unit.indices.values()]).argsort()
    days = by_unit.rolling("1D", on="time")["level"].mean().to_numpy()[in_time_order]
    own = pd.Series(days / np.exp(theirs.median()), rows["time"])

    def is_off(ratio: pd.Series, units: pd.Series | int) -> pd.Series:
        return ~ratio.between(*_as_in_training(allowed, theirs, units))

    off = own.where(is_off(own, 1))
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
    reason = off.map(WITHHELD.format).astype(str)
    return reason.where(off.notna(), "").set_axis(rows.index).reindex(new.index)


class Herd(NamedTuple):
    off: np.ndarray
    """The herd's level over the training level, where that is not allowed, and otherwise NaN."""
    swayed: np.ndarray
    """Whether it is off, or may have been before the changed rows came."""


def of_the_herd(
    levels: np.ndarray,
    moment: np.ndarray,
    changed: np.ndarray,
    training: np.ndarray,
    allowed: Tolerance,
) -> Herd:
    """For each row, from the median of the units' `levels` at the `moment` before its own.

    So the first unit to report at a moment does not stand for the herd.

    >>> levels, moment = np.array([1, 1, 5, 1, 4, 5, 1]), np.arange(7) // 3
    >>> of_the_herd(levels, moment, moment > 0, np.ones(5), Tolerance(0.5, 2)).off.tolist()
    [nan, nan, nan, nan, nan, nan, 4.0]
    """
    theirs, (moment, numbers) = np.log(training.clip(1e-9)), pd.factorize(moment)
    before = pd.Index(numbers).get_indexer(numbers - 1)[moment]
    ratio = levels / np.exp(np.median(theirs))
    herd = pd.Series(ratio).groupby(moment).median().to_numpy()
    units, unknown = np.bincount(moment, ~np.isnan(ratio)), np.bincount(moment, changed)
    lowest, highest = _as_in_training(allowed, theirs, units.clip(1))
    off = np.where((herd < lowest) | (herd > highest), herd, np.nan)
    # A median is off only if half of its values are.
    beyond = np.bincount(moment, ~changed & ((ratio < allowed.lowest) | (ratio > allowed.highest)))
    swayed = (unknown > 0) & (2 * (beyond + unknown) >= units)
    off = np.where(np.isnan(ratio), np.nan, np.append(off, np.nan)[before])
    return Herd(off, np.append(swayed, False)[before])


def _as_in_training(allowed: Tolerance, logs: Any, units: Any) -> tuple[Any, Any]:
    """What is allowed, or else what a sample of so many training units could show by chance."""
    chance = np.exp(_STANDARD_ERRORS * logs.std(ddof=1) / np.sqrt(units))
    return np.minimum(allowed.lowest, 1 / chance), np.maximum(allowed.highest, chance)
