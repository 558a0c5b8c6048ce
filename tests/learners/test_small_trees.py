import lightgbm
import numpy as np
import pytest

from replications.learners import small_trees
from replications.learners.small_trees import SmallTrees


@pytest.mark.parametrize(("leaves", "rows"), [(2, 300), (8, 300), (400, 3000), (8, 3)])
def test_the_scores_are_lightgbms_to_the_last_bit(leaves, rows, monkeypatch):
    monkeypatch.setattr(small_trees, "_TESTS_AT_ONCE", 10_000)
    rng = np.random.default_rng(leaves)
    X = rng.normal(size=(rows, 5)).round(1)
    y = X[:, 0] * X[:, 1] + rng.normal(size=rows)
    settings = {"num_leaves": leaves, "min_data_in_leaf": 2, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y), 6)
    trees = SmallTrees.of(booster)
    edges = np.append(trees.threshold[abs(trees.threshold) > 1e-30], 0)  # it reads 1e-35 as 0
    new = np.vstack([X[:50], rng.choice(edges, (50, 5))])
    assert trees.raw_score(new.T).tolist() == booster.predict(new).tolist()
