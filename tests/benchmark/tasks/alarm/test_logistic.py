import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from replications.benchmark.tasks.alarm.logistic import RidgeLogistic


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("seed", range(12))
def test_the_fit_is_scikit_learns(seed, C):
    rng = np.random.default_rng(seed)
    rows, columns = [(15, 30), (300, 12), (2000, 6)][seed % 3]
    X = rng.standard_t(1 + seed // 3, (rows, columns)) * rng.lognormal(0, 2, columns) + 38
    X[:, 1], X[:, 2], X[:, 3] = 0.1, 0, X[:, 0]
    sign = X[:, 0] + X[:, 4] + seed % 2 * rng.normal(size=rows)
    y = (sign > np.quantile(sign, 0.95)).astype(int)
    theirs = make_pipeline(StandardScaler(), LogisticRegression(C=C, solver="newton-cholesky"))
    fresh = X + rng.normal(size=X.shape)
    ours, theirs = (m.fit(X, y).decision_function(fresh) for m in (RidgeLogistic(C), theirs))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("C", [-1, 0, np.inf])
def test_a_penalty_that_holds_nothing_back_is_refused(C):
    with pytest.raises(ValueError, match="above 0"):
        RidgeLogistic(C)
