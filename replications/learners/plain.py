"""Other libraries' fitted regressors as plain arrays, which no new version of those can break."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from replications.learners.genetic import Formula

_CELLS_AT_ONCE = 2**18  # of trees by rows by outputs


class Linear(NamedTuple):
    weights: np.ndarray
    intercept: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights.T + self.intercept


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The mean target of the nearest training rows."""

    X: np.ndarray
    targets: np.ndarray
    count: int
    search: str
    keeps_rows = True

    def predict(self, X: np.ndarray) -> np.ndarray:
        from sklearn.neighbors import KNeighborsRegressor

        index = KNeighborsRegressor(self.count, algorithm=self.search)
        return index.fit(self.X, self.targets).predict(X)


class Trees(NamedTuple):
    """The nodes of regression trees, end to end. A leaf is both of its own children."""

    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    """By node: the one for values up to its threshold, and the one for those above."""
    values: np.ndarray
    """By node and output."""
    roots: np.ndarray
    divisor: int = 1
    """Of the sum over trees."""

    @classmethod
    def of(cls, tree: Any) -> Self:
        """From one of scikit-learn's."""
        nodes = tree.tree_
        children = np.column_stack([nodes.children_left, nodes.children_right])
        children = np.where(children < 0, np.arange(len(children))[:, None], children)
        values = nodes.value[:, :, 0]
        return cls(nodes.feature.clip(0), nodes.threshold, children, values, np.zeros(1, int))

    @classmethod
    def leaf(cls, value: float) -> Self:
        first = np.zeros(1, int)
        return cls(first, np.zeros(1), np.zeros((1, 2), int), np.array([[value]]), first)

    @classmethod
    def split(cls, column: int, threshold: float, low: Trees, high: Trees) -> Self:
        """One tree, with these two under its first node."""
        tree = cls.summed([cls.leaf(0), low, high])
        tree.columns[0], tree.thresholds[0], tree.children[0] = column, threshold, tree.roots[1:]
        return tree._replace(roots=tree.roots[:1])

    @classmethod
    def summed(cls, parts: Sequence[Trees]) -> Self:
        firsts = np.cumsum([0, *(len(part.columns) for part in parts[:-1])])
        moved = [
            part._replace(children=part.children + first, roots=part.roots + first)
            for part, first in zip(parts, firsts, strict=True)
        ]
        *arrays, _ = zip(*moved, strict=True)
        columns, thresholds, children, values, roots = map(np.concatenate, arrays)
        return cls(columns.astype(np.int32), thresholds, children.astype(np.int32), values, roots)

    @classmethod
    def averaged(cls, trees: Sequence[Trees]) -> Self:
        return cls.summed(trees)._replace(divisor=len(trees))

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Rows by outputs. Inputs count in single precision, as the trees were grown on them."""
        step = max(_CELLS_AT_ONCE // (len(self.roots) * self.values.shape[1]), 1)
        parts = np.split(X.astype(np.float32), range(step, len(X), step))
        totals = [functools.reduce(np.add, self.values[self._leaves(part)]) for part in parts]
        return np.concatenate(totals) / self.divisor

    def _leaves(self, X: np.ndarray) -> np.ndarray:
        """By tree and row."""
        cells, firsts = X.ravel(), np.arange(len(X)) * X.shape[1]
        children, nodes = self.children.ravel(), self.roots[:, None].repeat(len(X), axis=1)
        while True:
            above = cells.take(firsts + self.columns.take(nodes)) > self.thresholds.take(nodes)
            nodes, parents = children.take(2 * nodes + above), nodes
            if (nodes == parents).all():
                return nodes


class Outputs(NamedTuple):
    """One model for each output."""

    models: list[Any]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([model.predict(X) for model in self.models])


def plain(model: Any) -> Any:
    """What predicts alike on rows without gaps, or else the model itself.

    It is for the built-in methods' models, since it ignores settings that those leave alone.
    """
    match type(model).__name__:
        case "LinearRegression":
            return Linear(model.coef_, model.intercept_)
        case "KNeighborsRegressor":
            return Neighbours(model._fit_X, model._y, model.n_neighbors, model.algorithm)
        case "RandomForestRegressor":
            return Trees.averaged([Trees.of(tree) for tree in model.estimators_])
        case "GradientBoostingRegressor":
            trees = map(Trees.of, model.estimators_[:, 0])
            shrunk = (tree._replace(values=model.learning_rate * tree.values) for tree in trees)
            return Trees.summed([Trees.leaf(model.init_.constant_.item()), *shrunk])
        case "SymbolicRegressor":
            nodes = (getattr(node, "name", node) for node in model._program.program)
            return Formula(tuple((node,) if isinstance(node, float) else node for node in nodes))
    return model.plain() if hasattr(model, "plain") else model
