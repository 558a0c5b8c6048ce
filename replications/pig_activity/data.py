"""The standard table, and how its rows become one checked series for each animal."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from replications.benchmark.datasets import agroscope_cattle
from replications.common.data import Data, Tables
from replications.common.errors import UserError
from replications.common.report.words import by_reason, some_of
from replications.common.safeguards import health
from replications.common.tables import parsing
from replications.common.tables.schema import ERROR_VALUES, Column, Schema, refuse
from replications.pig_activity.series import (
    STEP,
    STEPS_PER_HOUR,
    Series,
    is_in_g,
    sum_vector,
    ten_minute_series,
)

AXES = ["x", "y", "z"]
# Other columns could hold the smaller ones; an axis is judged against the animal's usual reading.
_ERROR_CODES = (*ERROR_VALUES, -99, -99.9, -99.99, 99, 99.9, 99.99, 999, 999.9, 999.99)
MAX_DAYS = 731
_LONGEST = pd.Timedelta(days=MAX_DAYS)
MAX_ANIMALS = 2000
# Multiples of an animal's usual sum vector. In milli-g, -999 is an ordinary reading.
_CODE_ABOVE, _IMPOSSIBLE_ABOVE = 5, 100
_SLOWEST = 1.05  # steps from one reading to the next
_OTHER_UNIT_ABOVE = 8  # m/s² are 9.8 times g
# Gravity never lets an accelerometer read 0, 0, 0, so even one such reading is a fault.
# One that has fallen off may flicker in its last digit.
_LIMITS = health.Limits(zero_hours=0, stuck_hours=3, flicker=0.003)
REACH = pd.Timedelta(hours=_LIMITS.reach(_SLOWEST / STEPS_PER_HOUR))
"""How long new readings can take to show that a logger had failed."""

SCHEMAS = (
    Schema(
        "acceleration",
        (
            Column("animal", parsing.text),
            Column("time", parsing.moment),
            *(Column(axis, low=-1e9, high=1e9, blanks=True) for axis in AXES),
        ),
        key=("animal", "time"),
        min_rows=24,
    ),
)


@dataclass(frozen=True)
class Herd:
    series: dict[str, Series]
    notes: list[str]
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by animal."""
    states: dict[str, pd.Series] = field(default_factory=dict)
    """For every animal, the `health.State` of each step of its record, by the step's start."""

    @property
    def pooled(self) -> np.ndarray:
        return np.concatenate([series.interpolated for series in self.series.values()])

    @property
    def in_g(self) -> bool:
        return is_in_g(self.pooled)

    @property
    def unit(self) -> str:
        return "g" if self.in_g else "file units"

    def animal(self, number: int) -> str:
        """The animal in that place of the herd, counted from 1, or else the last."""
        return list(self.series)[min(number, len(self.series)) - 1]


def prepare(data: Data) -> Herd:
    """The animals that can be learned from."""
    herd = read_animals(data)
    if not herd.series:
        file = data.file("acceleration")
        refuse(f"{file}, animal {animal}: {why}" for animal, why in herd.left_out.items())
    _check_one_unit(herd.series, data.file("acceleration"))
    return herd


def read_animals(data: Data, is_new: bool = False) -> Herd:
    """An animal whose record cannot be used is left out, and does not stop the others.

    A new record may have pauses of any length, and loses only the rows with a far-off date.
    """
    file, table = data.file("acceleration"), data.tables["acceleration"]
    animals = table.groupby("animal").indices
    if len(animals) > MAX_ANIMALS:
        raise UserError(f"{file} has {len(animals):,} animals; the limit is {MAX_ANIMALS:,}.")
    herd, coded, failed, stray = Herd({}, []), [], {}, list[str]()
    # Shorter names first, so that animal 2 comes before animal 10.
    for name in sorted(animals, key=lambda name: (len(name), name)):
        rows = table.iloc[animals[name]].sort_values("time")
        if is_new and rows["time"].iloc[-1] - rows["time"].iloc[0] > _LONGEST:
            near = (rows["time"] - rows["time"].median()).abs() <= _LONGEST / 2
            stray += [name] * int((~near).sum())
            rows = rows[near] if near.any() else rows[-1:]
        times, lengths = rows["time"].to_numpy(), sum_vector(rows[AXES].to_numpy())
        is_code = _error_codes(rows[AXES].to_numpy(), lengths)
        coded += [(name, row) for row in sorted(rows.index[is_code])]
        hours = np.median(np.diff(times) / np.timedelta64(1, "h")) if len(rows) > 1 else 1
        read = np.where(is_code, np.nan, lengths)
        states = health.states(read, 0, float(hours), _LIMITS, times if is_new else None)
        failed[name], sound = states[states > health.State.SILENT], states == health.State.SOUND
        herd.states[name] = _by_step(times, states)
        try:
            _check_sound(states)
            _check_times(times[sound], rows.index[sound], 1 if is_new else 0.75)
            herd.series[name] = ten_minute_series(times[sound], lengths[sound])
        except UserError as error:
            herd.left_out[name] = str(error)
    herd.notes.extend(_notes(herd.series, table, coded))
    names = np.repeat(list(failed), [*map(len, failed.values())])
    herd.notes.extend(health.notes(np.concatenate([*failed.values()]), names, "x, y, z", "Animals"))
    if stray:
        told = f"{len(stray):,} rows dated over a year from their animal's others are left out"
        herd.notes.append(f"{told}. Animals: {some_of(dict.fromkeys(stray))}.")
    herd.notes.extend(left_out_notes(herd.left_out))
    return herd


def left_out_notes(left_out: dict[str, str]) -> list[str]:
    return [f"Animal {names} is left out: {why}." for why, names in by_reason(left_out).items()]


def _by_step(times: np.ndarray, states: np.ndarray) -> pd.Series:
    """A step is sound if any of its readings is. A wrong date leaves only the last reading."""
    if times[-1] - times[0] > np.timedelta64(MAX_DAYS, "D"):
        times, states = times[-1:], states[-1:]
    step = (times - np.datetime64(0, "m")) // STEP
    found = np.full(step[-1] - step[0] + 1, health.State.SILENT, dtype=np.int8)
    for state in (health.State.ZERO, health.State.STUCK, health.State.SOUND):
        found[step[states == state] - step[0]] = state
    starts = np.datetime64(0, "us") + np.arange(step[0], step[-1] + 1) * STEP
    return pd.Series(found, starts)


def _error_codes(axes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A logger's known codes for a failed reading, and any value that no animal could give."""
    suspect = np.isin(axes, _ERROR_CODES).sum(axis=1) > 0
    if not len(others := lengths[~suspect & (lengths > 0)]):
        return suspect
    usual, high = np.quantile(others, [0.5, 0.9])
    return (suspect & (lengths > _CODE_ABOVE * usual)) | (lengths > _IMPOSSIBLE_ABOVE * high)


def _check_sound(states: np.ndarray) -> None:
    if (sound := np.count_nonzero(states == health.State.SOUND)) < 2:
        if states.max() > health.State.SILENT:
            raise UserError(health.REASONS[states.max()])
        raise UserError(f"too few rows: {sound} have x, y and z, logger error values aside")


def is_constant(values: np.ndarray) -> bool:
    return bool(np.ptp(values) <= 1e-9 * np.abs(values).max())


def _check_times(times: np.ndarray, row_numbers: pd.Index, most_gaps: float) -> None:
    spans = np.diff(times)
    if (interval := np.median(spans / STEP)) > _SLOWEST:
        raise UserError(
            f"readings are {10 * interval:.0f} min apart, and ten-minute means need "
            "one at least every 10 min"
        )
    longest, total = spans.argmax(), times[-1] - times[0]
    days = total / np.timedelta64(1, "D")
    gap = (
        f"The longest gap is from {pd.Timestamp(times[longest])} (row {row_numbers[longest]}) to "
        f"{pd.Timestamp(times[longest + 1])} (row {row_numbers[longest + 1]})"
    )
    if days > MAX_DAYS:
        raise UserError(f"the record spans {days:,.0f} days, over {MAX_DAYS}. {gap}")
    if spans[spans > 2 * STEP].sum() > most_gaps * total:
        raise UserError(
            f"over three quarters of the record is gaps. {gap}. Correct a wrong date, or "
            "give separate recordings separate names"
        )


def _check_one_unit(herd: dict[str, Series], file: str) -> None:
    levels = pd.Series({name: np.median(series.carried) for name, series in herd.items()})
    if levels.max() > _OTHER_UNIT_ABOVE * levels.min():
        raise UserError(
            f"{file}: the usual sum vector is {levels.min():.3g} for animal {levels.idxmin()} and "
            f"{levels.max():.3g} for animal {levels.idxmax()}. Use one unit for all animals."
        )


def _notes(herd: dict[str, Series], table: pd.DataFrame, coded: list[tuple[str, int]]) -> list[str]:
    measured = np.concatenate([np.empty(0, bool), *(series.measured for series in herd.values())])
    notes = [
        f"Animals: {len(herd):,}. Their {len(table):,} rows make {len(measured):,} ten-minute "
        f"steps, of which {(~measured).sum():,} have no reading. The published protocol "
        "interpolates those and scores them; the fair test never scores them."
    ]
    if empty := table[AXES].isna().any(axis=1).sum():
        notes.append(f"Rows with an empty axis, treated as missing: {empty:,}.")
    if coded:
        # Each animal may have a file of its own, so a row's number is not enough.
        rows = [str(row) for name, row in coded if name == coded[0][0]]
        first = ", ".join(rows[:5]) + (", …" if len(rows) > 5 else "")
        others = " and in others" * (len(rows) < len(coded))
        notes.append(
            f"Rows with a logger error value, such as {ERROR_VALUES[0]}, treated as missing: "
            f"{len(coded):,} (row {first}), in animal {coded[0][0]}{others}."
        )
    return notes


def _load_cattle(folder: Path) -> Tables:
    table = agroscope_cattle.acceleration(folder)
    return {"acceleration": table.set_axis(table.index + 2)}


AGROSCOPE_CATTLE = agroscope_cattle.DATA.for_study(
    description=f"another species: {agroscope_cattle.DATA.description}",
    load=_load_cattle,
    notes=agroscope_cattle.DATA.notes,
)
