"""The one rule for a failed sensor: it is silent, reads zero for too long, or repeats one value.

Such readings count as missing, so they are neither learned from nor scored.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from replications.common.report.words import some_of

FEWEST_REPEATS = 16
"""Small counts over long intervals repeat by themselves: a real cow gave 12 equal ones in a row."""


class State(IntEnum):
    SOUND = 0
    SILENT = 1
    ZERO = 2
    STUCK = 3


REASONS = np.array(["", "no reading", "sensor reads zero", "sensor stuck at one value"])
"""By `State`."""
TOO_LITTLE_PAST = "too few earlier readings"


class Limits(NamedTuple):
    """The shortest stretches that no living animal gives."""

    zero_hours: float
    stuck_hours: float
    repeats: int = FEWEST_REPEATS
    flicker: float = 0
    """The share by which a stuck sensor's readings may differ, from one to the next."""
    every: float = 1
    """The usual number of steps from one reading to the next."""

    def counts(self, step_hours: float) -> tuple[float, float]:
        """The readings that prove a sensor to read zero, and to be stuck."""
        zero, stuck = (np.ceil(hours / step_hours - 1e-6) for hours in self[:2])
        return max(zero, 1), max(stuck, self.repeats)

    def reach(self, step_hours: float) -> float:
        """In new data, the hours within which those readings must lie: twice what they take.

        >>> Limits(18, 24).reach(1)
        48.0
        """
        return float(2 * self.counts(step_hours)[1] * self.every * step_hours)


def states(
    values: np.ndarray,
    units: ArrayLike,
    step_hours: float,
    limits: Limits,
    times: ArrayLike | None = None,
) -> np.ndarray:
    """A `State` for each value. They are in the order of unit and time, and NaN where missing.

    A stretch is marked from its start, and a gap does not end it. New data give their `times`, and
    no state then rests on a value beyond the limits' `reach`. `units` and `times` are broadcast.

    >>> states(np.array([1, 0, 0, np.nan, 0, 2, 0]), 0, 1, Limits(3, 24)).tolist()
    [0, 2, 2, 1, 2, 0, 0]
    """
    silent, (zeros, repeats) = np.isnan(values), limits.counts(step_hours)
    found, readings = silent * np.int8(State.SILENT), values[~silent]
    follows = np.zeros(len(readings) + 1, dtype=bool)
    if limits.flicker:
        follows[1:-1] = np.abs(np.diff(readings)) <= limits.flicker * np.abs(readings[1:])
    else:
        follows[1:-1] = readings[1:] == readings[:-1]
    # Most readings are in no stretch that is long enough, and need no further look.
    suspect = _in_runs(follows, min(zeros, repeats))
    if not len(some := np.flatnonzero(suspect | (readings == 0) if zeros == 1 else suspect)):
        return found
    places = tuple(along[some] for along in np.nonzero(~silent))
    unit, begins = np.broadcast_to(units, values.shape)[places], ~follows[some]
    begins[1:] |= unit[1:] != unit[:-1]
    firsts = np.flatnonzero(begins)
    lengths = np.diff(firsts, append=len(some))
    failed = np.select(
        [(readings[some[firsts]] == 0) & (lengths >= zeros), lengths >= repeats],
        [np.int8(State.ZERO), np.int8(State.STUCK)],
    )
    found[places] = failed.repeat(lengths)
    if times is not None and failed.any():
        marked, sizes = found > State.SILENT, lengths[failed > 0]
        at = np.broadcast_to(times, values.shape)[marked]
        needed = np.where(found[marked] == State.ZERO, zeros, repeats).astype(int)
        hours = (at - at[0]) / np.timedelta64(1, "h")
        found[marked] *= _proven(hours, sizes, needed, limits.reach(step_hours))
    return found


def _in_runs(follows: np.ndarray, length: float) -> np.ndarray:
    """Which readings lie in a run of two or more, and `length` or more. `follows` is padded.

    >>> _in_runs(np.array([0, 1, 0, 1, 1, 0, 0], dtype=bool), 3).astype(int).tolist()
    [0, 0, 1, 1, 1, 0]
    """
    edges = np.flatnonzero(follows[1:] != follows[:-1]).reshape(-1, 2) + np.array([0, 1])
    edges = edges[edges[:, 1] - edges[:, 0] >= length].ravel()
    lengths = np.diff(edges, prepend=0, append=len(follows) - 1)
    return (np.arange(len(lengths)) % 2 == 1).repeat(lengths)


def _proven(hours: np.ndarray, sizes: np.ndarray, needed: np.ndarray, reach: float) -> np.ndarray:
    """For stretches end to end: which readings are among `needed` of one that lie within reach."""
    firsts = np.flatnonzero(np.arange(len(hours)) + needed <= sizes.cumsum().repeat(sizes))
    firsts = firsts[hours[firsts + needed[firsts] - 1] - hours[firsts] < reach - 1e-6]
    edges = np.bincount(firsts, minlength=len(hours) + 1)
    edges -= np.bincount(firsts + needed[firsts], minlength=len(hours) + 1)
    return edges[:-1].cumsum() > 0


def readings_in(sound: np.ndarray, steps: int) -> np.ndarray:
    """How many of the last `steps`, up to and with each one, are sound.

    >>> readings_in(np.array([True, False, True, True]), 2).tolist()
    [1, 1, 1, 2]
    """
    totals = sound.cumsum(axis=-1, dtype=np.int32)
    totals[..., steps:] -= totals[..., :-steps].copy()
    return totals


def enough_past(sound: np.ndarray, steps: int) -> np.ndarray:
    """Whether at least half of the window that ends at each step has sound readings."""
    return 2 * readings_in(sound, steps) >= steps


def notes(found: np.ndarray, names: ArrayLike, sensor: str, noun: str) -> list[str]:
    """On the zero and stuck stretches. `names` is broadcast, and `noun` is such as "Cows"."""
    told = []
    for state, did in [(State.ZERO, "reads zero"), (State.STUCK, "is stuck at one value")]:
        if (failed := found == state).any():
            units = dict.fromkeys(np.broadcast_to(names, found.shape)[failed])
            told.append(
                f"{sensor}: the sensor {did} in {failed.sum():,} readings. They count as missing, "
                f"and are neither learned from nor scored. {noun}: {some_of(units)}."
            )
    return told
