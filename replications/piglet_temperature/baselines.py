"""What can be had without machine learning."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.utils.validation import check_is_fitted, validate_data


class StratumMean(RegressorMixin, BaseEstimator):
    """The training mean at this hour and heat; failing that at this hour, or else overall."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float, ensure_min_features=2)
        self.means_ = [pd.Series(y, key).groupby(level=key.names).mean() for key in _keys(X)]
        self.overall_ = float(np.mean(y))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=float)
        cell, hour = (m.reindex(k).to_numpy() for m, k in zip(self.means_, _keys(X), strict=True))
        return np.nan_to_num(np.where(np.isnan(cell), hour, cell), nan=self.overall_)


def _keys(X: np.ndarray) -> list[pd.Index]:
    hour = pd.Index(np.floor(X[:, 0]), name="hour")
    return [pd.MultiIndex.from_arrays([hour, X[:, 1]], names=["hour", "heat"]), hour]


BASELINES = {
    "least_squares": LinearRegression(),
    "stratum_mean": StratumMean(),
    "mean": DummyRegressor(),
}
