"""A stacked LSTM's settings, starting weights and batches, which both engines share."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from replications.learners.multi_step import MultiStep


@dataclass(eq=False, repr=False)
class LSTMSettings(MultiStep):
    """What Keras's `fit` does with Adam, mean squared error and shuffled batches."""

    units: tuple[int, ...]
    epochs: int
    batch_size: int
    learning_rate: float
    random_state: int = 0

    def _start(self, outputs: int) -> list[list[np.ndarray]]:
        """Each layer's weights in Keras's order, from its default distributions."""
        if min(self.epochs, self.batch_size, *self.units) < 1 or not self.units:
            raise ValueError("epochs, batch_size and units must be at least 1")
        rng = np.random.default_rng([self.random_state, 0])
        layers = [
            # The second gate, which forgets, starts open.
            [_glorot(inputs, 4 * n, rng), _orthogonal(n, 4 * n, rng), np.repeat([0, 1, 0, 0], n)]
            for inputs, n in itertools.pairwise((1, *self.units))
        ]
        layers.append([_glorot(self.units[-1], outputs, rng), np.zeros(outputs)])
        return [[weights.astype(np.float32) for weights in layer] for layer in layers]

    def _batches(self, rows: int) -> Iterator[np.ndarray]:
        rng = np.random.default_rng([self.random_state, 1])
        for _ in range(self.epochs):
            yield from np.split(
                rng.permutation(rows), range(self.batch_size, rows, self.batch_size)
            )


def _glorot(rows: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    limit = math.sqrt(6 / (rows + columns))
    return rng.uniform(-limit, limit, (rows, columns))


def _orthogonal(rows: int, columns: int, rng: np.random.Generator) -> np.ndarray:
    q, r = np.linalg.qr(rng.standard_normal((columns, rows)))
    return np.ascontiguousarray((q * np.sign(np.diag(r))).T)
