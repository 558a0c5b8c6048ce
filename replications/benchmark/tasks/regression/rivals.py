"""The usual regressions, which any other method must beat."""

from typing import Any, Self

import lightgbm
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted, validate_data


class Mean(DummyRegressor):
    label = "Training mean"
    description = "Every reading is predicted by the mean of the training rows."


class LeastSquares(LinearRegression):
    label = "Least squares"
    description = "An ordinary linear regression on the inputs."


class LightGBM(RegressorMixin, BaseEstimator):
    label = "LightGBM"
    description = "Boosted trees: 200 small ones, with a slow learning rate and no search."

    def __init__(self, trees: int = 200, learning_rate: float = 0.03, seed: int = 0) -> None:
        self.trees, self.learning_rate, self.seed = trees, learning_rate, seed

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        settings = {
            "learning_rate": self.learning_rate,
            "num_leaves": 15,
            "min_data_in_leaf": int(np.clip(len(y) // 10, 2, 20)),
            "seed": self.seed % 2**31,
        }
        self.mean_ = y.mean()
        rows = lightgbm.Dataset(X, y - self.mean_)
        self.model_ = lightgbm.train(settings | {"num_threads": 1, "verbose": -1}, rows, self.trees)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        return self.mean_ + self.model_.predict(X, num_threads=1)
