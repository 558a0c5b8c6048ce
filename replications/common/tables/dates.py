"""Parsers of dates and times.

A cell is cut at its first colon. Even in millions of rows, the texts before it (a date and an
hour) and after it (minutes, seconds and an offset) are few, and each is parsed once.
"""

import re
from datetime import date as Day
from datetime import timedelta, timezone
from functools import lru_cache
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from replications.common.tables.cells import (
    NO_VALUE,
    DateOrder,
    Dialect,
    Unreadable,
    require,
)
from replications.common.tables.coded import whole

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_HEAD = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})[-/., ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})(?:,?[ t]+(\d{1,2}))?",
    re.ASCII,
)
_TAIL = re.compile(
    r"(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?",
    re.ASCII,
)
_DAY_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?", re.ASCII)
_DOTTED_CLOCK = r"(\d\d,?[ T]+\d{1,2})\.(\d\d)(?:\.(\d\d))?(\s*[AaPp]\.?[Mm]\.?)?$"
NOT_A_DATE = "is not a date; write it like 2024-03-31 14:00"
_NO_CLOCK = "has no time of day; write it like 2024-03-31 14:00"
_SWAPPED = (
    "may have its day and month swapped: a spreadsheet seems to have made dates of days 1 to 12, "
    "and left the others as text; import the original again, with the right order"
)
_ORDER_KEYS = "add data.date_order=day_first, month_first or year_first"
_MIDNIGHTS_BY_CHANCE = 3
_NO_DAY = np.datetime64("NaT", "us")
_NO_CHANCE = 0.002
_HOUR, _MINUTE = 3600 * 10**6, 60 * 10**6  # microseconds

Fields = tuple[str, str, str]


def moment(cells: pd.Series, dialect: Dialect) -> pd.Series:
    """A date and a time of day. With UTC offsets, all are put on the earliest one's clock.

    Some programs leave out the time at midnight, so a few cells may be dates alone.
    """
    times, has_clock = _times(cells, dialect)
    if not has_clock.any():
        require(cells, times.isna(), _NO_CLOCK)
    return times


def day_or_moment(cells: pd.Series, dialect: Dialect) -> pd.Series:
    """A date alone is that day's midnight."""
    return _times(cells, dialect)[0]


def stated_moment(cells: pd.Series, dialect: Dialect) -> pd.Series:
    """For events, where a date alone means that the time is unknown."""
    times, has_clock = _times(cells, dialect)
    require(cells, has_clock | times.isna(), f"{_NO_CLOCK}, or 00:01 for a true midnight")
    written = (_times(cells, dialect, as_written=True)[0] if times.dt.tz else times).dropna()
    if _too_many_midnights(written.drop_duplicates()):
        midnights = cells[written.index[written == written.dt.normalize()]]
        raise Unreadable(
            midnights,
            "is at midnight, like more rows than chance allows, so it seems to have no time of "
            "day; add the time, remove the row, or write 00:01 for a true midnight",
        )
    return times


def _too_many_midnights(times: pd.Series) -> bool:
    """Among the times on a whole hour, since people round them."""
    hours = times[times == times.dt.floor("h")].dt.hour
    if (midnights := (hours == 0).sum()) == len(times):
        return midnights >= _MIDNIGHTS_BY_CHANCE
    # Times that are all whole hours may be those of a few daily rounds.
    choices = hours.nunique() if len(hours) == len(times) else 24
    return midnights > 0 and _at_least(midnights, len(hours), 1 / choices) < _NO_CHANCE


def _at_least(count: int, trials: int, chance: float) -> float:
    """The binomial's upper tail, without SciPy, which takes longer to load than a file to check.

    >>> round(_at_least(2, 3, 0.5), 9), _at_least(3, 3, 1)
    (0.5, 1.0)
    """
    if chance == 1:
        return 1.0
    odds = np.arange(trials, 0, -1) / np.arange(1, trials + 1) * chance / (1 - chance)
    return float(np.exp(trials * np.log1p(-chance) + np.log(odds).cumsum()[count - 1 :]).sum())


def date(cells: pd.Series, dialect: Dialect) -> pd.Series:
    """A calendar day, as written. A time of day is ignored."""
    return _times(cells, dialect, as_written=True)[0].dt.normalize()


def _times(
    cells: pd.Series, dialect: Dialect, as_written: bool = False
) -> tuple[pd.Series, np.ndarray]:
    (head, heads), (tail, tails) = _cut(cells)

    def check(fine: np.ndarray, complaint: str) -> None:
        if not (fine := fine | absent).all():
            require(cells, pd.Series(fine, cells.index), complaint)

    heads = [text.lower() for text in heads]
    absent = np.array([not text or text in NO_VALUE for text in heads], dtype=bool)[head]
    found = [_HEAD.fullmatch(text) for text in heads]
    serial = np.array([bool(_DAY_NUMBER.fullmatch(text)) for text in heads], dtype=bool)
    check(~serial[head], "is not a date, but may be a spreadsheet's day number; format it as one")
    check(np.array([bool(match) for match in found], dtype=bool)[head], NOT_A_DATE)
    hours = np.array([int(m[4]) if m and m[4] else -1 for m in found], dtype=np.int8)[head]
    clocks = np.array([_clock(text) for text in tails]).reshape(-1, 3)
    past_the_hour, afternoon, ahead = clocks.T
    has_clock = np.array([bool(text) for text in tails], dtype=bool)[tail] & ~absent
    check(~np.isnan(past_the_hour)[tail] & (has_clock == (hours >= 0)), NOT_A_DATE)
    twelve_hour = ~np.isnan(afternoon)[tail]
    possible = (hours <= np.where(twelve_hour, 12, 23)) & (past_the_hour < _HOUR)[tail]
    check(possible, "is not a possible time of day")
    hours = np.where(twelve_hour, hours % 12 + 12 * (afternoon == 1)[tail], hours.clip(0))

    dates: list[Fields | None] = [(m[1], m[2], m[3]) if m else None for m in found]
    distinct = {fields for fields in dates if fields}
    if swapped := _half_converted(distinct):
        raise Unreadable(cells[np.array([fields in swapped for fields in dates])[head]], _SWAPPED)
    if (order := _order(distinct, dialect)) is None:
        doubtful = {fields for fields in distinct if _order_is_open(fields)}
        rows = np.array([fields in doubtful for fields in dates])[head]
        raise Unreadable(cells[rows], f"could be day-first or month-first; {_ORDER_KEYS}")
    calendar = {fields: np.datetime64(_day(fields, order), "us") for fields in distinct}
    days = np.array([calendar[fields] if fields else _NO_DAY for fields in dates], "datetime64[us]")
    check(~np.isnat(days)[head], "is not a possible date and time")
    times = days[head]
    times += hours.astype("timedelta64[h]")
    times += np.nan_to_num(past_the_hour).astype("timedelta64[us]")[tail]

    zoned = ~np.isnan(ahead)
    if as_written or not zoned.any():
        return pd.Series(times, cells.index), has_clock
    check(zoned[tail], "has no UTC offset, though other rows have one")
    check((np.abs(ahead) <= 14 * _HOUR)[tail], "has an impossible UTC offset")
    utc = pd.Series(times - np.nan_to_num(ahead).astype("timedelta64[us]")[tail], cells.index)
    clock = timezone(timedelta(microseconds=ahead[tail[utc.argmin()]]))
    return utc.dt.tz_localize("UTC").dt.tz_convert(clock), has_clock


def _cut(cells: pd.Series) -> list[tuple[np.ndarray, list[str]]]:
    """For each side of the first colon: every cell's code, and the distinct texts."""
    halves = pc.split_pattern(pa.array(cells, pa.large_string()), ":", max_splits=1)
    if halves.null_count or pc.min(pc.list_value_length(halves)).as_py() == 1:
        colon = cells.str.contains(":", regex=False)
        dotted = cells[~colon].str.replace(_DOTTED_CLOCK, r"\1:\2:\3\4", regex=True)
        dotted = dotted.str.replace(r":(\D*)$", r"\1", regex=True)
        cells = cells.fillna("").mask(~colon, dotted.fillna(""))
        return _cut(cells.mask(~cells.str.contains(":", regex=False), cells + ":"))
    sides = (whole(pc.list_element(halves, side)).dictionary_encode() for side in (0, 1))
    return [
        (side.indices.to_numpy().astype(np.intp), side.dictionary.to_pylist()) for side in sides
    ]


@lru_cache(2**13)  # each of a herd's files has the same
def _clock(tail: str) -> tuple[float, float, float]:
    """Microseconds past the hour, 1 for PM, and the UTC offset. What is not given is NaN."""
    if not (found := _TAIL.fullmatch(tail.lower())):
        return (np.nan if tail else 0), np.nan, np.nan
    minute, second, half, zone, sign, hours, minutes = found.groups()
    seconds = float((second or "0").replace(",", "."))
    past = int(minute) * _MINUTE + round(seconds * 10**6) if seconds < 60 else _HOUR
    ahead = int(hours or 0) * _HOUR + int(minutes or 0) * _MINUTE
    return (
        past,
        half == "p" if half else np.nan,
        (-ahead if sign == "-" else ahead) if zone or sign else np.nan,
    )


def _order_is_open(fields: Fields) -> bool:
    return (
        len(fields[0]) < 3 and fields[0].isdigit() and (fields[1].isdigit() or len(fields[2]) < 3)
    )


def _day(fields: Fields, order: DateOrder) -> Day | None:
    a, b, c = fields
    if len(a) == 4 and a.isdigit():
        order = "year_first"
    elif a.isalpha():
        order = "month_first"
    elif order == "year_first" and len(c) > 2:
        return None if b.isdigit() else _day(fields, "day_first")
    elif order == "month_first" and b.isalpha():
        order = "day_first"
    day, month, year = {"day_first": (a, b, c), "month_first": (b, a, c)}.get(order, (c, b, a))
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        number = int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
        return Day(century + int(year), number, int(day))
    except ValueError:
        return None


def _half_converted(dates: set[Fields]) -> set[Fields]:
    """A spreadsheet set to the other order turns days 1 to 12 into dates, and leaves the rest."""
    converted = {fields for fields in dates if len(fields[0]) == 4 and "".join(fields).isdigit()}
    left = [(a, b) for a, b, _ in dates - converted if a.isdigit() and b.isdigit()]
    if (
        left
        and all(max(map(int, pair)) > 12 for pair in left)
        and all(int(f[2]) <= 12 for f in converted)
    ):
        return {fields for fields in converted if int(fields[1]) != int(fields[2])}
    return set()


def _order(dates: set[Fields], dialect: Dialect) -> DateOrder | None:
    """The order that the dates themselves or the user settle. None if neither does."""
    if not (open_dates := [fields for fields in dates if _order_is_open(fields)]):
        return "day_first"
    readings = {order: [_day(f, order) for f in open_dates] for order in get_args(DateOrder)}
    days = {order: [day for day in read if day] for order, read in readings.items()}
    spans = {o: max(read) - min(read) for o, read in days.items() if len(read) == len(open_dates)}
    if not spans:  # the dates that fit no order are then reported
        return dialect.date_order or max(days, key=lambda order: len(days[order]))
    shortest = [order for order, span in spans.items() if span == min(spans.values())]
    if dialect.continuous:
        # A logger's days follow each other, though a note of its read-out may come weeks later.
        jumps = {o: (np.diff(sorted(set(days[o]))) > timedelta(1)).sum() for o in spans}
        fewest = [order for order in spans if jumps[order] == min(jumps.values())]
        candidates = [
            order for order in fewest if spans[order] == min(map(spans.__getitem__, fewest))
        ]
    elif dialect.date_order:
        return dialect.date_order
    else:
        # 21.04.08 is seldom a day of 2021: only where that packs the dates closer than the rest.
        rare = shortest != ["year_first"]
        candidates = [order for order in spans if not (rare and order == "year_first")]
        if candidates == ["year_first"]:
            return None  # as likely a mistyped day, such as 31.04.08
    if len({tuple(readings[order]) for order in candidates}) == 1:
        return candidates[0]
    return dialect.date_order
