"""How a file's folds divide its units."""

import graphlib
from typing import Literal, NamedTuple

import pandas as pd

Layout = Literal["unknown", "single", "by_unit", "forward", "mixed"]


class Folds(NamedTuple):
    layout: Layout
    number: int = 0
    split: tuple[str, ...] = ()
    """The units whose rows lie in several folds."""


def folds_of(rows: pd.DataFrame) -> Folds:
    """Of one method's rows."""
    if "fold" not in rows or (rows := rows[rows["fold"].notna()]).empty:
        return Folds("unknown")
    count = rows["fold"].nunique()
    of_unit = rows.groupby("unit", observed=True)["fold"].nunique()
    split = tuple(map(str, of_unit.index[of_unit > 1]))
    if not split:
        return Folds("by_unit" if count > 1 else "single", count)
    if _are_repeats(rows) and of_unit.max() < count:
        return Folds("by_unit", count)
    return Folds("forward" if "time" in rows and _run_forward(rows) else "mixed", count, split)


def _are_repeats(rows: pd.DataFrame) -> bool:
    """Whether each fold of a unit holds all of its cases, as in repeated cross-validation."""
    cases = rows[[name for name in ("time", "truth") if name in rows]]
    marks = pd.util.hash_pandas_object(cases, index=False) // 2**32
    sums = marks.groupby([rows["unit"], rows["fold"]], observed=True).sum()
    if not (sums.groupby(level=0, observed=True).nunique() == 1).all():
        return False
    # Without times, single rows of yes or no are alike by chance, but repeats are as many for all.
    return "time" in rows or sums.groupby(level=0, observed=True).size().nunique() == 1


def _run_forward(rows: pd.DataFrame) -> bool:
    """Whether each fold is one stretch of a unit's record, in the same order for all units.

    Stretches may overlap, as those of forecasts from successive origins do.
    """
    rows = rows[rows["time"].notna()]
    series = [name for name in ("unit", "horizon") if name in rows]
    step = rows.groupby(series, observed=True, dropna=False)["time"].rank(method="dense")
    blocks = step.groupby([rows[name] for name in (*series, "fold")], observed=True, dropna=False)
    spans = blocks.agg(["min", "max", "nunique"]).reset_index().sort_values([*series, "min"])
    if (spans["max"] - spans["min"] + 1 != spans["nunique"]).any():
        return False
    if spans.empty or spans.duplicated([*series, "min"]).any():
        return False
    spans["before"] = spans.groupby(series, observed=True, dropna=False)["fold"].shift()
    order = graphlib.TopologicalSorter[str]()
    for fold, before in spans[["fold", "before"]].dropna().drop_duplicates().to_numpy():
        order.add(fold, before)
    try:
        order.prepare()
    except graphlib.CycleError:
        return False
    return True
