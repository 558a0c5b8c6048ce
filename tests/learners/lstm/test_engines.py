"""Both engines' LSTM against Keras's own `fit`."""

import numba
import numpy as np
import pytest

from replications.learners.lstm import on_keras, on_numba, passes

ENGINES = [on_keras.LSTM, on_numba.LSTM]


def table(rows, window):
    rng = np.random.default_rng(0)
    return rng.normal(1, 0.3, (rows, window)), rng.normal(1, 0.3, (rows, 2))


def keras_fit(model, X, Y):
    stock = on_keras.build_network(X.shape[1], model.units, Y.shape[1])
    stock.set_weights([weights for layer in model._start(Y.shape[1]) for weights in layer])
    adam = on_keras.load_tensorflow().keras.optimizers.Adam(model.learning_rate)
    stock.compile(adam, "mse", jit_compile=False)
    for rows in np.split(np.concatenate(list(model._batches(len(X)))), model.epochs):
        stock.fit(X[rows, :, None], Y[rows], batch_size=24, shuffle=False, verbose=0)
    return stock.predict(X[:, :, None], verbose=0)


def test_both_engines_make_the_updates_of_keras_fit():
    X, Y = table(53, 6)  # the last batch is short
    models = [engine((4, 3), 3, 24, 0.01, 7) for engine in ENGINES]
    expected = keras_fit(models[0], X, Y)
    for model in models:
        np.testing.assert_allclose(model.fit(X, Y).predict(X), expected, atol=1e-5)


@pytest.mark.parametrize(("units", "window"), [((48, 24), 168), ((5,), 1), ((3, 9, 2), 20)])
def test_the_fast_engine_equals_keras_at_other_shapes(units, window):
    """At the printed shape, the backward pass ends early."""
    X, Y = table(48, window)
    model = on_numba.LSTM(units, 4, 24, 0.001, 1)
    np.testing.assert_allclose(model.fit(X, Y).predict(X), keras_fit(model, X, Y), atol=2e-5)


def test_the_quick_tanh_is_as_close_as_it_says():
    x = np.r_[np.linspace(-12, 12, 100_001), 1e30, -np.inf].astype(np.float32)
    tanh = passes._tanh
    found = numba.njit(lambda values: [tanh(value) for value in values])(x)
    np.testing.assert_allclose(found, np.tanh(x.astype(float)), rtol=0, atol=4e-7)


def test_initial_weights_are_drawn_as_keras_draws_them():
    ours = [w for layer in on_keras.LSTM((48, 24), 1, 24, 0.001)._start(24) for w in layer]
    for mine, stock in zip(
        ours, on_keras.build_network(6, (48, 24), 24).get_weights(), strict=True
    ):
        assert mine.shape == stock.shape
        if stock.ndim == 1:
            np.testing.assert_array_equal(mine, stock)
        else:
            assert mine.std() == pytest.approx(stock.std(), rel=0.25)
    np.testing.assert_allclose(ours[1] @ ours[1].T, np.eye(48), atol=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_fits_leave_each_other_alone(engine):
    X, Y = table(53, 6)
    first, other, again = (engine((4, 3), 3, 24, 0.01, seed) for seed in (1, 2, 1))
    before = first.fit(X, Y).predict(X)
    assert (other.fit(X, Y).predict(X) != before).any()
    np.testing.assert_array_equal(first.predict(X), before)
    np.testing.assert_array_equal(again.fit(X, Y).predict(X), before)


def test_a_missing_input_gives_no_forecast():
    X, Y = table(30, 6)
    model = on_numba.LSTM((4, 3), 1, 24, 0.01).fit(X, Y)
    X[3, 2] = np.nan
    assert np.flatnonzero(np.isnan(model.predict(X)).all(axis=1)).tolist() == [3]
