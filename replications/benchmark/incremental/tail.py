"""Each unit's latest input rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

NEVER = np.datetime64("NaT", "us")


def moments(column: pd.Series) -> np.ndarray:
    """
    >>> str(moments(pd.Series(["2024Q3"]))[0])
    '2024-07-01T00:00:00.000000'
    """
    if len(column) and not pd.api.types.is_datetime64_dtype(column):
        column = column.astype("period[Q]").dt.start_time
    return column.to_numpy("datetime64[us]")


def usual(ends: np.ndarray) -> np.datetime64:
    """The middle one of some units' last times, since a few clocks may be wrong."""
    known = np.sort(ends[~np.isnat(ends)])
    return known[(len(known) - 1) // 2] if len(known) else NEVER


def _line(unit: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Complex numbers sort by one part and then the other."""
    line = np.empty(len(unit), dtype=complex)
    line.real, line.imag = unit, time.view(np.int64)
    return line


class Added(NamedTuple):
    tail: Tail
    changed: pd.Series
    """For each unit with a row that is new or corrected, the time of the earliest."""
    ends: np.ndarray
    """For each of the tail's units, its latest time among the rows, or NaT."""
    corrected: pd.Series
    """The unit of each row that replaces an earlier reading."""
    given: Tail
    is_fresh: np.ndarray
    """The rows, and for each whether it is new or corrected."""


@dataclass(frozen=True)
class Tail:
    table: pd.DataFrame
    """By unit and time, which are its first two columns. Units are categories, in order."""

    @classmethod
    def of(cls, rows: pd.DataFrame, units: pd.Index | None = None) -> Tail:
        """`units` are further names to number."""
        names, known = rows.iloc[:, 0], pd.Index([], dtype="str") if units is None else units
        if ((codes := known.get_indexer(names)) < 0).any():
            known = known.union(names.unique()).sort_values()
            codes = known.get_indexer(names)
        unsorted = cls(rows.assign(**{names.name: pd.Categorical.from_codes(codes, known)}))
        return unsorted[np.argsort(unsorted.line, kind="stable")]

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: np.ndarray) -> Tail:
        columns = {name: column.array[rows] for name, column in self.table.items()}
        return Tail(pd.DataFrame(columns, copy=False))

    @cached_property
    def units(self) -> pd.Index:
        return self.table.dtypes.iloc[0].categories

    @cached_property
    def unit(self) -> np.ndarray:
        return self.table.iloc[:, 0].array.codes

    @cached_property
    def time(self) -> np.ndarray:
        return moments(self.table.iloc[:, 1])

    @cached_property
    def line(self) -> np.ndarray:
        return _line(self.unit, self.time)

    @property
    def rows(self) -> pd.DataFrame:
        """As they were read."""
        return self.table.assign(**{self.table.columns[0]: self.units.array.take(self.unit)})

    def before(self, times: np.ndarray | np.datetime64 | None = None) -> np.ndarray:
        """For each unit, when its last row before that time, or of all, is. NaT if it has none."""
        if not len(self):
            return np.full(len(self.units), NEVER)
        units = np.arange(len(self.units))
        ends = units + 0.5 if times is None else _line(units, np.asarray(times, "datetime64[us]"))
        place = self.line.searchsorted(ends) - 1
        return np.where((place >= 0) & (self.unit[place] == units), self.time[place], NEVER)

    def since(self, times: np.ndarray, spare: float = 0) -> Tail:
        """Each unit's rows from its own time on. At NaT, all of them.

        If no more than the share `spare` would go, they stay, and nothing is copied.
        """
        units = np.arange(len(times), dtype=self.unit.dtype)
        counts = np.diff(self.unit.searchsorted(units), append=len(self))
        firsts = times.astype(self.time.dtype).view(np.int64)  # in which NaT is the lowest
        kept = self.time.view(np.int64) >= firsts.repeat(counts)
        return self if np.count_nonzero(kept) >= (1 - spare) * len(self) else self[kept]

    def without(self, units: pd.Index) -> Tail:
        kept = self[np.flatnonzero(~self.units.isin(units)[self.unit])]
        return kept._numbered(self.units.difference(units))

    def _numbered(self, units: pd.Index) -> Tail:
        if units.equals(self.units):
            return self
        names = self.table.iloc[:, 0]
        return Tail(self.table.assign(**{names.name: names.cat.set_categories(units)}))

    def add(self, rows: pd.DataFrame, visits: bool) -> Added:
        """A filled cell replaces the one of its unit and time. A visit counts once."""
        new = Tail.of(rows, self.units)
        old = self._numbered(new.units)
        new = new if visits else new._one_row_each()
        place = old.line.searchsorted(new.line)
        seen = np.flatnonzero(old.line.searchsorted(new.line, "right") > place)
        fresh, corrects = np.ones(len(new), dtype=bool), np.zeros(len(new), dtype=bool)
        order = np.arange(len(old))
        if len(seen) and visits:
            earlier = old.table[np.isin(old.line, new.line[seen])]
            fresh = ~_counted(new.table).isin(_counted(earlier))
        elif len(seen):
            earlier = old.table.iloc[place[seen], 2:].set_axis(seen)
            new = Tail(new.table.combine_first(earlier))
            later = new.table.loc[seen, earlier.columns.union(rows.columns[2:], sort=False)]
            earlier = earlier.reindex(columns=later.columns)
            differs = later.ne(earlier) & later.notna()
            corrects[seen] = (differs & earlier.notna()).any(axis=1)
            fresh[seen] = differs.any(axis=1)
            order[place[seen][fresh[seen]]] = -1
        order = np.insert(order, place[fresh], len(old) + np.flatnonzero(fresh))
        both = Tail(pd.concat([old.table, new.table], ignore_index=True))
        changed, first = np.unique(new.unit[fresh], return_index=True)
        return Added(
            both[order[order >= 0] if len(seen) else order],
            pd.Series(new.time[fresh][first], new.units[changed]),
            new.before(),
            pd.Series(new.units[new.unit[corrects]]),
            new,
            fresh,
        )

    def _one_row_each(self) -> Tail:
        """As in a batch, rows of one input that contradict each other count as missing."""
        if (firsts := np.diff(self.line, prepend=-1) != 0).all():
            return self
        same = self.table.iloc[:, 2:].groupby(firsts.cumsum() - 1)
        values = same.min().mask((same.min() < same.max()).any(axis=1))
        return Tail(self[np.flatnonzero(firsts)].table.assign(**values))


def _counted(visits: pd.DataFrame) -> pd.MultiIndex:
    """Equal visits in one input are as many visits."""
    content = pd.util.hash_pandas_object(visits, index=False)
    return pd.MultiIndex.from_arrays([content, content.groupby(content).cumcount()])
