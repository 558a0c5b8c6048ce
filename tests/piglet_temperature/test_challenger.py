import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression

from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.piglet_temperature import leak_free
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.challenger import AdditiveMixedModel, _posterior
from replications.piglet_temperature.data import INPUTS, TARGETS, complete_rows
from replications.piglet_temperature.study import STUDY
from replications.suite.catalogue import build_methods
from replications.suite.config import compose


def rows_of(**settings):
    return complete_rows(Data(STUDY.generate(exact=False, **settings)))[0]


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


def test_its_intervals_cover_new_pens_and_days_and_it_is_no_worse_than_least_squares():
    inside, ratios = [], []
    for seed in range(8):
        rows, fresh = rows_of(seed=seed), rows_of(seed=50 + seed, pens=10, days=30)
        for target in TARGETS:
            model, X = (
                leak_free.fit_as_given(AdditiveMixedModel(), rows, target),
                fresh[INPUTS].to_numpy(),
            )
            errors = model.predict(X) - fresh[target]
            line = LinearRegression().fit(rows[INPUTS], rows[target]).predict(fresh[INPUTS])
            inside.append((errors.abs() <= 1.96 * model.predict_sd(X)).mean())
            ratios.append((errors**2).mean() / ((line - fresh[target]) ** 2).mean())
    assert np.mean(inside) == pytest.approx(0.95, abs=0.02)
    assert np.mean(ratios) < 1


def test_a_held_out_pen_has_no_say_in_its_own_predictions():
    rows = rows_of()
    folds = [(rows["pen"] == pen).to_numpy() for pen in "12"]
    spoiled = rows.assign(skin_temp=rows["skin_temp"] + 5 * folds[0])
    before, after = (
        pd.DataFrame(leak_free.cross_validate(AdditiveMixedModel(), r, "skin_temp", folds, 0))
        for r in (rows, spoiled)
    )
    pd.testing.assert_frame_equal(before[folds[0]], after[folds[0]])
    assert not np.allclose(before[folds[1]], after[folds[1]])


def test_an_input_that_never_varied_in_training_is_ignored():
    rows = rows_of().drop(columns=["pen", "day"]).assign(hour=5.0)
    model, X = (
        leak_free.fit_as_given(AdditiveMixedModel(), rows, "hair_temp"),
        rows[INPUTS].to_numpy(),
    )
    assert model.predict(X + np.array([9, 0, 0, 0])) == pytest.approx(model.predict(X))


def test_alone_it_meets_the_baselines_and_replicates_nothing():
    config = compose(["study=piglet_temperature", "profile=smoke", "only=[challenger]"])
    settings = STUDY.settings(**{k: v for k, v in config.study.items() if k != "name"})
    run = Run(Data(STUDY.generate()), settings, build_methods(config), "fast", 0, Runner())
    article = STUDY.replicate(run)
    assert set(article.scores["method"]) == {"challenger", *BASELINES}
    assert {claim.verdict for claim in article.claims} == {"untestable"}
    assert "“Least squares”" in article.finding[-1]
