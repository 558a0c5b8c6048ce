"""The challenger: one calibrated model of all sensors and pen facts.

The alarm task's challenger is not used here: on generated pens its AUC is 0.02 to 0.03 lower.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

FACTS = ["undocked", "no_straw", "crowded", "week"]
_FACT_SD = 0.5
_FARTHEST = 5.0
"""In standard deviations, so that one wild reading cannot decide an alarm alone."""


class CalibratedLogistic(ClassifierMixin, BaseEstimator):
    """Ridge logistic regression, with the classes at their true shares.

    The sensors' penalty is the one of `penalties` with the highest evidence.
    """

    description = (
        "The challenger is one ridge logistic regression on the daily predictors of every sensor, "
        "the pen's treatments and the week. It learns from all pen-days at their true rate of "
        "events, so its scores are probabilities. The evidence (by Laplace's approximation) sets "
        "its penalty, and there is no search over folds."
    )

    def __init__(self, penalties: tuple[float, ...] = (1000, 300, 100, 30, 10, 3, 1)) -> None:
        self.penalties = penalties

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.classes_ = np.array([False, True])
        self.centre_, self.scale_ = X.mean().to_numpy(), X.std(ddof=0).to_numpy() + 1e-9
        fits = {penalty: _fit(self._design(X, penalty), y) for penalty in self.penalties}
        self.penalty_ = max(fits, key=lambda penalty: fits[penalty][0])
        best = fits[self.penalty_][1]
        self.weights_, self.intercept_ = best.coef_[0], best.intercept_[0]
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        share = special.expit(self._design(X, self.penalty_) @ self.weights_ + self.intercept_)
        return np.column_stack([1 - share, share])

    def _design(self, X: pd.DataFrame, penalty: float) -> np.ndarray:
        """Scaled so that every weight has a standard normal prior."""
        standard = (X.to_numpy(dtype=float) - self.centre_) / self.scale_
        prior_sd = np.where(X.columns.isin(FACTS), _FACT_SD, penalty**-0.5)
        return standard.clip(-_FARTHEST, _FARTHEST) * prior_sd


def _fit(design: np.ndarray, y: np.ndarray) -> tuple[float, LogisticRegression]:
    """The log evidence but for a constant, with a flat prior on the intercept; and the model."""
    model = LogisticRegression(solver="newton-cholesky").fit(design, y)
    logits, weights = model.decision_function(design), model.coef_[0]
    p, full = model.predict_proba(design)[:, 1], np.column_stack([design, np.ones(len(y))])
    hessian = np.diag([*np.ones(len(weights)), 0]) + (full.T * (p * (1 - p))) @ full
    fit = (y * logits - np.logaddexp(0, logits)).sum() - weights @ weights / 2
    return fit - np.linalg.slogdet(hessian)[1] / 2, model
