import numpy as np
import pytest
from scipy import optimize, stats

from replications.benchmark.tasks.regression.additive import AdditiveMixedModel, _posterior
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees


def test_the_likelihood_its_gradient_and_the_weights_are_those_of_a_dense_normal():
    rng = np.random.default_rng(0)
    design, y, block = rng.normal(size=(12, 5)), rng.normal(size=12), np.array([0, 0, 1, 1, 1])
    logs = np.array([0.3, -0.8, -0.2])

    def covariance(logs):
        return design * np.exp(2 * logs[block]) @ design.T + np.exp(2 * logs[-1]) * np.eye(12)

    def dense(logs):
        return -stats.multivariate_normal(cov=covariance(logs)).logpdf(y) - 6 * np.log(2 * np.pi)

    value, gradient, mean, spread = _posterior(
        logs, block, design.T @ design, design.T @ y, y @ y, 12
    )
    prior = np.diag(np.exp(2 * logs[block]))
    gain = prior @ design.T @ np.linalg.inv(covariance(logs))
    assert value == pytest.approx(dense(logs))
    assert gradient == pytest.approx(optimize.approx_fprime(logs, dense), abs=1e-5)
    assert mean == pytest.approx(gain @ y)
    assert spread == pytest.approx(prior - gain @ design @ prior)


def test_the_additive_model_recovers_a_curve_and_covers_new_groups():
    rng, group = np.random.default_rng(0), np.arange(3000) // 10
    X = rng.normal(size=(3000, 3))
    curve = np.sin(1.5 * X[:, 0]) + 0.5 * X[:, 1]
    y = curve + rng.normal(0, 0.5, 300)[group] + rng.normal(0, 0.3, 3000)
    model = AdditiveMixedModel().fit(X[:1000], y[:1000], group[:1000, None])
    said, sd = model.predict(X[1000:]), model.predict_sd(X[1000:])
    assert np.std(said - curve[1000:]) < 0.1
    assert np.mean(np.abs(said - y[1000:]) < stats.norm.ppf(0.975) * sd) == pytest.approx(
        0.95, abs=0.03
    )


def test_the_challenger_learns_an_interaction_that_the_additive_model_cannot():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(0, 0.3, 2000)
    additive, ours = (
        np.std(model.fit(X[:1000], y[:1000]).predict(X[1000:]) - y[1000:])
        for model in (AdditiveMixedModel(), MixedModelWithTrees())
    )
    assert ours < 0.7 * additive


def test_an_input_that_never_varied_in_training_is_ignored():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.full(100, 5.0), rng.normal(size=(100, 2))])
    model = MixedModelWithTrees().fit(X, X[:, 1] + rng.normal(size=100))
    assert model.predict(X + np.array([9, 0, 0])) == pytest.approx(model.predict(X))
