"""From a table of any columns to the rows, inputs and units of a regression."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from replications.benchmark.tasks import columns
from replications.benchmark.tasks.columns import Coding
from replications.benchmark.tasks.layout import GROUP
from replications.benchmark.tasks.settings import Name, Names, TaskSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.intervals import MIN_UNITS
from replications.common.report.words import listed, some_of
from replications.common.tables import parsing, periods
from replications.common.tables.dates import NOT_A_DATE
from replications.common.tables.schema import Column, Schema
from synthetic.regression import TARGET

MIN_ROWS = 20
MAX_INPUTS = 200
_MOST_MISSING = 0.2  # of the rows, in an input that the user has not named

HoldOut = Literal["unit", "group", "time", "row"]


def _time(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """Dates if it holds any, and otherwise a column like all others."""
    if cells.str.fullmatch(r"-?\d+(?:[.,]\d+)?").sum() < cells.count() / 2:
        try:
            return periods.any_time(cells, dialect).dt.tz_localize(None)
        except parsing.Unreadable as bad:
            if bad.complaint != NOT_A_DATE or len(bad.cells) < cells.count():
                raise
    return parsing.number_or_text(cells, dialect)


_UNIT = Column("unit", parsing.text, required=False, blanks=True)
TABLE = Schema(
    "table", (_UNIT, GROUP, Column("time", _time, required=False, blanks=True)), others=True
)


class RegressionSettings(TaskSettings):
    target: Name | None = Field(default=None, description="The column to predict")
    inputs: Names | None = Field(default=None, description="The columns that methods may see")
    hold_out: HoldOut | None = Field(
        default=None, description="What the fair test keeps from a model"
    )
    folds: int = Field(
        default=10, ge=2, le=20, description="Cross-validation folds of the fair test"
    )
    candidates: dict[str, PositiveInt] = Field(
        default={}, description="Model settings tried for each algorithm"
    )


class Rows(NamedTuple):
    """Those with a target and all inputs, indexed by their number in the file."""

    target: str
    y: pd.Series
    X: pd.DataFrame
    coding: Coding
    hold_out: HoldOut
    whose: str | None
    """The column of the units that intervals are over, if rows share any."""
    effects: pd.DataFrame
    """Labels of what rows share. The first column holds those units."""
    time: pd.Series | None
    notes: list[str]


def usable_rows(data: Data, settings: RegressionSettings) -> Rows:
    table, file = data.tables["table"], data.file("table")
    target = _target(table, settings.target or TARGET * (data.origin == "synthetic"), file)
    group = columns.named("group", settings.group, table, file) if settings.group else "group"
    sharing = [name for name in dict.fromkeys([group, "unit"]) if name in table]
    hold_out, whose = _held_out(table, settings.hold_out, sharing, group, file)
    if (measured := table[~np.isnan(columns.numbers(table, target, file))]).empty:
        raise UserError(f"{file}: {target} is empty in every row.")
    notes = [f"Rows without {target}, left out: {len(table) - len(measured):,}."] * (
        len(measured) < len(table)
    )
    coding = _inputs(measured, settings.inputs, target, sharing, file, notes)
    X = coding.apply(measured, file)
    needed = measured[[*coding.levels, *filter(None, [whose]), *["time"] * (hold_out == "time")]]
    if len(gaps := needed.isna().sum()[lambda counts: counts > 0]):
        notes.append(
            f"Rows with an empty cell, left out: {needed.isna().any(axis=1).sum():,} "
            f"({some_of(f'{name} in {count:,}' for name, count in gaps.items())})."
        )
    kept = measured[needed.notna().all(axis=1)]
    if not whose and (copies := _copies(kept, list(coding.levels))).any():
        notes.append(f"Rows that repeat another exactly, left out: {copies.sum():,}.")
        kept = kept[~copies]
    # In an order of their own, so that the file's has no say in the result.
    kept = kept.loc[pd.concat([X, kept[[target, *sharing]]], axis=1, join="inner").pipe(_order)]
    if len(kept) < MIN_ROWS:
        raise UserError(
            " ".join([f"{file}: {len(kept)} rows can be used, and {MIN_ROWS} are needed.", *notes])
        )
    if kept[target].nunique() < 2:
        raise UserError(
            f"{file}: {target} is the same in every row, so there is nothing to predict."
        )
    effects = pd.DataFrame(
        {name: columns.labels(kept[name]).fillna("") for name in sharing}, kept.index
    )
    joined = False
    if whose:
        effects = effects[[whose, *(name for name in sharing if name != whose)]]
        if hold_out == "group" and "unit" in sharing[1:]:
            effects[whose] = columns.whole_groups(kept["unit"], effects[whose])
            joined = effects[whose].nunique() < kept[whose].nunique()
    else:
        effects.insert(0, "row", kept.index.astype("str"))
    if (count := effects.iloc[:, 0].nunique()) < MIN_UNITS:
        shared = (
            " Groups that share a unit count as one. If the units are numbered anew in each group, "
            "give them names of their own."
        ) * joined
        other = " Add task.hold_out=unit to hold out single units." * (
            whose != "unit" and "unit" in table
        )
        raise UserError(
            f"{file}: the column {whose} gives {count} to hold out, and a fair test with "
            f"intervals needs {MIN_UNITS}.{shared}{other}"
        )
    timed = "time" in kept and target != "time" and kept["time"].dtype.kind in "Mf"
    time = kept["time"] if timed else None
    y = kept[target].astype(float)
    return Rows(target, y, X.loc[kept.index], coding, hold_out, whose, effects, time, notes)


def _copies(rows: pd.DataFrame, inputs: list[str]) -> pd.Series:
    """A copy would train the model that scores its twin. Coarse inputs repeat by chance."""
    again = rows.duplicated()
    return again & bool(rows.loc[~again, inputs].duplicated().mean() < 0.05)


def _order(cells: pd.DataFrame) -> pd.Index:
    return cells.index[np.argsort(pd.util.hash_pandas_object(cells, index=False), kind="stable")]


def _target(table: pd.DataFrame, name: str, file: str) -> str:
    if not name:
        offered = columns.numeric(table, ("unit", "group", "time"))
        raise UserError(
            f"Name the column to predict, as in task.target={offered[-1] if offered else 'NAME'}. "
            f"The numeric columns of {file} are: {some_of(offered, 30) or 'none'}."
        )
    return columns.named("target", name, table, file)


def _held_out(
    table: pd.DataFrame, asked: HoldOut | None, sharing: list[str], group: str, file: str
) -> tuple[HoldOut, str | None]:
    """By default the larger of group and unit, if there are enough of them."""
    if asked is None and sharing == [group]:
        _refuse_names_across(table, group, file)
    if asked == "time" and ("time" not in table or table["time"].dtype.kind not in "Mf"):
        raise UserError(
            f"task.hold_out=time needs a column time of dates or day numbers in {file}. If it has "
            "another name, add data.columns.time=NAME"
        )
    if asked in ("unit", "group"):
        if (whose := group if asked == "group" else "unit") not in table:
            key = "task.group=pen" if asked == "group" else "data.columns.unit=cow"
            raise UserError(f"task.hold_out={asked} needs its column of {file}, as in {key}")
        return asked, whose
    if asked == "row":
        if "unit" in table and table["unit"].dropna().duplicated().any():
            raise UserError(
                f"task.hold_out=row is for one row for each animal, but units recur in {file}."
            )
        return asked, None
    if sharing:
        whose = next((n for n in sharing if table[n].nunique() >= MIN_UNITS), sharing[-1])
        return asked or ("group" if whose == group else "unit"), whose
    recurring = [
        n for n in table if columns.NAMES.fullmatch(n) and table[n].dropna().duplicated().any()
    ]
    if recurring:
        raise UserError(
            f"Rows of {file} share a name in {listed(recurring)}, and a fair test must keep them "
            f'together. Name the column of the animals, as in data.columns.unit="{recurring[0]}", '
            "or that of the pens or herds with task.group. If every row is another animal, add "
            "task.hold_out=row."
        )
    return asked or "row", None


def _refuse_names_across(table: pd.DataFrame, group: str, file: str) -> None:
    """In a crossover trial, the cows of a held-out group would also train its model."""
    for name in table:
        if name != group and columns.NAMES.fullmatch(name) and table[name].nunique() >= MIN_UNITS:
            groups = table.groupby(name)[group].nunique()
            nested = table.groupby(group)[name].nunique().max() == 1
            if groups.max() > 1 and not nested:
                raise UserError(
                    f"{file}: the same {name} is in more than one {group}, and a fair test must "
                    f'keep its rows together. Add data.columns.unit="{name}". If they are only '
                    "numbered alike, add task.hold_out=group."
                )


def _inputs(
    table: pd.DataFrame,
    asked: tuple[str, ...] | None,
    target: str,
    sharing: list[str],
    file: str,
    notes: list[str],
) -> Coding:
    if asked:
        names = [columns.named("inputs", name, table, file) for name in asked]
        if barred := [name for name in names if name in (target, *sharing)]:
            raise UserError(
                f"task.inputs: {barred[0]} is the target, the unit or the group, so it is no input."
            )
    else:
        offered = [name for name in table if name not in (target, "time", *sharing)]
        names = [
            name
            for name in columns.numeric(table[offered], ())
            if not columns.NAMES.fullmatch(name)
            and table[name].isna().mean() <= _MOST_MISSING
            and not np.array_equal(
                np.diff(columns.numbers(table, name, file)), np.diff(table.index)
            )
        ]
        if unused := [name for name in offered if name not in names]:
            notes.append(
                f"Not used as inputs, being words, names, row numbers or often empty: "
                f"{some_of(unused)}. To use one all the same, name it in task.inputs."
            )
    coding = Coding.of(table, names)
    if unused := [name for name in names if name not in coding.levels]:
        notes.append(
            f"Not used, being the same in all rows or of too many kinds: {some_of(unused)}."
        )
    if not 0 < len(coding.levels) <= MAX_INPUTS:
        raise UserError(
            " ".join(
                [
                    f"{file} gives {len(coding.levels)} inputs, and 1 to {MAX_INPUTS} are needed.",
                    *notes,
                ]
            )
        )
    return coding
