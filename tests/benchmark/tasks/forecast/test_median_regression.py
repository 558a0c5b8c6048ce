import numpy as np
from sklearn.linear_model import QuantileRegressor

from replications.benchmark.tasks.forecast.median_regression import coefficients


def test_it_comes_near_an_exact_median_regression_despite_skewed_errors():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(600), rng.normal(size=(600, 2))])
    y = X @ [1, 2, -1] + rng.lognormal(size=600)
    exact = QuantileRegressor(alpha=0, fit_intercept=False).fit(X, y).coef_
    found = coefficients(X, y, np.ones(600), np.arange(600), np.zeros(600, int), penalty=0)
    np.testing.assert_allclose(found, exact, atol=0.08)


def test_a_few_shared_shocks_are_not_taken_for_an_effect():
    rng = np.random.default_rng(0)
    day, zeros, ones = np.arange(6).repeat(200), np.zeros(1200, int), np.ones(1200)
    X, y = rng.normal(0, 0.5, (6, 4))[day], rng.normal(size=6)[day] + rng.normal(size=1200)
    shared, apart = (coefficients(X, y, ones, when, zeros, 20) for when in (day, np.arange(1200)))
    assert np.abs(shared).sum() < 0.3 * np.abs(apart).sum()
