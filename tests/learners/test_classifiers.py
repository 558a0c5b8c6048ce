"""The two-class networks of the fast engine, against H2O itself."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from replications.learners import classifiers, networks
from replications.learners.classifiers import Architecture, Problem, probabilities
from replications.learners.h2o.workspace import workspace
from replications.learners.scaling import Scale


def two_classes(seed, rows=100):
    rng = np.random.default_rng(0)
    y = np.arange(2 * rows) % 2 == 0
    X = 5 + 3 * (rng.normal(size=(2 * rows, 12)) + 0.5 * y[:, None])
    return Problem(X[:rows], y[:rows], X[rows:], seed)


@pytest.mark.parametrize("activation", ["Rectifier", "Maxout"])
def test_training_equals_h2o_from_the_same_start(java, activation):
    X, y, _, _ = two_classes(0)
    X = Scale.of(X).apply(X)
    design = Architecture(activation, (8, 5)).design(12)
    start = networks.initial_weights(design, np.random.default_rng(0))

    def as_in_h2o(layer, units):
        """H2O stores a layer by unit, then input, then channel."""
        by_unit = layer[1:].reshape(len(layer) - 1, units, -1).transpose(1, 0, 2)
        return pd.DataFrame(by_unit.reshape(-1, len(layer) - 1)).add_prefix("w")

    with workspace() as h2o:
        classes = pd.Categorical(np.where(y, "yes", "no"))
        frame = h2o.upload(pd.DataFrame(X).add_prefix("x").assign(y=classes))
        model = h2o.train(
            "deeplearning",
            training_frame=frame,
            response_column="y",
            initial_weights=[
                h2o.upload(t) for t in map(as_in_h2o, start, design.units[1:], strict=False)
            ],
            initial_biases=[h2o.upload(pd.DataFrame({"b": layer[0]})) for layer in start],
            # H2O keeps the rows' order when a round is several whole epochs.
            train_samples_per_iteration=5 * len(y),
            **classifiers.h2o_parameters(Architecture(activation, (8, 5)), 5)
            | {"shuffle_training_data": False},
            seed=1,
        )
        expected = h2o.predict(model, frame)["yes"]

    def probability(weights):
        return special.softmax(networks.predict(weights, design.dropout, X, design.kind), 1)[:, 1]

    ours = networks.Network(design, np.random.default_rng(0))
    ours.learn(np.tile(X, (5, 1)), np.tile(np.eye(2)[y.astype(int)], (5, 1)))
    assert np.abs(probability(start) - expected).max() > 0.2
    # H2O's rough square root for biases has a slightly other constant.
    np.testing.assert_allclose(probability(ours.weights), expected, atol=0.02)


def test_the_engines_agree_over_seeds(java):
    grid = [Architecture("MaxoutWithDropout", (12,)), Architecture("RectifierWithDropout", (12,))]
    problems = [two_classes(seed) for seed in range(25)]
    truth = np.arange(100) % 2 == 0
    fast, original = (
        ((np.array(probabilities(problems, grid, 10, engine)) - truth) ** 2).mean(axis=2)
        for engine in ("fast", "original")
    )
    error = np.hypot(fast.std(axis=0), original.std(axis=0)) / np.sqrt(len(problems))
    assert (np.abs(fast.mean(axis=0) - original.mean(axis=0)) < 3 * error).all()


def test_a_fit_does_not_depend_on_the_others_in_its_call():
    grid = [Architecture("Maxout", (16,)), Architecture("MaxoutWithDropout", (8,))]
    problems = [two_classes(seed, rows=20 + 2 * seed) for seed in range(20)]
    together = probabilities(problems, grid, 10, "fast")
    (alone,) = probabilities(problems[17:18], grid[1:], 10, "fast")
    np.testing.assert_allclose(together[17][1], alone[0], atol=1e-6)
