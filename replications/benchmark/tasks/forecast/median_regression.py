"""Ridge regression with an absolute-error loss, for rows that share shocks at the same time."""

import numpy as np
import scipy

_ROUNDS = 6
_SMOOTHED_WITHIN = 0.2
"""Of the mean error: the loss is quadratic so near to zero, which makes it Huber's."""
_MOST_SHARED = 0.5


def coefficients(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    origins: np.ndarray,
    steps: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """By reweighted least squares, with a random effect for each time that is forecast.

    A hot day moves the whole herd. Without that effect it would count as many observations, and
    whatever the units have in common would be fitted to a few such days.
    """
    time = np.unique(origins + steps, return_inverse=True)[1]
    # One unit's cases share their futures, so only rows of one origin show what units share.
    together = np.unique(time * (steps.max() + 1) + steps, return_inverse=True)[1]
    by_time = scipy.sparse.csr_array((np.ones(len(y), X.dtype), (time, np.arange(len(y)))))
    errors, shared = y, 0.0
    for _ in range(_ROUNDS):
        size = float(np.abs(errors).mean()) + 1e-9
        sway = weights / np.maximum(np.abs(errors), _SMOOTHED_WITHIN * size)
        sway = (sway / sway.mean()).astype(X.dtype)
        weighted = X * sway[:, None]
        square = weighted.T @ X + max(penalty * size**2, 1e-3) * np.eye(X.shape[1])
        pull = (weighted.T @ y).astype(float)
        shrink = shared / (shared * (by_time @ sway) + 1 - shared)
        totals = by_time @ weighted
        square -= totals.T @ (totals * shrink[:, None])
        pull -= totals.T @ (shrink * (by_time @ (sway * y)))
        found = np.linalg.solve(square, pull).astype(X.dtype)
        misses = y - X @ found
        errors = misses - (shrink * (by_time @ (sway * misses)))[time]
        shared = _shared(misses.clip(-3 * size, 3 * size), together)
    return found


def _shared(errors: np.ndarray, time: np.ndarray) -> float:
    """The correlation of errors at the same time."""
    counts, squares = np.bincount(time), float(errors @ errors)
    products = np.sum(np.bincount(time, errors) ** 2) - squares
    pairs = counts @ (counts - 1)
    if not (pairs and squares):
        return 0.0
    return float(np.clip(products / pairs / (squares / len(errors)), 0, _MOST_SHARED))
