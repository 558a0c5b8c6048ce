"""From a user's rows to one row for each unit and step that has any."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.tasks import columns
from replications.benchmark.tasks.layout import Layout, Ordered, Pauses, ordered
from replications.benchmark.tasks.spans import Span, own_step
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.report.words import listed

_ENOUGH_FOR_A_SUM, _ENOUGH_FOR_A_MEAN = 0.9, 0.5  # of a step's regular rows
_SECOND = np.timedelta64(1, "s")
_OUTAGE = np.timedelta64(24, "h")
_FAR = np.timedelta64(21, "D")


class Steps(NamedTuple):
    """In the order of unit and time."""

    units: np.ndarray
    unit: np.ndarray
    time: np.ndarray
    since: np.ndarray
    """Steps since the row before, which for a unit's first row means nothing."""
    values: np.ndarray
    source: np.ndarray
    """The place in the table of each step's last row."""
    logging: np.ndarray | None
    """For visits: the times of all. A step without one, while the log ran, has a sum of zero."""
    pauses: Pauses | None
    until: np.ndarray
    """By unit: a step that ends later is still under way. NaT where each row is a whole step."""
    notes: list[str]


def on_grid_clock(times: pd.Series, data: Data, step: Span) -> pd.Series:
    """Days and longer steps follow the farm's wall clock, where its zone is known."""
    if not (data.zone and data.clock and step.hours >= 24):
        return times
    return times.dt.tz_localize(data.clock).dt.tz_convert(data.zone).dt.tz_localize(None)


def aggregate(data: Data, layout: Layout, own: Span | None, forgiving: bool) -> Steps:
    """`own` is the interval of the rows, or None for visits."""
    table, file, step = data.tables["series"], data.file("series"), layout.step
    rows = ordered(table.assign(time=on_grid_clock(table["time"], data, step)))
    values = np.empty((len(table), len(layout.sensors)), order="F")
    for place, name in enumerate(layout.sensors):
        column = columns.as_in_training(name, table, file)
        # Clipping spares `take` a buffer.
        columns.numbers(table, column, file).take(rows.order, out=values[:, place], mode="clip")
    is_first = np.r_[True, rows.unit[1:] != rows.unit[:-1]]
    pauses = np.diff(rows.time, prepend=rows.time[:1]) / _SECOND
    notes, usual, until = [], layout.pauses, np.full(len(rows.units), "NaT", "datetime64[us]")
    if own and (again := np.flatnonzero(~is_first & (pauses == 0))).size:
        notes += _settle_clashes(values, again, table.iloc[rows.order], file, forgiving)

    if own == step and not step.months:
        # Each record keeps its own phase, since a logger may restart off its interval.
        since, time = np.rint(pauses / step.seconds).astype(np.int64), rows.time
    else:
        # By its end, so that a row which runs over into the next step is not known too early.
        reach = 0.75 * own.hours * 3600 if own and not own.months and own != step else 0
        number = step.number(rows.time + round(reach) * _SECOND)
        since, time = np.diff(number, prepend=0), step.start(number)
    begins, unit, source = is_first | (since > 0), rows.unit, rows.order
    if own != step or not begins.all():
        firsts, summed = np.flatnonzero(begins), np.isin(layout.sensors, layout.summed)
        lasts = np.r_[firsts[1:], len(time)] - 1
        counts = np.add.reduceat(~np.isnan(values), firsts, dtype=np.int32)
        sums = np.add.reduceat(np.nan_to_num(values), firsts)
        values = sums / np.where(counts, counts, np.nan)
        if own:
            lengths = (step.after(time[lasts]) - time[lasts]) / _SECOND
            parts = (lengths / (own.hours * 3600))[:, None]
            parts = parts.round() if own.months else parts
            sparse = np.isin(layout.sensors, layout.sparse)
            values = np.where(summed, values * np.where(sparse, counts, parts), values)
            covered = np.where(sparse, (lasts - firsts + 1)[:, None], counts)
            needed = np.where(summed, _ENOUGH_FOR_A_SUM, _ENOUGH_FOR_A_MEAN * ~sparse) * parts
            values[covered < needed] = np.nan
        else:
            values = np.where(summed & (counts > 0), sums, values)
            if usual:  # in new data, a long pause ends a unit's log, whatever may follow
                is_first = is_first | (pauses > usual.longest)
            cut_short, usual = _cut_short(rows.time, is_first, pauses, time, step, usual)
            values[np.ix_(np.logical_or.reduceat(cut_short, firsts), summed)] = np.nan
        if forgiving and own != step:
            ran_on = 1.25 * 3600 * own.hours if own else usual.at_the_end if usual else 0
            until = _present(rows, step) + round(ran_on) * _SECOND
        notes.append(_how(len(table), len(firsts), own, layout))
        unit, time, since, source = unit[lasts], time[lasts], since[firsts], source[lasts]
    logging = None if own else np.unique(rows.time)
    return Steps(rows.units, unit, time, since, values, source, logging, usual, until, notes)


def _present(rows: Ordered, step: Span) -> np.ndarray:
    """By unit, the latest time of all. But one clock that is weeks ahead ends no other's step."""
    ends = rows.time[np.diff(rows.unit, append=-1) != 0]
    far = np.sort(ends)[-2 if len(ends) > 2 else -1] + _FAR + round(3 * 3600 * step.hours) * _SECOND
    return np.maximum(ends, rows.time[rows.time < far].max())


def interval_of(data: Data) -> Span | None:
    rows = ordered(data.tables["series"])
    return own_step(rows.time, rows.unit)


def was_logged(logging: np.ndarray, starts: np.ndarray, step: Span) -> np.ndarray:
    """For steps without a visit: whether they lie outside every day-long silence of all units."""
    before = logging[(logging.searchsorted(starts) - 1).clip(0)]
    following = logging[logging.searchsorted(starts).clip(max=len(logging) - 1)]
    return (following - before <= _OUTAGE) | (following < step.after(starts))


def _settle_clashes(
    values: np.ndarray, again: np.ndarray, table: pd.DataFrame, file: str, forgiving: bool
) -> list[str]:
    """Of regular rows that share a time: copies count once, and different readings are a fault."""
    earlier, later = values[again - 1], values[again]
    differ = again[(np.abs(earlier - later) > 0).any(axis=1)]
    if len(differ) and not forgiving:
        first, row = table.index[differ[0] - 1], table.iloc[differ[0]]
        raise UserError(
            f"{file}, row {row.name}: a duplicate of row {first} (unit {row['unit']}, time "
            f"{row['time']}), with other values. Correct or remove one of them."
            + f" {len(differ) - 1:,} more rows are duplicates."
            * (len(differ) > 1)
        )
    values[again] = np.where(np.isnan(earlier), later, np.nan)
    values[differ - 1] = values[differ] = np.nan
    told = f"Times that are there twice with different values count as missing: {len(differ):,}."
    return [told] * bool(len(differ))


def _cut_short(
    times: np.ndarray,
    is_first: np.ndarray,
    pauses: np.ndarray,
    starts: np.ndarray,
    step: Span,
    usual: Pauses | None,
) -> tuple[np.ndarray, Pauses]:
    """The visits at which a unit's log, or the whole log, starts or stops well inside a step."""
    dated = usual.dated if usual else bool((times == times.astype("datetime64[D]")).all())
    if dated:
        times, pauses = times + _OUTAGE // 2, np.full(len(times), 86_400 / 2)
    before, after = (times - starts) / _SECOND, (step.after(starts) - times) / _SECOND
    logged = np.sort(times)
    usual = usual or _usual_pauses(logged, pauses[~is_first], step, dated)
    of_one, of_all = usual.of_one, usual.of_all
    off = (np.diff(logged) > _OUTAGE) & usual.daily
    resumed, stopped = logged[np.r_[True, off]], logged[np.r_[off, True]]
    stretch = stopped.searchsorted(times)
    is_last = np.r_[is_first[1:], True]
    begins = (is_first & (before > of_one)) | ((resumed[stretch] - starts) / _SECOND > of_all)
    ends = (is_last & (after > of_one)) | (after - (stopped[stretch] - times) / _SECOND > of_all)
    return begins | ends, usual


def _usual_pauses(logged: np.ndarray, own: np.ndarray, step: Span, dated: bool) -> Pauses:
    of_one = np.quantile(own, 0.99) if len(own) else np.inf
    silences = np.diff(logged) / _SECOND
    off = silences > 86_400
    # The longest silence of a usual day, with room to spare.
    by_day = pd.Series(silences[~off]).groupby(logged[1:][~off].astype("datetime64[D]")).max()
    by_day = by_day[by_day.between(0, 86_400, "neither")]
    of_all = min(by_day.max(), 2 * by_day.median()) if len(by_day) else of_one
    daily = step.hours <= 24 or silences[off].sum() <= 0.25 * silences.sum()
    return Pauses(float(of_one), float(of_all), bool(daily), dated)


def _how(rows: int, steps: int, own: Span | None, layout: Layout) -> str:
    averaged = [name for name in layout.sensors if name not in layout.summed]
    ways = [f"the sum of {listed(layout.summed)}"] * bool(layout.summed)
    ways += [f"the mean of {listed(averaged)}"] * bool(averaged)
    if own:
        rule = "A mean needs half of its step's rows. A sum needs nine tenths, and is scaled up."
        if layout.sparse:
            rule += f" Read less often, and so taken as they come: {listed(layout.sparse)}."
    else:
        rule = (
            "A step without a row has a sum of zero, unless no unit has a row for over a day. A "
            "step that the log covers only in part has no sum."
        ) * bool(layout.summed)
    made = f"{rows:,} rows make {steps:,} steps of {layout.step}, by {' and by '.join(ways)}."
    return f"{made} {rule}".strip()
