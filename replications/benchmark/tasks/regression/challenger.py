"""The challenger: an additive mixed model, with trees for what that leaves."""

from typing import Any, Self

import lightgbm
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.benchmark.tasks.regression.additive import AdditiveMixedModel
from replications.common.folds import group_folds

_TREES = {"extra_trees": True, "bagging_freq": 1, "max_bin": 63, "num_threads": 1, "verbose": -1}
_BOOSTED = {"learning_rate": 0.08, "num_leaves": 12, "min_data_in_leaf": 8, "lambda_l2": 3}
_FOREST = {"boosting": "rf", "num_leaves": 63, "min_data_in_leaf": 3, "min_data_in_bin": 1}
_FEWEST_ROWS_FOR_TREES = 20


class MixedModelWithTrees(RegressorMixin, BaseEstimator):
    """The forest's share is `forest_rows` over the number of rows, and at most a third."""

    label = "Challenger"
    description = (
        "An additive mixed model: a line and a smooth curve for each input, with random effects "
        "for the training rows' animals and groups. Boosted trees then learn what it leaves, for "
        "as long as that helps on held-out training animals. With few rows, a random forest gets "
        "up to a third of the say. It predicts from the inputs alone, and has no search."
    )

    def __init__(self, most_trees: int = 400, forest_rows: int = 60, seed: int = 0) -> None:
        self.most_trees, self.forest_rows, self.seed = most_trees, forest_rows, seed

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        """`groups` has a column of labels for each way in which rows share an effect."""
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self.additive_ = AdditiveMixedModel().fit(X, y, groups)
        self.boosted_ = self.forest_ = None
        if len(y) >= _FEWEST_ROWS_FOR_TREES and np.ptp(X, axis=0).any():
            # LightGBM keeps targets in single precision.
            standard = (y - self.additive_.y_mean_) / self.additive_.y_sd_
            left = (y - self.additive_.predict(X)) / self.additive_.y_sd_
            units = np.arange(len(y)) if groups is None else np.asarray(groups)[:, 0]
            self.boosted_ = self._boost(X, left, units)
            forest = _TREES | _FOREST | {"bagging_fraction": 0.8, "seed": self.seed % 2**31}
            self.forest_ = lightgbm.train(forest, lightgbm.Dataset(X, standard), 100)
        self.forest_share_ = min(1 / 3, self.forest_rows / len(y))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X, model = validate_data(self, X, dtype=float, reset=False), self.additive_
        said = model.predict(X)
        if self.boosted_ and self.forest_:
            said += model.y_sd_ * np.asarray(self.boosted_.predict(X, num_threads=1))
            forest = model.y_mean_ + model.y_sd_ * np.asarray(
                self.forest_.predict(X, num_threads=1)
            )
            said += self.forest_share_ * (forest - said)
        return said

    def _boost(self, X: np.ndarray, left: np.ndarray, units: np.ndarray) -> lightgbm.Booster:
        settings = _TREES | _BOOSTED | {"bagging_fraction": 0.7, "seed": self.seed % 2**31}
        units = units if len(set(units)) > 1 else np.arange(len(left))
        fold = group_folds(units, 3, np.random.default_rng(self.seed))
        folds = [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in np.unique(fold)]
        stop = lightgbm.early_stopping(15, verbose=False)
        errors = lightgbm.cv(
            settings, lightgbm.Dataset(X, left), self.most_trees, folds, callbacks=[stop]
        )
        trees = len(errors["valid l2-mean"])  # type: ignore[arg-type]
        return lightgbm.train(settings, lightgbm.Dataset(X, left), trees)
