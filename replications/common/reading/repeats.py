"""Rows that are there twice, as where two downloads overlap."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

import numpy as np
import pandas as pd

from replications.common.errors import UserError
from replications.common.reading import clocks
from replications.common.tables.schema import Schema, sharing

DROPPED = "rows that repeat an earlier row exactly, dropped"
_BY_CHANCE = 1e-4


def compare(
    table: pd.DataFrame, key: Sequence[str], visits: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that copy an earlier one, and those that have its key with other values.

    Rows that may be `visits` never conflict. Nor are they copies if sharing a time is usual for
    visits that differ, or if they hold nothing to differ in, unless a whole stretch is there twice.

    >>> rows = pd.DataFrame({"cow": ["a", "a", "a", "b"], "count": [1, 1, 2, 1]})
    >>> [marked.tolist() for marked in compare(rows, ["cow"])]
    [[False, True, False, False], [False, False, True, False]]
    """
    copies, conflicts = np.zeros((2, len(table)), dtype=bool)
    if key:
        if not (shared := sharing(table, key)).any():
            return copies, conflicts
        copies[shared] = table[shared].duplicated()
        conflicts[shared] = table[shared].duplicated(list(key))
    else:
        copies[:] = table.duplicated()
    conflicts &= ~copies
    if visits and shared.any():
        measured = table.select_dtypes("number")
        differ = bool((measured.max() > measured.min()).any())
        if copies.any() and not (differ and copies.sum() > conflicts.sum()):
            copies &= _in_overlap(table, key)
        conflicts[:] = False
    return copies, conflicts


def _in_overlap(table: pd.DataFrame, key: Sequence[str]) -> np.ndarray:
    """The second half of equal rows, in stretches where too many are doubled for chance."""
    same = table.groupby(list(dict.fromkeys([*key, *table])), dropna=False)
    number, sizes = same.ngroup().to_numpy(), same.size().to_numpy()
    doubled = sizes % 2 == 0
    stretch = np.cumsum(np.r_[True, doubled[1:] != doubled[:-1]])
    chance = len(sizes) * doubled.mean() ** np.bincount(stretch)[stretch]
    overlaps = doubled & (chance < _BY_CHANCE)
    return overlaps[number] & (2 * same.cumcount().to_numpy() >= sizes[number])


def sure_copies(
    table: pd.DataFrame, copies: np.ndarray, key: Sequence[str], zones: Mapping[str, tzinfo | None]
) -> np.ndarray:
    """In the hour that autumn repeats, equal rows are copies only if others of that day are."""
    if not copies.any():
        return copies
    rows, sure = table[copies], copies.copy()
    for name, zone in zones.items():
        doubtful = pd.Series(clocks.could_come_twice(rows[name], zone), rows.index)
        day = [rows[name].dt.normalize(), *(rows[other] for other in key if other != name)]
        hours = rows[name].dt.hour.groupby(day, dropna=False).transform("nunique")
        sure[copies] &= ~(doubtful & (hours == 1)).to_numpy()
    return sure


def copies_across(
    parts: list[tuple[str, pd.DataFrame]], table: pd.DataFrame, schema: Schema, forgiving: bool
) -> np.ndarray:
    """Rows that an earlier file or sheet holds too. Unless `forgiving`, a clash is refused."""
    copies, shared = np.zeros(len(table), dtype=bool), np.full(len(table), bool(schema.usual_key))
    if len(parts) == 1:
        return copies
    if key := list(schema.key):
        # Each file was checked alone, so only animals that are in two can have a row twice.
        units = pd.Series([unit for _, rows in parts for unit in rows[key[0]].unique()])
        shared = table[key[0]].isin(units[units.duplicated()]).to_numpy()
    copies[shared], conflicts = compare(table[shared], key, schema.visits)
    if conflicts.any() and not forgiving:
        keys = table.loc[shared, key]
        values = keys.iloc[conflicts.argmax()]
        files = np.repeat(np.arange(len(parts)), [len(rows) for _, rows in parts])[shared]
        both = files[(keys == values).all(axis=1).to_numpy()][0], files[conflicts.argmax()]
        raise UserError(
            f"{' and '.join(parts[file][0] for file in both)} both hold "
            f"{', '.join(f'{name} {value}' for name, value in values.items())}, with different "
            "values. Correct or remove one of them."
        )
    return copies
