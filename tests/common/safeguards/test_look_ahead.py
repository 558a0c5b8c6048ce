import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from replications.common.intervals import Estimate
from replications.common.methods import numbers
from replications.common.safeguards import look_ahead
from replications.common.safeguards.look_ahead import LookAheadError

FRESH = np.random.default_rng(0)


def own(X):
    return np.nanmean(X[:, -3:], axis=1)


def seeded(X):
    return np.random.default_rng(1).normal(size=len(X))


HONEST = {
    "plain": own,
    "constant": lambda X: np.ones(len(X)),
    "single precision": lambda X: (own(X) * (1 + 1e-7 * (len(X) % 7))).astype(np.float32),
    "noise": lambda X: FRESH.random(len(X)),
    "some noise": lambda X: own(X) + 0.1 * FRESH.normal(size=len(X)),
    "heavy-tailed noise": lambda X: own(X) + FRESH.standard_t(2, len(X)),
    "seeded noise": seeded,
    "some seeded noise": lambda X: own(X) + 0.1 * seeded(X),
    "one draw for the batch": lambda X: own(X) * FRESH.lognormal(0, 0.3),
    "seeded counts": lambda X: np.random.default_rng(1).poisson(own(X)),
    "seeded coin": lambda X: 1.0 * (np.random.default_rng(1).random(len(X)) < own(X) / 40),
    "coin": lambda X: 1.0 * (FRESH.random(len(X)) < own(X) / 40),
    "two columns": lambda X: np.column_stack([own(X), 1e6 + FRESH.random(len(X))]),
}
LEAKY = {
    "standardised": lambda X: (own(X) - own(X).mean()) / own(X).std(),
    "centred": lambda X: own(X) - own(X).mean(),
    "ranked": lambda X: stats.rankdata(own(X)),
    "over the largest": lambda X: own(X) / (1 + own(X).max()),
    "smoothed": lambda X: pd.Series(own(X)).rolling(7, center=True, min_periods=1).mean(),
    "a hundredth of the next row": lambda X: own(X) + 0.01 * np.roll(own(X), -1),
    "next row, with noise": lambda X: np.roll(own(X), -1) + 0.05 * FRESH.normal(size=len(X)),
    "next row if larger": lambda X: np.maximum(own(X), np.roll(own(X), -1)),
    "smoothed, with much noise": lambda X: (
        (own(X) + np.roll(own(X), -1)) / 2 + 0.4 * FRESH.normal(size=len(X))
    ),
    "smoothed, with seeded noise": lambda X: (own(X) + np.roll(own(X), -1)) / 2 + 0.4 * seeded(X),
    "centred, with much noise": lambda X: own(X) - own(X).mean() + 0.4 * FRESH.normal(size=len(X)),
    "row number": lambda X: np.arange(len(X)) / len(X),
    "row number, with noise": lambda X: np.linspace(0, 1, len(X)) + 0.1 * seeded(X),
    "gaps filled from below": lambda X: pd.DataFrame(X).bfill().fillna(-9).sum(axis=1),
    "second column": lambda X: np.column_stack([own(X), 1e-6 * np.roll(own(X), -1)]),
}


def checked(rule, rows, seed):
    X = np.random.default_rng(seed).gamma(2, size=(rows, 6))
    X[3, 0] = np.nan

    def ask(some):
        said = np.asarray(rule(X[some]))
        return numbers(said, said.shape, "Mine.score")

    return look_ahead.row_by_row(ask, rows), X


@pytest.mark.parametrize("name", HONEST)
@pytest.mark.parametrize("rows", [5, 25, 1000])
def test_a_method_that_is_random_or_rounds_differently_passes(name, rows):
    for seed in range(30):
        assert len(checked(HONEST[name], rows, seed)[0]) == rows


@pytest.mark.parametrize("name", LEAKY)
@pytest.mark.parametrize("rows", [25, 1000])
def test_a_method_that_uses_other_rows_is_caught(name, rows):
    for seed in range(5):
        with pytest.raises(LookAheadError, match="A row's answer changed with the other rows"):
            checked(LEAKY[name], rows, seed)


def test_an_honest_answer_is_unchanged():
    said, X = checked(own, 100, 0)
    np.testing.assert_array_equal(said, own(X))


def test_a_row_number_too_small_to_catch_tells_nothing():
    said, _ = checked(lambda X: 1 + 1e-10 * np.arange(len(X)), 1000, 0)
    assert abs(stats.spearmanr(said, np.arange(1000)).statistic) < 0.15


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    "classifier",
    [
        DummyClassifier(strategy="stratified", random_state=0),
        DummyClassifier(strategy="stratified"),
        KNeighborsClassifier(algorithm="brute"),
        MLPClassifier(max_iter=20, random_state=0),
        RandomForestClassifier(10, random_state=0),
    ],
)
def test_stock_classifiers_pass_on_counts_full_of_ties(classifier):
    rng = np.random.default_rng(0)
    X, y = (rng.poisson(1, (900, 5)) / 3).astype(np.float32), rng.random(900) < 0.25
    said = look_ahead.held_out_probabilities(classifier.fit(X[:600], y[:600]), X[600:])
    assert said.mean() == pytest.approx(0.25, abs=0.15)


def test_only_a_clear_lead_on_shuffled_data_is_flagged():
    assert look_ahead.above_chance("Mine", "AUC", Estimate(0.51, 0.505, 0.515), 0.5) == []
    (told,) = look_ahead.above_chance("Mine", "AUC", Estimate(0.7, 0.6, 0.8), 0.5)
    assert "Mine" in told and "0.70 (0.60 to 0.80)" in told
