"""A stacked Keras LSTM, trained by an XLA-compiled step that all fits of one shape share.

Building a Keras model for each fit would compile again each time, and memory would grow.
"""

import functools
import os
from typing import Any, NamedTuple, Self

import numpy as np

from replications.learners.lstm.settings import LSTMSettings

_ROWS_PER_PREDICTION = 128


class _Compiled(NamedTuple):
    network: Any
    optimizer: Any
    fresh_optimizer_state: list[np.ndarray]
    learn: Any
    predict: Any


@functools.cache
def load_tensorflow() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # The oneDNN banner ignores the log level, and XLA does not use those kernels.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
    import tensorflow

    return tensorflow


def build_network(window: int, units: tuple[int, ...], outputs: int) -> Any:
    keras = load_tensorflow().keras
    # Keras offers XLA only without cuDNN.
    layers = [
        keras.layers.LSTM(size, return_sequences=position < len(units), use_cudnn=False)
        for position, size in enumerate(units, 1)
    ]
    return keras.Sequential([keras.Input((window, 1)), *layers, keras.layers.Dense(outputs)])


@functools.lru_cache(maxsize=3)
def _compiled(window: int, units: tuple[int, ...], outputs: int, rate: float) -> _Compiled:
    tf = load_tensorflow()
    network = build_network(window, units, outputs)
    optimizer = tf.keras.optimizers.Adam(rate)
    optimizer.build(network.trainable_variables)

    def learn(inputs: Any, targets: Any, shares: Any) -> None:
        with tf.GradientTape() as tape:
            errors = tf.reduce_mean(tf.square(network(inputs) - targets), axis=1)
            loss = tf.reduce_sum(shares * errors)
        optimizer.apply(tape.gradient(loss, network.trainable_variables))

    def jit(function: Any) -> Any:
        # Without the partial, TensorFlow takes each new shape's function for a retrace, and warns.
        return tf.function(functools.partial(function), jit_compile=True, autograph=False)

    state = [variable.numpy() for variable in optimizer.variables]
    return _Compiled(network, optimizer, state, jit(learn), jit(lambda inputs: network(inputs)))


def _padded(rows: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A batch of the compiled size, and each row's share of its loss. Padding has a share of 0."""
    shares = (np.arange(size) < len(rows)) / len(rows)
    return np.pad(rows, (0, size - len(rows))), shares.astype(np.float32)


class LSTM(LSTMSettings):
    """Keras's own layers and optimiser."""

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        X, Y = self._to_fit(X, Y)
        start = [weights for layer in self._start(Y.shape[1]) for weights in layer]
        self.shape_ = (X.shape[1], tuple(self.units), Y.shape[1], self.learning_rate)
        compiled = _compiled(*self.shape_)
        compiled.network.set_weights(start)
        compiled.optimizer.set_weights(compiled.fresh_optimizer_state)
        inputs, targets = X[:, :, None].astype(np.float32), Y.astype(np.float32)
        for batch in self._batches(len(X)):
            rows, shares = _padded(batch, self.batch_size)
            compiled.learn(inputs[rows], targets[rows], shares)
        self.weights_ = compiled.network.get_weights()
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self._to_predict(X)
        compiled = _compiled(*self.shape_)
        compiled.network.set_weights(self.weights_)
        padded = np.pad(X.astype(np.float32), [(0, -len(X) % _ROWS_PER_PREDICTION), (0, 0)])
        batches = padded.reshape(-1, _ROWS_PER_PREDICTION, X.shape[1], 1)
        parts = [compiled.predict(batch).numpy() for batch in batches]
        return np.concatenate(parts)[: len(X)].astype(float)
