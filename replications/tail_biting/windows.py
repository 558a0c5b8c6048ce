"""From daily scores to scored cases: as in section 2.4, and with equal windows.

Scores and events are pens by days. A day's score is known at the midnight that ends it.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common.over_seeds import SEED_NUMBER
from replications.tail_biting.herd import WARNING_DAYS, Herd

DAY_LEVEL = "real_life"


class Scored(NamedTuple):
    pen: np.ndarray
    day: np.ndarray
    """The last day that the score uses."""
    event: np.ndarray
    score: np.ndarray

    @property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The scores of the events, and those of the quiet cases."""
        return self.score[self.event], self.score[~self.event]

    @property
    def has_both(self) -> bool:
        return bool(self.event.any() and not self.event.all())


def shifted(daily: np.ndarray, days: int, fill: float = False) -> np.ndarray:
    """Moved that many days later; earlier if negative.

    >>> shifted(np.array([[True, False, False]]), 1).tolist()
    [[False, True, False]]
    """
    pad = abs(days)
    padded = np.full((len(daily), daily.shape[1] + 2 * pad), fill, dtype=daily.dtype)
    padded[:, pad : pad + daily.shape[1]] = daily
    return padded[:, pad - days : pad - days + daily.shape[1]]


def warning_days(events: np.ndarray) -> np.ndarray:
    """Days -3 to -1 of any event."""
    return np.any([shifted(events, -1 - day) for day in range(WARNING_DAYS)], axis=0)


def highest(scores: np.ndarray, need_all: bool) -> np.ndarray:
    """The highest score of each day and the two before it."""
    days = [shifted(scores, day, np.nan) for day in range(WARNING_DAYS)]
    return (np.maximum if need_all else np.fmax).reduce(days)


def _cases(scores: np.ndarray, event: np.ndarray, quiet: np.ndarray) -> Scored:
    scored = (event | quiet) & ~np.isnan(scores)
    pen, day = np.nonzero(scored)
    return Scored(pen, day, event[scored], scores[scored])


def as_published(scores: np.ndarray, events: np.ndarray) -> Scored:
    """Section 2.4: an event has the highest score of three days, and a quiet day its own."""
    eve = shifted(events, -1)
    return _cases(np.where(eve, highest(scores, False), scores), eve, ~warning_days(events))


def by_chance(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two sides of `as_published` where an event is as likely on any pen-day as on another."""
    scored = ~np.isnan(scores)
    return highest(scores, False)[scored], scores[scored]


def equal(scores: np.ndarray, events: np.ndarray) -> Scored:
    """Three complete days for both classes: those before an event, or three that precede none."""
    touched = highest(warning_days(events).astype(float), False) > 0
    return _cases(highest(scores, True), shifted(events, -1), ~touched)


def single_days(scores: np.ndarray, events: np.ndarray) -> Scored:
    """Each day alone: an event follows within three days, or none does."""
    warned = warning_days(events)
    return _cases(scores, warned, ~warned)


def prediction_rows(
    protocol: str, method: str, scored: Scored, threshold: float, herd: Herd, number: int
) -> pd.DataFrame:
    """`time` is the midnight at which the score is known."""
    columns = {
        "protocol": protocol,
        "task": DAY_LEVEL,
        "method": method,
        "unit": pd.array(herd.names, dtype="str")[scored.pen],
        "time": herd.start[scored.pen] + (scored.day + 1) * np.timedelta64(1, "D"),
        "truth": scored.event.astype(float),
        "prediction": scored.score,
        "alarm": scored.score >= threshold,
        SEED_NUMBER: number,
    }
    return pd.DataFrame(columns)
