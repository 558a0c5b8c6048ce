import numpy as np
import pytest
from gplearn.genetic import SymbolicRegressor
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from replications.learners import fast, genetic
from replications.learners.plain import plain

FUNCTIONS = tuple(genetic.FUNCTIONS)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("made", "outputs"),
    [
        (lambda _: LinearRegression(), 2),
        (lambda _: KNeighborsRegressor(3, algorithm="kd_tree"), 2),
        (lambda seed: RandomForestRegressor(4, random_state=seed), 2),
        (lambda seed: GradientBoostingRegressor(n_estimators=5, random_state=seed), 1),
        (
            lambda seed: SymbolicRegressor(
                population_size=5, generations=1, function_set=FUNCTIONS, random_state=seed
            ),
            1,
        ),
        (lambda seed: fast.RF(n_trees=5, min_leaf=2, variables_per_split=2, seed=seed), 1),
        (lambda seed: fast.RF(n_trees=2, min_leaf=[25, 40][seed]), 1),
    ],
)
def test_the_plain_form_predicts_what_the_library_does(made, outputs, seed, monkeypatch):
    monkeypatch.setattr("replications.learners.plain._CELLS_AT_ONCE", 200)
    rng = np.random.default_rng(seed)
    # Whole numbers to learn from, so that halves lie exactly on the trees' thresholds.
    X, new = rng.integers(-4, 5, (60, 4)).astype(float), rng.integers(-12, 13, (200, 4)) / 2
    X[:, 0] = 1
    model = made(seed).fit(X, (X[:, 1 : 1 + outputs] + rng.normal(size=(60, outputs))).squeeze())
    kept = plain(model)
    assert kept is not model
    np.testing.assert_allclose(kept.predict(new).squeeze(), model.predict(new), rtol=1e-13)
