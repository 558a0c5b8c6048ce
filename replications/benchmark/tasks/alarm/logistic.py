"""scikit-learn's `StandardScaler` and `LogisticRegression(solver="newton-cholesky")` in one.

It takes the same steps and stops at the same one, but uses the Hessian's symmetry and copies the
table once, which is several times quicker.
"""

from typing import Self

import numpy as np
import scipy

from replications.benchmark.tasks.alarm.gaps import total
from replications.benchmark.tasks.alarm.windows import in_cache

_TOLERANCE, _MOST_STEPS = 1e-4, 100
_MOST_HALVINGS, _ENOUGH_OF_THE_GAIN = 20, 2**-11


class RidgeLogistic:
    def __init__(self, C: float) -> None:
        if not 0 < C < np.inf:
            raise ValueError(f"C must be a finite number above 0, but is {C}.")
        self.C = C

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        design = np.empty((X.shape[1] + 1, len(X)))
        design[0], self.centre_ = 1, X.mean(axis=0)
        standard = np.subtract(X.T, self.centre_[:, None], out=design[1:])
        scale = np.sqrt(np.vecdot(standard, standard) / len(X))
        scale[scale <= len(X) * np.finfo(float).eps * np.abs(self.centre_)] = 1  # it is constant
        standard /= scale[:, None]
        penalty = np.r_[0, np.full(len(scale), 1 / (self.C * len(X)))]
        self.line_ = _newton(design, y, penalty) / np.r_[1, scale]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        terms = np.subtract(X.T, self.centre_[:, None], order="C")
        terms *= self.line_[1:, None]
        return self.line_[0] + total(terms)


def _newton(design: np.ndarray, y: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """The weights that make the mean log loss, with its ridge penalty, least."""

    def loss(line: np.ndarray, log_odds: np.ndarray) -> float:
        return (np.logaddexp(0, log_odds) - y * log_odds).mean() + penalty @ line**2 / 2

    line, log_odds, expected_gain = np.zeros(len(design)), np.zeros(len(y)), np.inf
    least = loss(line, log_odds)
    for _ in range(_MOST_STEPS):
        risk = scipy.special.expit(log_odds)
        slope = design @ (risk - y) / len(y) + penalty * line
        if max(np.abs(slope).max(), expected_gain) <= _TOLERANCE:
            break
        hessian, root_weight = np.diag(penalty), np.sqrt(risk * (1 - risk) / len(y))
        for batch in in_cache(len(y), len(design)):
            root = design[:, batch] * root_weight[batch]
            hessian += root @ root.T
        step = np.linalg.solve(hessian, -slope)
        change, expected_gain = step @ design, -slope @ step / 2
        for share in 0.5 ** np.arange(_MOST_HALVINGS + 1):
            tried = line + share * step, log_odds + share * change
            if (found := loss(*tried)) <= least + _ENOUGH_OF_THE_GAIN * share * (slope @ step):
                break
        (line, log_odds), least = tried, found
    return line
