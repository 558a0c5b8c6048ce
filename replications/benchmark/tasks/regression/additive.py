"""An additive mixed model, whose intervals allow for a new animal, pen or day.

y = a line + a curve for each input + group effects + noise. Each block of
terms is a Gaussian process with its own variance, written in a finite basis so that time is linear
in the rows. The variances maximise the marginal likelihood times a weak prior.
"""

from typing import Self

import numpy as np
from scipy import linalg, optimize, sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

MOST_LEVELS = 200
"""A grouping with more levels counts as noise."""
_MOST_CURVES = 16
_KNOTS = np.linspace(-2.5, 2.5, 9)
_FARTHEST = 6  # standard deviations of an input
_BATCH = 20_000


class AdditiveMixedModel(RegressorMixin, BaseEstimator):
    """`length` is the curves' length scale, in standard deviations of their input.

    Each block's sd, over the target's, has a log-normal prior about `typical_sd`.
    """

    def __init__(
        self, length: float = 1.5, typical_sd: float = 0.3, prior_width: float = 1.0
    ) -> None:
        self.length, self.typical_sd, self.prior_width = length, typical_sd, prior_width

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`groups` has a column of labels for each way in which rows share an effect."""
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self.x_mean_ = X.mean(axis=0)
        self.x_sd_ = np.where(np.ptp(X, axis=0), X.std(axis=0), np.inf)
        self.y_mean_, self.y_sd_ = y.mean(), y.std() or 1.0
        target = (y - self.y_mean_) / self.y_sd_
        self.curved_ = _most_telling(X, target)
        effects = _indicators(np.empty((len(X), 0)) if groups is None else groups)
        widths = [1, X.shape[1], *[len(_KNOTS)] * len(self.curved_)]
        block = np.repeat(
            np.arange(len(widths) + len(effects)), [*widths, *(e.shape[1] for e in effects)]
        )
        gram, moment = np.zeros((len(block), len(block))), np.zeros(len(block))
        for rows in (slice(first, first + _BATCH) for first in range(0, len(X), _BATCH)):
            design = np.hstack([self._terms(X[rows]), *(e[rows].toarray() for e in effects)])
            gram += design.T @ design
            moment += design.T @ target[rows]
        sums = gram, moment, target @ target, len(y)

        # The constant, the lines, the curves, the groups, and last the noise.
        curves = [self.typical_sd * min(1, 2 / np.sqrt(len(widths) - 2 or 1))] * len(self.curved_)
        line = 0.5 * min(1, 2 / np.sqrt(X.shape[1]))
        prior = np.log([1, line, *curves, *[self.typical_sd] * len(effects), 0.5])

        def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = _posterior(logs, block, *sums)[:2]
            pull = (logs - prior) / self.prior_width
            return value + pull @ pull / 2, gradient + pull / self.prior_width

        bounds = optimize.Bounds(-7, 3)
        logs = optimize.minimize(loss, prior, jac=True, bounds=bounds, tol=1e-8).x
        weights, covariance = _posterior(logs, block, *sums)[2:]
        kept = block < len(widths)
        self.weights_, self.covariance_ = weights[kept], covariance[kept][:, kept]
        self.unexplained_ = np.exp(2 * logs[len(widths) :]).sum()
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._design(X) @ self.weights_ * self.y_sd_ + self.y_mean_

    def predict_sd(self, X: np.ndarray) -> np.ndarray:
        """Of one reading from new groups."""
        design = self._design(X)
        variance = ((design @ self.covariance_) * design).sum(axis=1) + self.unexplained_
        return self.y_sd_ * np.sqrt(variance)

    def _design(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self._terms(validate_data(self, X, dtype=float, reset=False))

    def _terms(self, X: np.ndarray) -> np.ndarray:
        standard = ((X - self.x_mean_) / self.x_sd_).clip(-_FARTHEST, _FARTHEST)

        def kernel(a: np.ndarray) -> np.ndarray:
            return np.exp(-(((a[:, None] - _KNOTS) / self.length) ** 2) / 2)

        whiten = linalg.inv(linalg.cholesky(kernel(_KNOTS) + 1e-6 * np.eye(len(_KNOTS))))
        curves = (kernel(standard[:, column]) @ whiten for column in self.curved_)
        return np.hstack([np.ones((len(X), 1)), standard, *curves])


def _most_telling(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The inputs that get a curve: those with over two values, by how much their fifths explain."""
    explained = {}
    for column, x in enumerate(X.T):
        if ((x > x.min()) & (x < x.max())).any():
            fifth = np.digitize(x, np.quantile(x, [0.2, 0.4, 0.6, 0.8]))
            explained[column] = (np.bincount(fifth, y) ** 2 / np.bincount(fifth).clip(1)).sum()
    return np.sort(sorted(explained, key=lambda c: -explained[c])[:_MOST_CURVES]).astype(int)


def _indicators(groups: np.ndarray) -> list[sparse.csr_array]:
    codes = [np.unique(labels, return_inverse=True)[1] for labels in np.transpose(groups)]
    return [
        sparse.csr_array((np.ones(len(code)), (np.arange(len(code)), code)))
        for code in codes
        if code.max() < min(MOST_LEVELS, len(code) - 1)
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
