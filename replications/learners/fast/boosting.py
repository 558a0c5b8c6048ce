"""The gradient boosting machine on LightGBM."""

import itertools
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.learners.settings import GBMSettings, curve, mse

# H2O has 1,024 at the root and half as many at each level below, down to 20.
BINS = 255
# H2O stops adding trees below this learning rate.
LEAST_RATE = 1e-6
# LightGBM's limit.
MOST_LEAVES = 2**17


class GBM(GBMSettings):
    """H2O's gradient boosting, with bins that are fixed instead of redrawn in each node."""

    def _rates(self) -> list[float]:
        # H2O counts from -1, so its first tree learns faster than learning_rate says.
        first, *later = self.learning_rate * self.annealing ** np.arange(-1.0, self.n_trees - 1)
        return [first, *(rate for rate in later if rate >= LEAST_RATE)]

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        import lightgbm

        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.mean_ = float(y.mean())
        parameters = {
            "objective": "l2",
            "boost_from_average": False,
            "min_data_in_leaf": self.min_leaf,
            "max_depth": self.max_depth,
            # Enough leaves that only the two limits above end a tree.
            "num_leaves": max(2, min(len(y) // self.min_leaf, 2**self.max_depth, MOST_LEAVES)),
            "max_bin": BINS,
            # In MB. Unlimited, it passes 1 GB with small leaves on 20,000 rows.
            "histogram_pool_size": 64,
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
            "enable_bundle": False,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": self.seed,
            "verbosity": -1,
        }
        rows = lightgbm.Dataset(X, y - self.mean_, params=parameters)
        self.booster_ = lightgbm.Booster(parameters, rows)
        for rate in self._rates():
            if self.booster_.reset_parameter({"learning_rate": rate}).update():
                break
        self.booster_.free_dataset()
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.mean_ + self._sum_of_trees(validate_data(self, X, reset=False))

    def _sum_of_trees(self, X: np.ndarray, first: int = 0, count: int | None = None) -> np.ndarray:
        return np.asarray(self.booster_.predict(X, first, count, num_threads=1))

    def learning_curve(
        self, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray
    ) -> pd.DataFrame:
        self.fit(X, y)
        return curve(self._errors(X, y), self._errors(X_test, y_test))

    def _errors(self, X: np.ndarray, y: np.ndarray) -> list[float]:
        trees = (self._sum_of_trees(X, index, 1) for index in range(self.booster_.num_trees()))
        return [mse(y, self.mean_ + total) for total in itertools.accumulate(trees)]
