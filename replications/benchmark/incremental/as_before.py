"""Reads a piece of input as it would be read together with the earlier ones."""

import pandas as pd

from replications.benchmark.incremental.tail import Tail
from replications.common.data import Data, Tables
from replications.common.reading.identifiers import stem

_HOUR = pd.Timedelta(hours=1)


def spelt(
    tables: Tables, tail: Tail | None, lists: Tables, unit: str
) -> tuple[Tables, dict[str, str]]:
    """Cow 7 is the earlier cow_07, unless the two come side by side. And the names so changed."""
    known = pd.Index(tail.units if tail else [], dtype="str")
    names = pd.Index(pd.concat([table[unit] for table in tables.values()]).unique())
    if (strange := names[known.get_indexer(names) < 0]).empty:
        return tables, {}
    for table in lists.values():
        known = known.union(table[unit].unique())
    absent = {stem(name): name for name in known.difference(names)}
    strange = strange.difference(known)
    respelt = {name: absent.pop(stem(name)) for name in strange if stem(name) in absent}
    return {n: t.assign(**{unit: t[unit].replace(respelt)}) for n, t in tables.items()}, respelt


def on_the_clock(rows: pd.DataFrame, tail: Tail, new: Data) -> pd.DataFrame:
    """In the hour that autumn repeats, other readings for a known time are of its second pass."""
    if not (new.zone and new.clock):
        return rows
    unit, time = rows.iloc[:, 0], rows.iloc[:, 1]
    before, wall, after = (
        (time + shift).dt.tz_localize(new.clock).dt.tz_convert(new.zone).dt.tz_localize(None)
        for shift in (-_HOUR, 0 * _HOUR, _HOUR)
    )
    if not (first_pass := (wall == after) & ~unit.isin(unit[wall == before])).any():
        return rows
    again = first_pass & unit.isin(tail.add(rows[first_pass], visits=False).corrected)
    return rows.assign(**{time.name: time.mask(again, time + _HOUR)})
