"""The random forest, assembled from scikit-learn's trees the way H2O assembles its own.

H2O chooses each tree's first split on every row, and only the splits below it on the tree's
sample. With large leaves that changes the error by over 10 %, so it is followed here. LightGBM's
forest mode is no substitute: it cannot do this, and it counts a tree with no split as 0.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import sklearn
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.learners.plain import Trees
from replications.learners.settings import RFSettings, curve, mse

SAMPLE_RATE = 0.632


class _FirstSplit(NamedTuple):
    """The best split of all rows on one column, with the mean on each side."""

    squared_error: float
    column: int
    threshold: float
    means: tuple[float, float]

    def sides(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left = X[:, self.column] <= np.float64(self.threshold)
        return left, ~left


class _Tree(NamedTuple):
    """A first split and the tree under each side. None leaves that side at its mean."""

    split: _FirstSplit
    branches: list[DecisionTreeRegressor | None]

    def predict(self, X: np.ndarray) -> np.ndarray:
        predictions = np.empty(len(X))
        for side, mean, branch in zip(
            self.split.sides(X), self.split.means, self.branches, strict=True
        ):
            predictions[side] = mean if branch is None else branch.tree_.predict(X[side])[:, 0]
        return predictions

    def plain(self) -> Trees:
        low, high = (
            Trees.leaf(mean) if branch is None else Trees.of(branch)
            for mean, branch in zip(self.split.means, self.branches, strict=True)
        )
        return Trees.split(self.split.column, self.split.threshold, low, high)


class RF(RFSettings):
    """H2O's distributed random forest, with exact splits in place of histograms."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=np.float32, order="C")
        # H2O never draws a constant column.
        self.columns_ = np.flatnonzero(np.ptp(X, axis=0)).tolist() or [0]
        X, y = self._inputs(X), y.astype(float)
        # Scikit-learn's trees take this older generator, and reseeding one per tree is slow.
        random = np.random.RandomState(self.seed)
        self.trees_ = []
        total, votes = np.zeros(len(y)), np.zeros(len(y))
        with sklearn.config_context(skip_parameter_validation=True):
            splits = [self._first_split(X, y, column, random) for column in range(X.shape[1])]
            for _ in range(self.n_trees):
                sample = random.random_sample(len(y)) < SAMPLE_RATE
                drawn = random.permutation(len(splits))[: self.variables_per_split]
                split = min(splits[column] for column in drawn)
                # A tree whose first split fails grows no further.
                rows = sample & (split.threshold < np.inf)
                branches = [self._branch(X, y, side & rows, random) for side in split.sides(X)]
                self.trees_.append(_Tree(split, branches))
                total += self.trees_[-1].predict(X) * ~sample
                votes += ~sample
        seen = votes > 0
        self.oob_mse_ = mse(y[seen], total[seen] / votes[seen]) if seen.any() else np.nan
        return self

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(X[:, self.columns_])

    def _first_split(
        self, X: np.ndarray, y: np.ndarray, column: int, random: np.random.RandomState
    ) -> _FirstSplit:
        stump = DecisionTreeRegressor(
            max_depth=1, min_samples_leaf=self.min_leaf, random_state=random
        ).fit(X[:, [column]], y, check_input=False)
        nodes = stump.tree_
        if nodes.node_count == 1:
            return _FirstSplit(np.inf, column, np.inf, (y.mean(), y.mean()))
        error = nodes.impurity[1:] @ nodes.n_node_samples[1:]
        return _FirstSplit(error, column, nodes.threshold[0], tuple(nodes.value[1:, 0, 0]))

    def _branch(
        self, X: np.ndarray, y: np.ndarray, rows: np.ndarray, random: np.random.RandomState
    ) -> DecisionTreeRegressor | None:
        if self.max_depth == 1 or np.count_nonzero(rows) < 2 * self.min_leaf:
            return None
        branch = DecisionTreeRegressor(
            max_depth=self.max_depth - 1,
            min_samples_leaf=self.min_leaf,
            max_features=min(self.variables_per_split, X.shape[1]),
            random_state=random,
        ).fit(X[rows], y[rows], check_input=False)
        return branch if branch.tree_.node_count > 1 else None

    def _votes(self, X: np.ndarray) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        X = self._inputs(validate_data(self, X, reset=False, dtype=np.float32))
        return (tree.predict(X) for tree in self.trees_)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return functools.reduce(np.add, self._votes(X)) / len(self.trees_)

    def plain(self) -> Trees:
        forest = Trees.averaged([tree.plain() for tree in self.trees_])
        return forest._replace(columns=np.take(self.columns_, forest.columns))

    def learning_curve(
        self, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray
    ) -> pd.DataFrame:
        self.fit(X, y)
        return curve(self._errors(X, y), self._errors(X_test, y_test))

    def _errors(self, X: np.ndarray, y: np.ndarray) -> list[float]:
        totals = itertools.accumulate(self._votes(X))
        return [mse(y, total / trees) for trees, total in enumerate(totals, start=1)]
