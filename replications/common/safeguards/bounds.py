"""Keeps a forecast near the values that have been seen, and sets its limits from earlier errors."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replications.common import intervals
from replications.common.folds import group_folds
from replications.common.intervals import Estimate

MARGIN = 0.1
"""Of the range of the values seen, on each side."""
COVERAGE = 0.95
FEWEST_ERRORS = 39
"""With fewer, not even the smallest and largest would hold 95 % of the next."""
_FOLDS, _TAIL = 10, (1 + COVERAGE) / 2
RULE = (
    f"No forecast lies further outside the range of the values seen than {100 * MARGIN:g} % of "
    "that range."
)


def bounded(
    forecasts: np.ndarray, lowest: np.ndarray | float, highest: np.ndarray | float
) -> np.ndarray:
    """
    >>> bounded(np.array([-21669.0, 30, 9442]), 10, 60).tolist()
    [5.0, 30.0, 65.0]
    """
    margin = MARGIN * (highest - lowest)
    return np.clip(forecasts, lowest - margin, highest + margin)


def error_bound(errors: ArrayLike, share: float = COVERAGE) -> float:
    """What that share of new errors will not exceed, if they are like these (split conformal).

    NaN where there are so few that not even the largest would do.

    >>> error_bound(np.arange(1, 40))
    38.0
    """
    ordered = np.sort(np.asarray(errors, dtype=float))
    rank = math.ceil((len(ordered) + 1) * share - 1e-9)
    return float(ordered[rank - 1]) if rank <= len(ordered) else math.nan


def held_out_coverage(misses: np.ndarray, units: np.ndarray, least: float = 0) -> Estimate:
    """How many of each unit's `misses` lie within the bound, at `least`, that other units give."""
    unit = np.unique(units, return_inverse=True)[1]
    fold = group_folds(unit, _FOLDS, np.random.default_rng(0))
    bounds = np.array([error_bound(misses[fold != number]) for number in range(fold.max() + 1)])
    bound = (np.fmax(bounds, least) if least else bounds)[fold]
    return intervals.proportion(np.bincount(unit, misses <= bound), np.bincount(unit, bound >= 0))


def limits(errors: np.ndarray) -> np.ndarray:
    """The lowest and highest error to expect. Each side has its own, since errors may be skewed."""
    return np.array([-error_bound(-errors, _TAIL), error_bound(errors, _TAIL)])


def running_limits(errors: np.ndarray, delay: int, memory: int) -> np.ndarray:
    """For each step, the limits of the errors of the `memory` steps that ended `delay` before.

    `errors` has one for each step, or NaN. The result is by side and step.
    """
    known = pd.Series(errors).rolling(memory, min_periods=FEWEST_ERRORS)
    sides = pd.concat([known.quantile(1 - _TAIL, "lower"), known.quantile(_TAIL, "higher")], axis=1)
    return sides.shift(delay).to_numpy().T
