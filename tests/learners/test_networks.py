"""The compiled networks against a weight-by-weight loop, and against H2O itself."""

import numpy as np
import pandas as pd
import pytest

from replications.learners import fast, networks, original
from replications.learners.h2o.workspace import workspace
from replications.learners.networks import Design, Network
from replications.learners.scaling import Scale

DESIGN = Design((4, 6, 5, 1), (0.0, 0.0), rho=0.9, epsilon=1e-6)


@pytest.fixture
def rows(problem):
    return Scale.of(problem.X).apply(problem.X), Scale.of(problem.y).apply(problem.y)[:, None]


def train(design, X, y):
    network = Network(design, np.random.default_rng(0))
    network.learn(X, y)
    return network.weights


def rough_sqrt(value):
    return float(np.int32((np.float32(value).view(np.int32) >> 1) + 532483686).view(np.float32))


def learn_slowly(design, X, y):
    weights = [w.astype(float) for w in networks.initial_weights(design, np.random.default_rng(0))]
    steps, gradients = ([np.zeros_like(w) for w in weights] for _ in range(2))
    rho, epsilon = design.rho, design.epsilon
    for x, target in zip(X, y, strict=True):
        signals = [np.r_[1, x]]
        for w in weights[:-1]:
            signals.append(np.r_[1, np.maximum(signals[-1] @ w, 0)])
        error = 2 * (signals[-1] @ weights[-1] - target)
        for w, s, g, signal in reversed(list(zip(weights, steps, gradients, signals, strict=True))):
            gradient = np.outer(signal, error)
            error = (w @ error * (signal > 0))[1:]
            for i, j in np.argwhere(gradient):
                squared = gradient[i, j] ** 2 if i else np.mean(gradient[1:, j] ** 2)
                g[i, j] = rho * g[i, j] + (1 - rho) * squared
                rate = rough_sqrt((s[i, j] + epsilon) / (g[i, j] + epsilon))
                s[i, j] = rho * s[i, j] + (1 - rho) * rate**2 * squared
                w[i, j] -= rate * gradient[i, j]
    return weights


def test_training_equals_a_plain_loop(rows):
    trained = train(DESIGN, *rows)
    for ours, expected in zip(trained, learn_slowly(DESIGN, *rows), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


@pytest.mark.parametrize("hidden", [(1,), (70, 3), (9, 17, 8)])
def test_any_widths_equal_the_plain_loop(rows, hidden):
    design = Design((4, *hidden, 1), (0.0,) * len(hidden), rho=0.95, epsilon=1e-7)
    X, y = rows[0][:15], rows[1][:15]
    for ours, expected in zip(train(design, X, y), learn_slowly(design, X, y), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_rows_of_another_shape_never_reach_the_compiled_loop(rows):
    with pytest.raises(ValueError, match="do not fit"):
        train(DESIGN, rows[0][:, :3], rows[1])


def test_the_best_epoch_is_kept_while_training_goes_on(problem):
    X, y, _ = problem
    model = fast.DNN((20,), (0.3,), epochs=30, rho=0.75, epsilon=1e-4, keep_best=True)
    errors = model.learning_curve(X, y, X, y)["train_mse"]
    assert np.mean((model.predict(X) - y) ** 2) == pytest.approx(errors.min())
    assert errors.min() < errors.iloc[-1]


def test_dropout_leaves_its_share_of_units_untrained():
    design = Design((4, 128, 128, 1), (0.0, 0.3), rho=0.9, epsilon=1e-6)
    before = networks.initial_weights(design, np.random.default_rng(0))
    after = train(design, np.zeros((1, 4)), np.full((1, 1), 9.0))
    active = before[1][0] + 0.5 * before[1][1:].sum(axis=0) > 0
    assert (after[1][0] == before[1][0])[active].mean() == pytest.approx(0.3, abs=0.12)


def test_training_equals_h2o_from_the_same_start(java, rows):
    X, y = rows
    start = networks.initial_weights(DESIGN, np.random.default_rng(0))
    with workspace() as h2o:
        frame = h2o.upload(pd.DataFrame(X).add_prefix("x").assign(y=y))
        model = h2o.train(
            "deeplearning",
            training_frame=frame,
            response_column="y",
            hidden=DESIGN.units[1:-1],
            rho=DESIGN.rho,
            epsilon=DESIGN.epsilon,
            initial_weights=[h2o.upload(pd.DataFrame(w[1:].T).add_prefix("w")) for w in start],
            initial_biases=[h2o.upload(pd.DataFrame({"b": w[0]})) for w in start],
            # H2O keeps the rows' order when a round is several whole epochs.
            epochs=2,
            train_samples_per_iteration=2 * len(y),
            mini_batch_size=32,
            reproducible=True,
            seed=1,
        )
        expected = h2o.predict(model, frame).to_numpy()
    trained = train(DESIGN, np.tile(X, (2, 1)), np.tile(y, (2, 1)))
    # H2O's rough square root for biases is in double precision, with a slightly other constant.
    np.testing.assert_allclose(networks.predict(trained, DESIGN.dropout, X), expected, atol=3e-3)


def test_validation_agrees_with_h2o_over_seeds(java, problem):
    def mean_error_and_epochs(engine):
        models = (engine.DNN((40, 30), (0.3, 0.1), 1000, 1, 0.9, 1e-6, seed) for seed in range(6))
        results = [model.cross_validate([problem])[0] for model in models]
        error = np.mean([(result.predictions - problem.y) ** 2 for result in results])
        return error, np.mean([result.settled["epochs"] for result in results])

    (error, epochs), (h2o_error, h2o_epochs) = map(mean_error_and_epochs, (fast, original))
    assert error == pytest.approx(h2o_error, rel=0.08)
    assert epochs == pytest.approx(h2o_epochs, rel=0.3)


def test_fractional_epochs_are_run(problem):
    network = fast.DNN((6, 5), (0.0, 0.0), epochs=2.5).fit(problem.X, problem.y).network_
    assert network.epochs == pytest.approx(2.5, abs=0.2)
