"""What a standard table must hold, and the check of a table against it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replications.common.errors import UserError
from replications.common.tables import parsing, periods

ERROR_VALUES = (-888.88, -888.9, -888.0, -999.0, -999.9, -999.99, -9999.0, 9999.0, -99999.0)
"""What loggers write for a failed reading."""
_MIXER = 0x5851F42D4C957F2D  # odd, and with no pattern in its bits
TIMED = (parsing.moment, parsing.stated_moment, periods.any_time)


@dataclass(frozen=True)
class Column:
    name: str
    parse: Callable[[pd.Series, parsing.Dialect], pd.Series] = parsing.number
    """From the cells' text to values; raises `parsing.Unreadable`."""
    low: float = -math.inf
    high: float = math.inf
    unit: str = ""
    whole: bool = False
    required: bool = True
    """Whether the file must have the column."""
    blanks: bool = False
    """Whether a cell may be empty."""
    beside: str = ""
    """Another column that may hold a part of the value, such as a quarter's year."""
    known: bool = True
    """False for one of a schema's `others`, of which only the header is known."""


@dataclass(frozen=True)
class Schema:
    name: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    """Columns that no two rows may share."""
    min_rows: int = 1
    usual_key: tuple[str, ...] = ()
    """For a table without a key: optional columns that together would be one."""
    required: bool = True
    """Whether the data must have this table."""
    others: bool = False
    """Whether all further columns are read too, under their own headers."""
    visits: bool = False
    """Whether rows may share the key after all, as visits on one date do."""

    @property
    def unique_key(self) -> tuple[str, ...]:
        return () if self.visits else self.key

    @property
    def is_general(self) -> bool:
        """Whether its columns are so usual that tables of quite other things have them too."""
        return self.others or any(column.parse is periods.any_time for column in self.columns)

    @property
    def file(self) -> str:
        return f"{self.name}.csv"

    @property
    def moments(self) -> list[str]:
        """The columns that hold a date and a time of day."""
        return [c.name for c in self.columns if c.parse in TIMED]

    @property
    def identifiers(self) -> list[str]:
        return [column.name for column in self.columns if column.parse is parsing.text]

    @property
    def readings(self) -> list[Column]:
        """The columns of measurements that may be missing."""
        return [c for c in self.columns if c.blanks and c.parse is not parsing.text]

    @property
    def has_readings(self) -> bool:
        return self.others or bool(self.readings)

    @property
    def names(self) -> set[str]:
        """All that `data.columns` may rename."""
        besides = {column.beside for column in self.columns} | {"date" if self.moments else ""}
        return {column.name for column in self.columns} | besides - {""}


def cell_problem(file: str, column: str, cells: pd.Series, complaint: str) -> str:
    """A message that names the first bad cell, and counts the others.

    >>> cell_problem("a.csv", "heat", pd.Series([-5.0, -6.0], index=[7, 9]), "is negative")
    'a.csv, column heat, row 7: -5 is negative (and 1 more: row 9).'
    """
    first = cells.iloc[0]
    if pd.isna(first):
        shown = "the cell"
    else:
        shown = repr(first[:60]) if isinstance(first, str) else str(first).removesuffix(".0")
    others = ", ".join(map(str, cells.index[1:12])) + (", …" if len(cells) > 12 else "")
    more = f" (and {len(cells) - 1} more: row {others})" if others else ""
    return f"{file}, column {column}, row {cells.index[0]}: {shown} {complaint}{more}."


def refuse(problems: Iterable[str]) -> None:
    """Raises all the problems at once, if there are any."""
    if message := "\n".join(problems):
        raise UserError(message)


def sharing(table: pd.DataFrame, key: Sequence[str]) -> np.ndarray:
    """The rows whose key another row has too. Sorting finds the suspects faster than hashing.

    >>> sharing(pd.DataFrame({"cow": list("aaba"), "day": [1, 2, 1, 1]}), ["cow", "day"]).tolist()
    [True, False, False, True]
    """
    if _in_order(table, key):
        return np.zeros(len(table), dtype=bool)
    mixed = np.zeros(len(table), dtype=np.int64)
    for name in key:
        column = table[name]
        mixed *= _MIXER
        mixed += column.array.asi8 if column.dtype.kind == "M" else column.factorize()[0]
    ordered = np.sort(mixed)
    if not len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
        return np.zeros(len(table), dtype=bool)
    shared = pd.Index(mixed).isin(twice)
    shared[shared] = table.loc[shared, list(key)].duplicated(keep=False)
    return shared


def _in_order(table: pd.DataFrame, key: Sequence[str]) -> bool:
    """As most files are: animal by animal, each with rising times."""
    *units, last = key
    if table[last].dtype.kind != "M" or len(table) < 2:
        return False
    times = table[last].array.asi8
    starts = np.r_[True, times[1:] <= times[:-1]]
    for names in (table[name].array for name in units):
        starts[1:] |= names[1:] != names[:-1]
    if not units or 2 * np.count_nonzero(starts) > len(table):
        return not starts[1:].any()
    return not table[units].iloc[np.flatnonzero(starts)].duplicated().any()


def duplicate_problems(table: pd.DataFrame, key: Sequence[str], file: str) -> list[str]:
    if not key or not (shared := sharing(table, key)).any():
        return []
    keys = table.loc[shared, list(key)]
    repeats = keys[keys.duplicated()]
    first = keys.index[
        keys.duplicated(keep="last") & keys.isin(repeats[:1].to_dict("list")).all(axis=1)
    ][0]
    values = ", ".join(f"{name} {value}" for name, value in repeats.iloc[0].items())
    more = f" {len(repeats) - 1} more rows are duplicates." if len(repeats) > 1 else ""
    return [
        f"{file}, row {repeats.index[0]}: a duplicate of row {first} ({values}), with other "
        f"values. Correct or remove one of them.{more}"
    ]


def table_problems(
    table: pd.DataFrame, schema: Schema, file: str, unread: Mapping[str, pd.Index] | None = None
) -> list[str]:
    """Empty cells, impossible values, duplicate rows and too few rows.

    `unread` holds, by column, the rows whose cells have been complained of already.
    """
    problems = []
    for column in schema.columns:
        if column.name in table:
            values, skipped = table[column.name], (unread or {}).get(column.name, ())
            values = values.drop(skipped, errors="ignore") if len(skipped) else values
            problems += _column_problems(values, column, file)
        elif column.required and unread is None:
            problems.append(f"{file}: the column {column.name} is missing.")
    if schema.key and set(schema.key) <= set(table) and not schema.visits:
        problems += duplicate_problems(table[list(schema.key)].dropna(), schema.key, file)
    if len(table) < schema.min_rows:
        problems.append(f"{file}: too few rows: {len(table)}, where {schema.min_rows} are needed.")
    return problems


def extremes(values: pd.Series) -> tuple[float, float]:
    """NaN if there is no value. Far quicker than pandas' `min` and `max`."""
    numbers = values.to_numpy(dtype=float)
    return np.fmin.reduce(numbers, initial=np.nan), np.fmax.reduce(numbers, initial=np.nan)


def impossible(values: pd.Series, column: Column) -> Iterator[tuple[pd.Series, str]]:
    """For each way in which values may be impossible: whether each is, and the complaint."""
    if math.isfinite(column.low) or math.isfinite(column.high):
        lowest, highest = extremes(values)
        if lowest < column.low or highest > column.high:
            span = f"{column.low:g} to {column.high:g} {column.unit}".strip()
            hint = "; for Fahrenheit, put (°F) in the header" if column.unit == "°C" else ""
            outside = values.notna() & ~values.between(column.low, column.high)
            yield outside, f"is outside the possible range, {span}{hint}"
    if column.whole:
        yield values.notna() & (values != np.floor(values)), "is not a whole number"


def _column_problems(values: pd.Series, column: Column, file: str) -> list[str]:
    faults = [*impossible(values, column), *[(values.isna(), "is empty")] * (not column.blanks)]
    return [cell_problem(file, column.name, values[bad], why) for bad, why in faults if bad.any()]
