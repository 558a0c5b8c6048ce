"""The generalised linear model on scikit-learn."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.learners.scaling import Scale
from replications.learners.settings import GLMSettings
from replications.learners.threads import one_thread
from replications.learners.validation import Problem, Validated


class GLM(GLMSettings):
    """``coef_`` and ``intercept_`` are in the units of the inputs."""

    @one_thread
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        scale = Scale.of(X)
        net = ElasticNet(
            alpha=self.penalty,
            l1_ratio=self.alpha,
            fit_intercept=False,
            precompute=True,
            tol=1e-10,
            max_iter=5000,
        )
        with warnings.catch_warnings():
            # Near a penalty of 0 the duality gap stays open although the solution is reached.
            warnings.simplefilter("ignore", ConvergenceWarning)
            net.fit(np.asfortranarray(scale.apply(X)), y - y.mean(), check_input=False)
        self.coef_ = net.coef_ / scale.sd
        self.intercept_ = y.mean() - scale.mean @ self.coef_
        return self

    @one_thread
    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_

    def cross_validate(self, problems: Sequence[Problem]) -> list[Validated]:
        """H2O divides a fold's RSS by all rows, held-out ones too, which raises the penalty."""
        results = []
        for problem in problems:
            predictions = np.empty(len(problem.y))
            for held in problem.held_out():
                model = GLM(self.penalty / (1 - held.mean()), self.alpha, self.seed)
                model.fit(problem.X[~held], problem.y[~held])
                predictions[held] = model.predict(problem.X[held])
            results.append(Validated(predictions, {}))
        return results
