"""In `predict`'s input, one sensor's faults become missing readings, and block no other animal.

Whether they are one sensor's or the whole table's is judged once all its files are read.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.common.report.words import some_of
from replications.common.tables.schema import Column, Schema, cell_problem, impossible, sharing

_MORE_THAN_GLITCHES = 0.1  # of an animal's rows
_MOST_ERROR_VALUES = 3  # different ones, from one failing sensor
_CLASH = "is there twice, with different values"


class Fault(NamedTuple):
    column: str
    problem: str
    """With the file, the column and the rows."""
    cells: dict[str, int]
    """How many, by animal."""
    noun: str
    """The name of the column of animals, if there is one."""

    def __str__(self) -> str:
        whose = f"{self.noun.capitalize()} {some_of(self.cells)}".strip()
        return f"{whose}: {self.problem}" if whose else self.problem


@dataclass
class Faults:
    """Those of one table."""

    found: list[Fault] = field(default_factory=list)
    rows: Counter[str] = field(default_factory=Counter)
    """How many were read, by animal."""

    def add(self, file: str, header: str, cells: pd.Series, why: str, units: pd.Series) -> None:
        """`cells` are named after their column. `units` holds the animal of each."""
        if len(cells):
            problem, noun = cell_problem(file, header, cells, why), str(units.name or "")
            self.found.append(Fault(str(cells.name), problem, by_unit(units), noun))

    def extend(self, others: Faults) -> None:
        self.found += others.found
        self.rows.update(others.rows)

    def of_the_whole(self) -> Iterator[str]:
        """The problems of each column that is faulty in most rows, or for most animals."""
        for column in dict.fromkeys(fault.column for fault in self.found):
            own = [fault for fault in self.found if fault.column == column]
            bad = Counter[str]()
            for fault in own:
                bad.update(fault.cells)
            least = {unit: _MORE_THAN_GLITCHES * self.rows[unit] for unit in bad}
            affected = sum(n > least[unit] for unit, n in bad.items()) if bad.total() > 1 else 0
            if 2 * bad.total() > self.rows.total() or 2 * affected > len(self.rows):
                yield from (fault.problem for fault in own)

    def summary(self) -> list[str]:
        if not self.found:
            return []
        count = sum(sum(fault.cells.values()) for fault in self.found)
        units = some_of(dict.fromkeys(unit for fault in self.found for unit in fault.cells))
        whose = f" ({f'{self.found[0].noun} {units}'.strip()})" if units else ""
        more = " The page lists the others." * (len(self.found) > 1)
        told = f"{count:,}{whose}. {self.found[0].problem}{more}"
        return [f"Faulty cells of the input, treated as missing: {told}"]


def by_unit(units: pd.Series) -> dict[str, int]:
    counts = units.fillna("").value_counts(sort=False)
    return dict(zip(map(str, counts.index.tolist()), counts.tolist(), strict=True))


def units_of(table: pd.DataFrame, schema: Schema, logger: str = "") -> pd.Series:
    """Each row's animal, pen or herd. A `logger`'s file is of the animal that it is named after."""
    names = [name for name in schema.identifiers if name in table]
    return table[names[0]] if names else pd.Series(logger, table.index, dtype="str")


def without_impossible(
    values: pd.Series, column: Column, units: pd.Series, file: str, faults: Faults
) -> pd.Series:
    for bad, why in impossible(values, column):
        bad &= values.notna()
        if not bad.any():
            continue
        faults.add(file, column.name, values[bad], why, units[bad])
        # A sensor in Fahrenheit is no more right where its values happen to be possible.
        wrong = values[bad].groupby(units[bad]).agg(["size", "nunique"])
        most = 2 * wrong["size"] > values.groupby(units).count().reindex(wrong.index)
        rest = units.isin(wrong.index[most & (wrong["nunique"] > _MOST_ERROR_VALUES)])
        rest &= ~bad & values.notna()
        why = "is from a sensor whose values are mostly impossible"
        faults.add(file, column.name, values[rest], why, units[rest])
        values = values.mask(bad | rest)
    return values


def without_clashes(
    table: pd.DataFrame, key: Sequence[str], units: pd.Series, file: str, faults: Faults
) -> pd.DataFrame:
    """Rows that give one time different values become one empty row, since either may be right."""
    shared = sharing(table, key) & table[key[0]].notna().to_numpy()
    if not shared.any():
        return table
    readings = [name for name in table if name not in key]
    rows = table[shared].set_axis(np.flatnonzero(shared))
    # An empty row, such as a logger's note of an event, contradicts nothing.
    filled = rows[rows[readings].notna().any(axis=1)].drop_duplicates()
    clashing = filled.index[filled.duplicated(list(key), keep=False)]
    faults.add(file, key[-1], table[key[-1]].iloc[clashing], _CLASH, units.iloc[clashing])
    kept = ~shared
    kept[pd.concat([filled, rows]).drop_duplicates(list(key)).index] = True
    emptied = np.isin(np.arange(len(table)), clashing)
    return table.assign(**{name: table[name].mask(emptied) for name in readings})[kept]
