"""What a model remembers of its training units: their names, and each one's first and last time."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import pandas as pd

from replications.common.data import Tables
from replications.common.reading import identifiers
from replications.common.tables.schema import Schema


class Trained(NamedTuple):
    names: Tables
    """By table, the distinct names in its identifying columns."""
    spans: pd.DataFrame | None
    """`first` and `last`, by the stem of each unit's name. None without units and times."""

    @classmethod
    def of(cls, tables: Tables, schemas: Sequence[Schema]) -> Self:
        names = {
            schema.name: pd.DataFrame(
                {
                    column: pd.Series(sorted(table[column].dropna().unique()), dtype=str)
                    for column in schema.identifiers
                    if column in table
                }
            )
            for schema in schemas
            if (table := tables.get(schema.name)) is not None
        }
        if not (timed := _timed(schemas)):
            return cls(names, None)
        by_unit = tables[timed.name].groupby(timed.key[0], observed=True)[timed.key[1]]
        ends = by_unit.agg(first="min", last="max")
        by_stem = ends.groupby([identifiers.stem(name) for name in ends.index])
        return cls(names, by_stem.agg({"first": "min", "last": "max"}))

    def note(self, rows: pd.DataFrame, schemas: Sequence[Schema]) -> list[str]:
        """If some predicted rows are for a unit and time that the model has learned from."""
        if self.spans is None or not (timed := _timed(schemas)):
            return []
        unit, time = timed.key
        codes, names = pd.factorize(rows[unit])
        spans = self.spans.reindex([identifiers.stem(name) for name in names]).iloc[codes]
        times = rows[time if time in rows else "date"].set_axis(spans.index)
        if not (shared := ((spans["first"] <= times) & (times <= spans["last"])).sum()):
            return []
        return [
            f"{shared:,} of {len(rows):,} rows lie within the time that the training data cover "
            f"for the same {unit}. The model may have learned from them, so expect them to look "
            "better than the measured error."
        ]


def _timed(schemas: Sequence[Schema]) -> Schema | None:
    return next((s for s in schemas if s.key[1:] in [("time",), ("quarter",)]), None)
