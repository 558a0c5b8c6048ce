"""Each cow's counts on a regular interval, with those of a failed sensor taken out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common.errors import UserError
from replications.common.report.words import by_reason, some_of
from replications.common.safeguards import health
from replications.common.tables.schema import cell_problem

MAX_CHANGES_PER_MINUTE = 10
LIMITS = health.Limits(zero_hours=18, stuck_hours=24)
_MINUTE = pd.Timedelta(minutes=1)
_USUAL_MINUTES = np.array([1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 45, 60, 90, 120, 180, 240, 360])
_OFF_GRID = 0.25  # of an interval
_ROWS_TO_SHOW_AN_INTERVAL = 12


class Counts(NamedTuple):
    rows: pd.DataFrame
    """Sorted by cow and time, with `state` and `slot`, which counts the intervals.

    A count that is not sound is NaN.
    """
    interval: pd.Timedelta
    jitter: pd.Timedelta
    """How far a time stamp may be off."""
    left_out: dict[str, str]
    """Why, by cow."""
    notes: list[str]


def sound_counts(
    postures: pd.DataFrame, file: str, model_step: pd.Timedelta | None = None
) -> Counts:
    """A row takes the nearest whole interval after the one before, so a logger may restart.

    New data give their `model_step`, which is taken for the interval of cows with one row each.
    """
    # Categories sort, group and join several times faster than text.
    rows = postures.astype({"cow": "category"}).sort_values(["cow", "time"])
    cow, names = rows["cow"].cat.codes.to_numpy(), rows["cow"].cat.categories.to_numpy(dtype=str)
    follows = np.diff(cow, prepend=-1) == 0
    gaps = (rows["time"].diff() / _MINUTE).to_numpy()
    if model_step is None or follows.any():
        minutes = _interval(gaps[follows], cow[follows], file)
    else:
        minutes = model_step / _MINUTE
    steps = np.where(follows, np.floor(gaps / minutes + 0.5), 1)
    off = np.where(follows, np.abs(gaps / minutes - steps), 0)

    faults = _on_other_intervals(cow[follows], steps[follows], off[follows], len(names), minutes)
    left_out = {str(names[n]): why for why, cows in faults.items() for n in cows}
    kept = ~np.isin(names, list(left_out))[cow]
    if not kept.any():
        raise UserError(
            f"{file}, column time: no cow can be used. {' '.join(left_out_notes(left_out))}"
        )
    notes = []
    if len(moved := cow[kept & (off > _OFF_GRID) & (steps > 0)]):
        notes.append(
            f"Records that go on off their interval of {minutes:g} min, as after a restart, are "
            f"moved to the nearest interval. Cows: {some_of(names[np.unique(moved)])}."
        )
    if doubled := (kept & (steps == 0)).sum():
        notes.append(f"{doubled:,} rows within half an interval of another are left out.")
    kept &= steps > 0
    rows = rows.assign(slot=steps.cumsum().astype(int))[kept]

    counts = _possible(rows["posture_changes"], minutes, file, notes)
    times = None if model_step is None else rows["time"].to_numpy()
    states = health.states(counts, cow[kept], minutes / 60, LIMITS, times)
    failed = states > health.State.SILENT
    notes += health.notes(states[failed], names[cow[kept][failed]], "posture_changes", "Cows")
    rows = rows.assign(posture_changes=np.where(failed, np.nan, counts), state=states)
    jitter = np.clip(np.quantile(off[kept], 0.9) * minutes, 1, None)
    return Counts(rows, minutes * _MINUTE, min(jitter, minutes / 10) * _MINUTE, left_out, notes)


def left_out_notes(left_out: dict[str, str]) -> list[str]:
    return [f"Cows left out ({why}): {cows}." for why, cows in by_reason(left_out).items()]


def _interval(gaps: np.ndarray, cow: np.ndarray, file: str) -> float:
    """The commonest gap, in minutes. Where stamps wander, the usual interval that is nearest."""
    if not len(gaps):
        raise UserError(f"{file}: too few rows: no cow has more than one.")
    # A vote for each cow, or one fast logger would outvote the others.
    votes = 1 / np.maximum(np.bincount(cow), _ROWS_TO_SHOW_AN_INTERVAL)[cow]
    commonest = pd.Series(votes).groupby(gaps.round()).sum().idxmax()
    if not 1 <= commonest <= 24 * 60:
        raise UserError(f"{file}, column time: rows must be between 1 minute and 24 hours apart.")
    near = gaps[np.abs(gaps / commonest - 1) <= 0.5]
    if np.mean(near.round() == commonest) > 0.75:
        return float(commonest)
    middle = np.median(near)
    usual = _USUAL_MINUTES[np.abs(_USUAL_MINUTES - middle).argmin()]
    return float(usual if abs(usual / middle - 1) < 0.1 else middle.round())


def _on_other_intervals(
    cow: np.ndarray, steps: np.ndarray, off: np.ndarray, cows: int, minutes: float
) -> dict[str, np.ndarray]:
    """By reason, the cows whose counts are for other lengths of time than the herd's."""
    gaps, single, uneven = (
        np.bincount(cow, which, cows)
        for which in (None, steps <= 1, (off > _OFF_GRID) | (steps == 0))
    )
    enough = gaps >= _ROWS_TO_SHOW_AN_INTERVAL
    faults = {
        f"rows are always further apart than the herd's {minutes:g} min": single == 0,
        f"rows do not keep the herd's interval of {minutes:g} min": uneven > gaps / 5,
    }
    return {
        why: np.flatnonzero(at) for why, holds in faults.items() if (at := holds & enough).any()
    }


def _possible(counts: pd.Series, minutes: float, file: str, notes: list[str]) -> np.ndarray:
    impossible = counts > MAX_CHANGES_PER_MINUTE * minutes
    if impossible.any():
        complaint = f"changes are impossible in {minutes:g} min"
        problem = cell_problem(file, "posture_changes", counts[impossible].sort_index(), complaint)
        if impossible.sum() > counts.count() / 2:
            raise UserError(problem)
        notes.append(f"{problem} Such counts are treated as missing.")
    return counts.mask(impossible).to_numpy(dtype=float)
