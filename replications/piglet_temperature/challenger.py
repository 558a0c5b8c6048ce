"""The challenger: an additive mixed model, whose intervals allow for a new pen and a new day.

y = linear terms + a smooth term for each input + group effects + noise. Each block of terms is a
Gaussian process with its own variance, written in a finite basis so that time is linear in the
rows. The variances maximise the marginal likelihood times a weak prior.
"""

from typing import Self

import numpy as np
from scipy import linalg, optimize, sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

MOST_LEVELS = 200
"""A grouping with more levels counts as noise."""
_KNOTS = np.linspace(-2.5, 2.5, 9)


class AdditiveMixedModel(RegressorMixin, BaseEstimator):
    """`length` is the smooth terms' length scale, in standard deviations of their input.

    Each block's sd, over the target's, has a log-normal prior about `typical_sd`.
    """

    description = (
        "The challenger is an additive mixed model: a line and a Gaussian-process curve for each "
        "of the four inputs, with random effects for the training rows' pens, days and pen-mates. "
        "It predicts from the four inputs alone, and has no search."
    )

    def __init__(
        self, length: float = 1.5, typical_sd: float = 0.3, prior_width: float = 1.0
    ) -> None:
        self.length, self.typical_sd, self.prior_width = length, typical_sd, prior_width

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`groups` has a column of labels for each way in which rows share an effect."""
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.x_mean_, self.x_sd_ = (
            X.mean(axis=0),
            np.where(np.ptp(X, axis=0), X.std(axis=0), np.inf),
        )
        self.y_mean_, self.y_sd_ = y.mean(), y.std() or 1.0
        terms = self._terms(X)
        effects = _indicators(np.empty((len(X), 0)) if groups is None else groups)
        blocks = [*terms, *effects]
        design = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        target = (y - self.y_mean_) / self.y_sd_
        sums = (design.T @ design).toarray(), design.T @ target, target @ target, len(y)
        block = np.repeat(np.arange(len(blocks)), [part.shape[1] for part in blocks])

        # The constant, the lines, the other blocks, and last the noise.
        prior = np.log([1, 0.5, *[self.typical_sd] * (len(blocks) - 2), 0.5])

        def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = _posterior(logs, block, *sums)[:2]
            pull = (logs - prior) / self.prior_width
            return value + pull @ pull / 2, gradient + pull / self.prior_width

        bounds = optimize.Bounds(-7, 3)
        logs = optimize.minimize(loss, prior, jac=True, bounds=bounds, tol=1e-10).x
        weights, covariance = _posterior(logs, block, *sums)[2:]
        kept = block < len(terms)
        self.weights_, self.covariance_ = weights[kept], covariance[kept][:, kept]
        self.unexplained_ = np.exp(2 * logs[len(terms) :]).sum()
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        design = self._design(X)
        return self.y_mean_ + self.y_sd_ * design @ self.weights_

    def predict_sd(self, X: np.ndarray) -> np.ndarray:
        """Of one reading in a new pen on a new day."""
        design = self._design(X)
        variance = ((design @ self.covariance_) * design).sum(axis=1) + self.unexplained_
        return self.y_sd_ * np.sqrt(variance)

    def _design(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return np.hstack(self._terms(validate_data(self, X, reset=False, dtype=float)))

    def _terms(self, X: np.ndarray) -> list[np.ndarray]:
        standard = (X - self.x_mean_) / self.x_sd_

        def kernel(a: np.ndarray) -> np.ndarray:
            return np.exp(-(((a[:, None] - _KNOTS) / self.length) ** 2) / 2)

        whiten = linalg.inv(linalg.cholesky(kernel(_KNOTS) + 1e-6 * np.eye(len(_KNOTS))))
        return [np.ones((len(X), 1)), standard, *(kernel(x) @ whiten for x in standard.T)]


def _indicators(groups: np.ndarray) -> list[sparse.csr_array]:
    codes = [np.unique(labels, return_inverse=True)[1] for labels in groups.T]
    return [
        sparse.csr_array((np.ones(len(code)), (np.arange(len(code)), code)))
        for code in codes
        if code.max() < MOST_LEVELS
    ]


def _posterior(
    logs: np.ndarray, block: np.ndarray, gram: np.ndarray, moment: np.ndarray, yy: float, rows: int
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Minus the log marginal likelihood, its gradient, and the weights' mean and covariance.

    `logs` are those of each block's sd and of the noise's, and `block` numbers the columns.
    """
    sd, noise = np.exp(logs[block]), np.exp(2 * logs[-1])
    factor = linalg.cho_factor(np.eye(len(sd)) + gram * np.outer(sd, sd) / noise)
    inverse = linalg.cho_solve(factor, np.eye(len(sd)))
    scaled = inverse @ (sd * moment) / noise
    misfit = (yy - scaled @ (sd * moment)) / noise
    value = misfit / 2 + np.log(np.diag(factor[0])).sum() + rows * logs[-1]
    by_block = np.bincount(block, 1 - np.diag(inverse) - scaled**2)
    # Scaling every sd at once changes the value by rows - misfit, and the noise has the rest.
    gradient = np.append(by_block, rows - misfit - by_block.sum())
    return value, gradient, sd * scaled, inverse * np.outer(sd, sd)
