"""Steps that several loaders take."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from replications.common.data import Tables

DAY = pd.Timedelta(days=1)
INVENTED_DATES = (
    "The source has no dates, so they are invented: records follow one another at random "
    "distances. No two animals share a day, and neither weekday nor season means anything."
)
_FIRST_INVENTED_DAY = pd.Timestamp("1901-01-01")
_SHORTEST_PAUSE_DAYS = 60


def r_table(path: Path) -> pd.DataFrame:
    """The one data frame in an R file."""
    import rdata

    with warnings.catch_warnings():
        # R's dates and 64-bit integers arrive as plain numbers, which the loaders convert.
        warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
        (table,) = rdata.read_rda(path).values()
    return table.rename(columns=str).reset_index(drop=True)


def r_dates(days: pd.Series) -> pd.Series:
    return pd.to_datetime(days.astype(int), unit="D")


def invented_day_zero(record: pd.Series, day: pd.Series) -> pd.Series:
    """For each row, the date on which its record's `day` is zero. Records are laid end to end."""
    span = day.groupby(record).agg(["min", "max"])
    first, last = np.floor(span["min"]), np.ceil(span["max"])
    # RandomState, since its stream is the same in every version of NumPy.
    pause = _SHORTEST_PAUSE_DAYS + np.random.RandomState(0).randint(28, size=len(span))
    zero = (last - first + pause).cumsum() - last
    return _FIRST_INVENTED_DAY + record.map(zero).astype(int) * np.timedelta64(1, "D")


def daily_feeding(visits: pd.DataFrame) -> pd.DataFrame:
    """Each pig's days, but for its first and last, which may be only parts of days."""
    days = visits.groupby(["unit", "time", "group"], as_index=False).agg(
        intake=("intake", "sum"),
        visits=("intake", "size"),
        feeding_minutes=("minutes", "sum"),
        weight=("weight", "median"),
    )
    time = days.groupby("unit")["time"]
    return days[days["time"].between(time.transform("min"), time.transform("max"), "neither")]


def standard(**tables: pd.DataFrame) -> Tables:
    """With the types, order and row numbers that tables read from files have."""
    return {name: _as_read(table) for name, table in tables.items()}


def _as_read(table: pd.DataFrame) -> pd.DataFrame:
    types = dict.fromkeys(table.select_dtypes("number"), "float64")
    types |= {"unit": "str", "group": "str", "time": "datetime64[us]"}
    table = table.astype({name: kind for name, kind in types.items() if name in table})
    table = table.sort_values([name for name in ("unit", "time") if name in table])
    return table.set_axis(pd.RangeIndex(2, len(table) + 2))
