"""Keras's stacked LSTM and its training, on NumPy and Numba."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from replications.learners.lstm.settings import LSTMSettings
from replications.learners.threads import one_thread

# Keras's defaults for Adam.
BETAS, EPSILON = (0.9, 0.999), 1e-7


class _Layer:
    """One LSTM layer's working arrays, for batches of one size."""

    def __init__(self, steps: int, rows: int, weights: np.ndarray) -> None:
        self.weights, self.units = weights, weights.shape[1] // 4
        self.joined = np.zeros((steps + 1, rows, len(weights)), np.float32)
        self.joined[..., -1] = 1
        self.gates = np.empty((steps, rows, 4 * self.units), np.float32)
        self.cells = np.zeros((steps + 1, rows, self.units), np.float32)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        from replications.learners.lstm.passes import forward

        self.joined[:-1, :, self.units : -1] = inputs
        forward(self.weights, self.joined, self.gates, self.cells)
        return self.joined[1:, :, : self.units]

    def gradients(self, above: np.ndarray, is_first: bool) -> tuple[np.ndarray, np.ndarray]:
        """Of the weights and of the last inputs, given those of the last outputs."""
        from replications.learners.lstm.passes import backward

        wanted = self.weights[: self.units if is_first else -1].T.copy()
        of_sums, below = backward(wanted, self.gates, self.cells, above)
        seen = self.joined[-1 - len(of_sums) : -1].reshape(-1, len(self.weights))
        return seen.T @ of_sums.reshape(len(seen), -1), below


class _Network:
    """Weights are one matrix a layer: recurrent weights, input weights, then biases."""

    def __init__(self, weights: Sequence[np.ndarray]) -> None:
        *self._recurrent, self._dense = weights
        self._by_rows: dict[int, list[_Layer]] = {}

    def _run(self, X: np.ndarray) -> tuple[list[_Layer], np.ndarray, np.ndarray]:
        rows, steps = X.shape
        if rows not in self._by_rows:
            self._by_rows[rows] = [_Layer(steps, rows, weights) for weights in self._recurrent]
        signal = X.T[:, :, None]
        for layer in self._by_rows[rows]:
            signal = layer.outputs(signal)
        return self._by_rows[rows], signal[-1], signal[-1] @ self._dense[:-1] + self._dense[-1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._run(X)[-1]

    def gradients(self, X: np.ndarray, Y: np.ndarray) -> list[np.ndarray]:
        """Of the mean squared error."""
        layers, last, prediction = self._run(X)
        error = (prediction - Y) * np.float32(2 / Y.size)
        found, above = [np.vstack([last.T @ error, error.sum(axis=0)])], error @ self._dense[:-1].T
        above = above[None]
        for layer in reversed(layers):
            of_weights, above = layer.gradients(above, is_first=layer is layers[0])
            found.append(of_weights)
        return found[::-1]


class LSTM(LSTMSettings):
    """Makes the updates of the Keras engine, up to single-precision rounding."""

    @one_thread
    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        X, Y = self._to_fit(X, Y)
        self.weights_ = [np.vstack(layer) for layer in map(_stacked, self._start(Y.shape[1]))]
        network, X, Y = _Network(self.weights_), X.astype(np.float32), Y.astype(np.float32)
        moments = [np.zeros((2, *weights.shape), np.float32) for weights in self.weights_]
        for step, rows in enumerate(self._batches(len(X)), 1):
            rate = self.learning_rate * math.sqrt(1 - BETAS[1] ** step) / (1 - BETAS[0] ** step)
            gradients = network.gradients(X[rows], Y[rows])
            for weights, gradient, (mean, square) in zip(
                self.weights_, gradients, moments, strict=True
            ):
                mean += (1 - BETAS[0]) * (gradient - mean)
                square += (1 - BETAS[1]) * (gradient * gradient - square)
                weights -= rate * mean / (np.sqrt(square) + EPSILON)
        return self

    @one_thread
    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self._to_predict(X).astype(np.float32)
        network = _Network(self.weights_)
        batches = np.split(X, range(self.batch_size, len(X), self.batch_size))
        return np.concatenate([network.predict(batch) for batch in batches]).astype(float)


def _stacked(layer: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Keras lists a layer's input weights before its recurrent ones."""
    *matrices, biases = layer
    return [*reversed(matrices), biases]
