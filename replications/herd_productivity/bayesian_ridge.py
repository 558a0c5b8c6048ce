"""Bayesian ridge regression (MacKay 1992), with the priors and steps of scikit-learn's.

That one factorises the whole table of rows. The sums of their products are enough.
"""

import numpy as np

from replications.learners.plain import Linear

_VAGUE = 2e-6  # twice the shape, and twice the rate, of the two precisions' gamma priors
_MOST_ROUNDS, _SETTLED = 300, 1e-3


def fit(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[Linear, np.ndarray]:
    """The posterior mean, and the covariance of its weights."""
    columns, count = np.vstack([X.T, y]), weights.sum()
    means = columns @ weights / count
    columns -= means[:, None]
    columns *= np.sqrt(weights)
    products = columns @ columns.T
    sizes, axes = np.linalg.eigh(products[:-1, :-1])
    sizes, pull, squares = sizes.clip(0), products[-1, :-1] @ axes, products[-1, -1]

    noise, prior, before = 1 / (squares / count + np.finfo(float).eps), 1.0, np.inf
    for _ in range(_MOST_ROUNDS):
        mean = pull / (sizes + prior / noise)
        left = max(squares - mean @ (2 * pull - sizes * mean), 0)
        determined = np.sum(noise * sizes / (prior + noise * sizes))
        prior = (determined + _VAGUE) / (mean @ mean + _VAGUE)
        noise = (count - determined + _VAGUE) / (left + _VAGUE)
        if np.abs(axes @ mean - before).sum() < _SETTLED:
            break
        before = axes @ mean
    line = axes @ (pull / (sizes + prior / noise))
    return Linear(line, means[-1] - means[:-1] @ line), axes / (noise * sizes + prior) @ axes.T
