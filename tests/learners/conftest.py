import numpy as np
import pytest

from replications.common.errors import UserError
from replications.learners import fast, original
from replications.learners.h2o import server
from replications.learners.validation import Problem


@pytest.fixture(scope="session")
def java():
    try:
        server.require_java()
    except UserError as error:
        pytest.skip(str(error))
    yield
    server.stop()


@pytest.fixture(params=["fast", "original"])
def engine(request):
    if request.param == "fast":
        return fast
    request.getfixturevalue("java")
    return original


@pytest.fixture
def make_problem():
    """Four inputs on different scales, two of them discrete and two nearly collinear."""

    def make(rows=130, folds=5, seed=0):
        rng = np.random.default_rng(seed)
        hour, heat = rng.integers(4, 8, rows), rng.choice([0, 60, 100, 160, 200], rows)
        air = 20 + heat / 25 + rng.normal(0, 1.5, rows)
        X = np.column_stack([hour, heat, air, air + rng.normal(0.6, 0.8, rows)])
        y = 33 - 0.9 * hour + 0.2 * air + np.sin(air / 2) + rng.normal(0, 0.6, rows)
        return Problem(X, y, np.arange(rows) % folds)

    return make


@pytest.fixture
def problem(make_problem):
    return make_problem()
