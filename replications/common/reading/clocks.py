"""Puts all times on one clock, whatever their UTC offsets and daylight saving."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from replications.common.errors import UserError
from replications.common.tables.cells import Unreadable, require

_OFFSET = re.compile(r"(?:gmt|utc)?\s*(?:([-+−])\s*(0?\d|1[0-4])(?::?([0-5]\d))?)?", re.IGNORECASE)
REMEDY = (
    "add the farm's zone, as in data.timezone=Europe/Copenhagen, or for a clock that never "
    "changes its offset, as in data.timezone=GMT+01:00"
)
_HOUR = np.timedelta64(1, "h")
_FORWARD_MONTHS, _BACK_MONTHS = (3, 9, 10), (4, 10, 11)  # north and south

Times = tuple[pd.Series, Sequence[pd.Series]]
"""One file's times without a zone, and the columns that tell its animals apart."""


def zone_named(name: str) -> tzinfo:
    """
    >>> str(zone_named("GMT-06:00")), str(zone_named("Europe/Madrid"))
    ('UTC-06:00', 'Europe/Madrid')
    """
    if found := _OFFSET.fullmatch(name):
        ahead = timedelta(hours=int(found[2] or 0), minutes=int(found[3] or 0))
        return timezone(ahead if found[1] in ("+", None) else -ahead)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UserError(f"The time zone {name!r} is unknown; {REMEDY}.") from error


def in_zone(times: pd.Series, zone: tzinfo, units: Sequence[pd.Series] = ()) -> pd.Series:
    """Wall-clock times as moments. `units` tell apart the animals or pens.

    In the hour that autumn repeats, the rows' order says which is which. Where a unit's rows are
    in no order, those of that hour become missing.
    """
    if isinstance(zone, timezone):
        return times.dt.tz_localize(zone)
    summer, winter = (
        times.dt.tz_localize(zone, ambiguous=np.full(len(times), is_summer), nonexistent="NaT")
        for is_summer in (True, False)
    )
    require(times, summer.notna(), f"is a time that the clocks of {zone} skipped; {REMEDY}")
    repeated = times.notna() & (summer != winter)
    if not repeated.any():
        return summer
    for _, own in times.groupby(list(units) or np.zeros(len(times)), sort=False):
        twice, others = own[repeated[own.index]], own[~repeated[own.index]].dropna()
        ascending, descending = others.is_monotonic_increasing, others.is_monotonic_decreasing
        twice = twice if ascending else twice[::-1]
        for _, night in twice.groupby(twice.dt.date):
            if len(night) > 1 and not (ascending or descending):
                summer[night.index] = pd.NaT
            elif len(night) == 1:
                # A lone row takes the reading that is nearer the middle of its neighbours.
                row, time = night.index[0], night.iloc[0]
                if (others < time).any() and (others > time).any():
                    before = summer[others[others < time].idxmax()]
                    middle = before + (summer[others[others > time].idxmin()] - before) / 2
                    summer[row] = min(summer[row], winter[row], key=lambda t: abs(t - middle))
            else:
                set_back = (night < night.shift()).cummax()
                again = night.index[set_back if set_back.any() else night.duplicated()]
                summer[again] = winter[again]
    return summer


def require_steady(
    times: pd.Series, units: Sequence[pd.Series] = (), steady: Collection[np.datetime64] = ()
) -> None:
    """Refuses times without a zone that skip or repeat the hour at which clocks change.

    On the days in `steady`, they are known not to have changed.
    """
    stamps, hours = _in_hours(times.to_numpy())
    why = f"as when clocks change for daylight saving; {REMEDY}"
    steps = np.diff(hours) // _HOUR
    after = hours[2:-1][(steps[:-2] == 1) & (steps[1:-1] == 2) & (steps[2:] == 1)]
    after = after[_could_change_clocks(after - _HOUR, _FORWARD_MONTHS, steady)]
    if len(after := after[[_one_unit_runs_through(hour, stamps, units) for hour in after]]):
        raise Unreadable(times[np.isin(stamps, after)], f"follows an hour without rows, {why}")
    if len(jumps := _slow_jumps(times, units, stamps, hours, steady)):
        raise Unreadable(jumps, f"is an hour off the interval of the rows around it, {why}")
    if len(nights := hours[_could_change_clocks(hours, _BACK_MONTHS, steady)]):
        rows = pd.concat([*units, times], axis=1)[np.isin(stamps, nights)]
        if len(again := rows[rows.duplicated()]):
            raise Unreadable(again.iloc[:, -1], f"comes twice, {why}")


def _one_unit_runs_through(
    after: np.datetime64, stamps: np.ndarray, units: Sequence[pd.Series]
) -> bool:
    """Events of many animals, scattered over the hours, leave one empty by chance."""
    near = (stamps >= after - 3 * _HOUR) & (stamps <= after + _HOUR)
    by = [unit.to_numpy()[near] for unit in units] or np.zeros(near.sum())
    return pd.Series(stamps[near]).groupby(by).nunique().max() == 4


def _in_hours(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each time's hour, and the distinct ones in order."""
    ticks = _HOUR.astype(times.dtype.str.replace("M", "m")).astype(np.int64)
    stamps = (times.view(np.int64) // ticks).view("datetime64[h]")  # `astype` is slow
    stamps[np.isnat(times)] = np.datetime64("NaT", "h")
    numbers = stamps.view(np.int64)
    changed = np.r_[numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]]
    hours = np.sort(pd.unique(changed)).view("datetime64[h]")
    return stamps, hours[~np.isnat(hours)]


def _slow_jumps(
    times: pd.Series,
    units: Sequence[pd.Series],
    stamps: np.ndarray,
    hours: np.ndarray,
    steady: Collection[np.datetime64],
) -> pd.Series:
    """In rows that are two hours or more apart, a change of clocks shows as one odd step."""
    days = np.unique(hours.astype("datetime64[D]"))
    if not _could_change_clocks(days + _HOUR, _FORWARD_MONTHS + _BACK_MONTHS, steady).any():
        return times[:0]
    first = times.head(10**5)
    first = first[units[0].head(10**5).isin(units[0].head(1))] if units else first
    if first.head(1000).sort_values().diff().median() <= _HOUR:
        return times[:0]
    for months, change in [(_FORWARD_MONTHS, _HOUR), (_BACK_MONTHS, -_HOUR)]:
        for day in days[_could_change_clocks(days + _HOUR, months, steady)]:
            near = times[np.abs(stamps - day) <= 72 * _HOUR].sort_values()
            by = [unit[near.index] for unit in units] or np.zeros(len(near))
            step = near.groupby(by).diff()
            usual, following = step.groupby(by).shift(), step.groupby(by).shift(-1)
            spans = (near >= day + _HOUR) & (near - step <= day + 3 * _HOUR)
            odd = (usual > _HOUR) & (usual == following) & (step == usual + change)
            if (spans & odd).any():
                return near[spans & odd].sort_index()
    return times[:0]


def steady_days(records: Iterable[Times]) -> frozenset[np.datetime64]:
    """The Sundays on which no fewer animals' rows run steadily through the night than jump."""
    steady, jumping = Counter[np.datetime64](), Counter[np.datetime64]()
    for times, units in records:
        stamps = times.to_numpy()
        days = pd.unique(stamps[~np.isnat(stamps)].astype("datetime64[D]").view(np.int64))
        days = days.view("datetime64[D]")
        for day in days[_could_change_clocks(days + _HOUR, _FORWARD_MONTHS + _BACK_MONTHS)]:
            near = np.abs(stamps - day) <= 72 * _HOUR
            by = [unit.to_numpy()[near] for unit in units] or np.zeros(near.sum())
            for _, own in times[near].groupby(by):
                off = abs(_hours_gained(np.sort((own.to_numpy() - day) / _HOUR)))
                steady[day] += off < 0.25
                jumping[day] += 0.75 < off < 1.25
    return frozenset(day for day in steady if steady[day] >= max(1, jumping[day]))


def _hours_gained(hours: np.ndarray) -> float:
    """By a clock from before 01:00 until 04:00, if its rows come at their usual interval.

    >>> _hours_gained(np.array([-1.0, 0, 1, 3, 4, 5])), _hours_gained(np.array([2.0, 3, 4]))
    (1.0, nan)
    """
    first, last = np.searchsorted(hours, [1, 4]) - [1, 0]
    if first < 0 or last == len(hours):
        return np.nan
    return float(hours[last] - hours[first] - (last - first) * np.median(np.diff(hours)))


def could_come_twice(times: pd.Series, zone: tzinfo | None) -> np.ndarray:
    """The wall-clock times that autumn repeats in this zone, or might in an unknown one."""
    if zone is None:
        return _could_change_clocks(times.to_numpy(), _BACK_MONTHS)
    return times.dt.tz_localize(zone, "NaT", "shift_forward").isna().to_numpy()


def _could_change_clocks(
    hours: np.ndarray, months: Sequence[int], steady: Collection[np.datetime64] = ()
) -> np.ndarray:
    days = hours.astype("datetime64[D]")
    hour = hours.astype("datetime64[h]").view(np.int64) % 24
    month = days.astype("datetime64[M]").view(np.int64) % 12 + 1
    nights = np.is_busday(days, "Sun") & np.isin(month, months) & (hour >= 1) & (hour <= 3)
    return nights & ~np.isin(days, list(steady)) if steady else nights


def one_clock(columns: Sequence[tuple[str, pd.Series]], zone: tzinfo | None) -> tzinfo | None:
    """The fixed offset of the earliest time, in `zone` if given; None if no time has an offset.

    Columns are by file.
    """
    zoned = [(file, times) for file, times in columns if times.dt.tz and times.notna().any()]
    if not zoned:
        return None
    for file, times in columns:
        if times.dt.tz is None and times.notna().any():
            raise UserError(
                f"{file}, column {times.name}: the times have no UTC offset, but those of "
                f"{zoned[0][0]} have; {REMEDY}."
            )
    earliest = min(times.min() for _, times in zoned)
    return timezone(earliest.tz_convert(zone or earliest.tz).utcoffset())
