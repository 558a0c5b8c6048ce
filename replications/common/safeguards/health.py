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


def states(values: np.ndarray, units: ArrayLike, step_hours: float, limits: Limits) -> np.ndarray:
    """A `State` for each value. They are in the order of unit and time, and NaN where missing.

    A stretch is marked from its start, and a gap does not end it. `units` is broadcast.

    >>> states(np.array([1, 0, 0, np.nan, 0, 2, 0]), 0, 1, Limits(3, 24)).tolist()
    [0, 2, 2, 1, 2, 0, 0]
    """
    read = ~np.isnan(values)
    readings, unit = values[read], np.broadcast_to(units, values.shape)[read]
    begins = np.ones(len(readings), dtype=bool)
    begins[1:] = (np.abs(np.diff(readings)) > limits.flicker * np.abs(readings[1:])) | (
        unit[1:] != unit[:-1]
    )
    firsts = np.flatnonzero(begins)
    lengths = np.diff(firsts, append=len(readings))
    zero_steps, stuck_steps = (np.ceil(hours / step_hours - 1e-6) for hours in limits[:2])
    failed = np.select(
        [
            (readings[firsts] == 0) & (lengths >= zero_steps),
            lengths >= max(stuck_steps, limits.repeats),
        ],
        [np.int8(State.ZERO), np.int8(State.STUCK)],
    )
    found = np.full(values.shape, State.SILENT, dtype=np.int8)
    found[read] = failed.repeat(lengths)
    return found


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
