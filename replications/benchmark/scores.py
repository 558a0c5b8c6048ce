"""The two long tables that every study fills: scores and held-out predictions."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replications.common.intervals import Estimate
from replications.common.over_seeds import SEED_NUMBER

SCORE_KEY = ["protocol", "task", "method", "unit", "horizon", "metric"]
SCORE_COLUMNS = [*SCORE_KEY, "value", "low", "high", "n"]
PREDICTION_COLUMNS = ["protocol", "task", "method", "unit", "time", "truth", "prediction"]
# The truth is part of a case: rows that disagree on it are never paired.
_CASE_KEY = ["unit", "time", "truth", "horizon", "row"]


class Score(NamedTuple):
    protocol: str
    task: str
    method: str
    metric: str
    estimate: Estimate
    unit: str = "all"
    horizon: int | None = None


def score_table(scores: Iterable[Score]) -> pd.DataFrame:
    rows = [
        (s.protocol, s.task, s.method, s.unit, s.horizon, s.metric, *s.estimate) for s in scores
    ]
    table = pd.DataFrame(rows, columns=SCORE_COLUMNS)
    return table.astype({"horizon": "Int64", "value": float, "n": "Int64"})


def joined(predictions: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """End to end. Categories stay categories: as text, millions of them would take gigabytes."""
    frames = list(predictions) or [pd.DataFrame()]
    kinds = {
        name: pd.CategoricalDtype(
            pd.concat([own[name].cat.categories.to_series() for own in frames]).unique()
        )
        for name in frames[0].select_dtypes("category")
        if all(name in own and own[name].dtype == "category" for own in frames)
    }
    return pd.concat([own.astype(kinds) for own in frames], ignore_index=True)


def by_method(predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each method's rows, which are not copied where they lie together."""
    method, names = pd.factorize(predictions["method"])
    edges = [0, *np.flatnonzero(method[1:] != method[:-1]) + 1, len(method)]
    if len(edges) - 1 > len(names) or (method < 0).any():
        return {str(name): predictions[method == number] for number, name in enumerate(names)}
    return {str(name): predictions[edges[n] : edges[n + 1]] for n, name in enumerate(names)}


def estimates_in(scores: pd.DataFrame, protocol: str) -> dict[str, dict[str, dict[str, Estimate]]]:
    """One protocol's overall scores, by task, method and metric."""
    overall = (scores["unit"] == "all") & scores["horizon"].isna()
    rows = scores[overall & (scores["protocol"] == protocol)].astype({"n": float})
    found: dict[str, dict[str, dict[str, Estimate]]] = {}
    for task, method, metric, *values in rows[["task", "method", *SCORE_COLUMNS[5:]]].to_numpy():
        found.setdefault(task, {}).setdefault(method, {})[metric] = Estimate(*values)
    return found


class SideBySide(NamedTuple):
    """Predictions lined up, with a row for each case and a column for each method and seed."""

    predictions: pd.DataFrame
    positions: np.ndarray
    """Where each case's and column's row is in `predictions`."""
    methods: list[str]
    """Whose each column is, as `OverSeeds.of` takes it."""
    cases_of_any: int
    """How many cases there are before those that a method lacks are left out."""

    def case(self, column: str) -> pd.Series:
        """What the methods have in common, such as `unit` or `truth`."""
        return self.predictions[column].take(self.positions[:, 0]).reset_index(drop=True)

    def table(self, values: str | ArrayLike = "prediction") -> pd.DataFrame:
        """Of a column of the predictions, or of any one value for each of their rows."""
        own = self.predictions[values] if isinstance(values, str) else values
        return pd.DataFrame(np.asarray(own)[self.positions], copy=False)


def side_by_side(predictions: pd.DataFrame) -> SideBySide:
    """The methods of one protocol and task, on the cases for which all of them have a prediction.

    >>> rows = pd.DataFrame({"method": list("aab"), "unit": [1, 2, 2], "truth": 0})
    >>> side_by_side(rows.assign(prediction=[0.1, 0.2, 0.3])).table().to_numpy()
    array([[0.2, 0.3]])
    """
    run = predictions.groupby(
        [name for name in ("method", SEED_NUMBER) if name in predictions],
        sort=False,
        observed=True,
        dropna=False,
    ).ngroup()
    order = np.argsort(run.to_numpy(), kind="stable")
    columns = np.split(order, np.cumsum(np.bincount(run))[:-1])
    methods = predictions["method"].take([rows[0] for rows in columns]).tolist()
    key = predictions[[name for name in _CASE_KEY if name in predictions]]
    first, *others = (_rows(key, rows) for rows in columns)
    if all(map(first.equals, others)):
        positions = order.reshape(len(columns), -1).T
    else:
        positions = _matched(key.round({"truth": 12}), run.to_numpy())
    answered = predictions["prediction"].notna().to_numpy()
    cases_of_any = len(positions)
    if not answered.all() or positions.min(initial=0) < 0:
        positions = positions[(answered[positions] & (positions >= 0)).all(axis=1)]
    return SideBySide(predictions, positions, methods, cases_of_any)


def _rows(frame: pd.DataFrame, rising: np.ndarray) -> pd.DataFrame:
    """Not copied where they lie together."""
    is_whole = rising[-1] - rising[0] + 1 == len(rising)
    return frame.iloc[slice(rising[0], rising[-1] + 1) if is_whole else rising].reset_index(
        drop=True
    )


def _matched(key: pd.DataFrame, run: np.ndarray) -> np.ndarray:
    """Rows with the same key are told apart by their order. An absent row is at -1."""
    case = key.groupby(list(key), sort=False, observed=True, dropna=False).ngroup().to_numpy()
    repeat = pd.Series(case).groupby(case * (run.max() + 1) + run, sort=False).cumcount()
    case = pd.factorize(case * (repeat.max() + 1) + repeat.to_numpy())[0]
    positions = np.full((case.max() + 1, run.max() + 1), -1)
    positions[case, run] = np.arange(len(run))
    return positions
