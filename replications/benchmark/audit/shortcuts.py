"""Predictions that need no method: from the clock, from the mean, and from the last value."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common import intervals

_PRIOR_ROWS = 3  # so that a stretch of time with few rows is predicted near the overall mean


def clock_bins(cases: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each case's stretch of time, for each way of telling the time that the file allows."""
    if "time" not in cases:
        return {}
    time, truth = cases["time"], cases["truth"]
    ways = {}
    if pd.api.types.is_numeric_dtype(time):
        ways["the value of time"] = time
        if time.max() - time.min() >= 48:
            ways["the time of day (if time counts hours)"] = time % 24
        ways["the time of day (if time counts days)"] = (time % 1 * 24).round() % 24
    else:
        ways = {"the time of day": time.dt.hour, "the date": time.dt.normalize()}
    ways["the position in the record"] = time.groupby(cases["unit"], observed=True).rank("dense")
    rarer = min(truth.sum(), (~truth).sum()) * 4 if truth.dtype == bool else len(truth)
    most = int(np.clip(math.sqrt(rarer), 24, 200))
    return {name: _bins(values, most) for name, values in ways.items() if values.nunique() > 1}


def _bins(values: pd.Series, most: int) -> np.ndarray:
    if values.nunique() > most:
        values = np.ceil(values.rank(pct=True) * most)
    return pd.factorize(values, use_na_sentinel=False)[0]


def from_other_units(cases: pd.DataFrame, bins: np.ndarray) -> np.ndarray:
    """The mean truth of the other units' cases in the same bin."""
    truth = cases["truth"].astype(float)
    every, own = truth.groupby(bins), truth.groupby([bins, cases["unit"]], observed=True)
    total, count = (every.transform(how) - own.transform(how) for how in ("sum", "size"))
    return ((total + _PRIOR_ROWS * truth.mean()) / (count + _PRIOR_ROWS)).to_numpy()


def last_value(cases: pd.DataFrame) -> np.ndarray:
    """The unit's truth one time earlier, or `horizon` times earlier. NaN where it has none."""
    key = ["unit", "time"]
    if "horizon" in cases and cases.groupby(key, observed=True)["truth"].nunique().max() > 1:
        key.insert(1, "horizon")  # then the time is that of the origin
    truths = cases.groupby(key, observed=True)["truth"].mean()
    earlier = truths.groupby(level=key[:-1], observed=True).cumcount().to_numpy()
    place = truths.index.get_indexer(pd.MultiIndex.from_frame(cases[key]))
    ahead = pd.to_numeric(cases.get("horizon", pd.Series(1, cases.index)), errors="coerce")
    back = np.ceil(ahead.clip(1, len(cases)).fillna(len(cases))).to_numpy(int)
    known = (place >= 0) & (earlier[place] >= back)
    return np.where(known, truths.to_numpy()[np.where(known, place - back, 0)], np.nan)


class Agreement(NamedTuple):
    """From -1 to 1, with 0 for chance: a correlation, or for events 2 × AUC − 1."""

    value: float
    high: float
    """The upper end of its 95 % interval."""


def agreement(cases: pd.DataFrame, prediction: np.ndarray, bins: np.ndarray) -> Agreement:
    """Between prediction and truth, among cases of the same bin. NaN if no truth varies in one."""
    truth, guess = cases["truth"], pd.Series(prediction, cases.index)
    if truth.dtype == bool:
        quiet = (~truth).groupby(bins).transform("sum")
        beneath = guess.groupby(bins).rank() - guess.groupby([bins, truth]).rank()
        bottom = (truth & (quiet > 0)).to_numpy(float)
        top = bottom * (2 * beneath / quiet.clip(lower=1) - 1)
    else:
        x, y = (_centred(values, bins) for values in (guess, truth))
        top, bottom = x * y, (x**2 + y**2) / 2 * y.any()
    unit = pd.factorize(cases["unit"])[0]
    value, terms, n = intervals.pooled(np.bincount(unit, top), np.bincount(unit, bottom))
    if n < intervals.MIN_UNITS:
        return Agreement(value, math.nan)
    return Agreement(value, value + intervals.critical(n - 1) * intervals.standard_error(terms, n))


def _centred(values: pd.Series, bins: np.ndarray) -> np.ndarray:
    """Scaled to a sum of squares of 1, or all zero if nothing but rounding is left."""
    left = (values - values.groupby(bins).transform("mean")).to_numpy()
    size = np.linalg.norm(left)
    return left / size if size > 1e-12 * np.linalg.norm(values) else np.zeros(len(left))
