"""Which of a user's own columns a setting means, and which a method may see."""

import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from replications.common.errors import UserError
from replications.common.reading import headers
from replications.common.reading.sheets import Row
from replications.common.report.words import some_of
from replications.common.tables import parsing
from replications.common.tables.schema import cell_problem

_MOST_LEVELS = 20
NAMES = re.compile(
    r"(?:.*[\W_])?(?:id|eartag|tag)|(?:animal|cow|calf|heifer|pig|piglet|sow|ewe|lamb|goat|hen|bird"
    r"|horse|pen|herd|farm|flock|litter|batch|subject|row|index|obs)[\W_]*(?:id|no|nr|number)?\.?"
    r"|no\.?|nr\.?",
    re.IGNORECASE,
)
"""The headers of columns whose numbers are only names."""


def find(name: str, table: pd.DataFrame) -> str | None:
    """The column of that name, in any letter case, with or without the unit in its header."""
    if name in table:
        return name
    places = headers.places(Row(0, "", list(table)), name)
    return table.columns[places[0]] if len(places) == 1 else None


def named(key: str, name: str, table: pd.DataFrame, file: str) -> str:
    if column := find(name, table):
        return column
    near = get_close_matches(name, list(table), n=1)
    raise UserError(
        f"task.{key}: {file} has no column {name}.{f' Did you mean {near[0]}?' if near else ''} "
        f"Its columns are: {some_of(table, 30)}."
    )


def as_in_training(name: str, table: pd.DataFrame, file: str) -> str:
    if column := find(name, table):
        return column
    raise UserError(f"{file} has no column {name}, which the training data have.")


def numbers(table: pd.DataFrame, column: str, file: str) -> np.ndarray:
    values = table[column]
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(dtype=float, na_value=np.nan)
    text = values.dropna().astype("str")
    words = text[~parsing.look_like_numbers(text)]
    raise UserError(cell_problem(file, column, words if len(words) else text, parsing.NOT_A_NUMBER))


def numeric(table: pd.DataFrame, but: Collection[str | None]) -> list[str]:
    """With those that a stray word has made text, which `numbers` then points out."""
    return [
        name
        for name, values in table.items()
        if name not in but
        and values.notna().any()
        and (
            pd.api.types.is_numeric_dtype(values)
            or (pd.api.types.is_string_dtype(values) and parsing.mostly_numbers(values))
        )
    ]


def labels(values: pd.Series) -> pd.Series:
    """A column as names, such as of pens, even if it holds numbers."""
    names = {value: str(value).removesuffix(".0") for value in values.dropna().unique()}
    return values.map(names).astype("str")


def whole_groups(units: pd.Series, groups: pd.Series) -> pd.Series:
    """Each row's group, where groups that share a unit are one.

    >>> whole_groups(pd.Series(list("aabc")), pd.Series(list("1223"))).tolist()
    ['1 + 2', '1 + 2', '1 + 2', '3']
    """
    (group, names), unit = groups.factorize(sort=True), units.factorize()[0]
    size, known = len(names) + unit.max() + 1, unit >= 0
    pairs, part = (group[known], len(names) + unit[known]), np.arange(len(names))
    if pd.Series(pairs[0]).groupby(pairs[1]).nunique().max() > 1:  # SciPy is slow to load
        links = scipy.sparse.coo_array((known[known], pairs), shape=(size, size))
        part = scipy.sparse.csgraph.connected_components(links, directed=False)[1][: len(names)]
    return pd.Series(names).groupby(part).transform(" + ".join).take(group).set_axis(groups.index)


class Coding(NamedTuple):
    """Columns as numbers. One of words gives a column for each level, such as `breed=jersey`."""

    levels: Mapping[str, tuple[str, ...] | None]
    """By column; None for one of numbers."""

    @classmethod
    def of(cls, table: pd.DataFrame, names: Sequence[str]) -> Coding:
        """Without columns that never change, and words that are names more than kinds."""
        levels: dict[str, tuple[str, ...] | None] = {}
        measured = numeric(table[list(names)], ())
        for name in names:
            count = (table[name] if name in measured else _levels(table[name])).nunique()
            if name in measured and count > 1:
                levels[name] = None
            elif 1 < count <= min(_MOST_LEVELS, table[name].count() / 2):
                levels[name] = tuple(sorted(_levels(table[name]).dropna().unique()))
        return cls(levels)

    def columns(self, names: Sequence[str]) -> list[str]:
        """Those that `apply` makes of these."""
        return [
            name if level is None else f"{name}={level}"
            for name in names
            for level in self.levels[name] or [None]
        ]

    def apply(self, table: pd.DataFrame, file: str) -> pd.DataFrame:
        """A level that is new, like an empty cell, is missing."""
        coded = {}
        for name, levels in self.levels.items():
            column = as_in_training(name, table, file)
            if levels is None:
                coded[name] = numbers(table, column, file)
                continue
            given = _levels(table[column])
            for level in levels:
                coded[f"{name}={level}"] = np.where(given.isin(levels), given == level, np.nan)
        return pd.DataFrame(coded, index=table.index)


def _levels(values: pd.Series) -> pd.Series:
    return labels(values).str.casefold()
