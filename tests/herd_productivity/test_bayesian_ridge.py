import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge

from replications.herd_productivity import bayesian_ridge


@pytest.mark.parametrize("rows", [12, 40, 2000])
def test_it_is_scikit_learns(rows):
    rng = np.random.default_rng(rows)
    X = rng.normal(1, 1, (rows, 8)) * [1, 1, 5, 0.1, 1, 1, 1, 0]
    y, weights = X[:, 0] + rng.normal(size=rows), rng.uniform(0.2, 2, rows)
    line, covariance = bayesian_ridge.fit(X, y, weights)
    theirs = BayesianRidge().fit(X, y, weights)
    np.testing.assert_allclose(line.predict(X), theirs.predict(X), atol=1e-9)
    np.testing.assert_allclose(covariance, theirs.sigma_, atol=1e-9)
