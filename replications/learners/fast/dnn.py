"""The deep neural network in this process, with H2O's passes over the rows and stopping rule."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.learners import networks
from replications.learners.scaling import Scale
from replications.learners.settings import DNNSettings, curve, mse
from replications.learners.threads import one_thread
from replications.learners.validation import Problem, Validated

STOPPING_ROUNDS = 5


class TrainedNetwork(NamedTuple):
    """A network after some epochs, with the scales of its inputs and response."""

    weights: list[np.ndarray]
    dropout: tuple[float, ...]
    inputs: Scale
    response: Scale
    epochs: float

    def predict(self, X: np.ndarray) -> np.ndarray:
        output = networks.predict(self.weights, self.dropout, self.inputs.apply(X))
        return self.response.undo(output[:, 0])


def has_stalled(errors: Sequence[float], rounds: int = STOPPING_ROUNDS) -> bool:
    """H2O's rule: none of the last ``rounds`` moving averages beats the one before them.

    >>> has_stalled([4, 2, 3, 3], rounds=2), has_stalled([4, 2, 4, 2], rounds=2)
    (False, True)
    """
    if len(errors) < 2 * rounds:
        return False
    averages = np.convolve(errors[-2 * rounds :], np.ones(rounds), mode="valid")
    return bool(averages[1:].min() >= averages[0])


class DNN(DNNSettings):
    """H2O's deep learning, step for step, with other random draws."""

    def _train(self, X: np.ndarray, y: np.ndarray, share: float) -> Iterator[TrainedNetwork]:
        """The network after each of endless passes over a random ``share`` of the rows.

        Its weights go on changing, so one that is to be kept must be copied.
        """
        if len(self.dropout) != len(self.neurons):
            raise ValueError("dropout needs one share for each layer of neurons")
        inputs, response = Scale.of(X), Scale.of(y)
        X, y = inputs.apply(X), response.apply(y)[:, None]
        design = networks.Design(
            (X.shape[1], *self.neurons, 1), tuple(self.dropout), self.rho, self.epsilon
        )
        rng = np.random.default_rng(self.seed)
        network = networks.Network(design, rng)
        seen = 0
        while True:
            rows = rng.permutation(len(y))[: rng.binomial(len(y), share)]
            network.learn(X[rows], y[rows])
            seen += len(rows)
            yield TrainedNetwork(network.weights, design.dropout, inputs, response, seen / len(y))

    def _fit_in_rounds(self, X: np.ndarray, y: np.ndarray) -> Iterator[TrainedNetwork]:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        rounds, share = self._rounds()
        least = math.inf
        for network in itertools.islice(self._train(X, y, share), rounds):
            error = mse(y, network.predict(X)) if self.keep_best else math.inf
            if error < least or least == math.inf:
                self.network_, least = copy.deepcopy(network), min(least, error)
            yield network

    @one_thread
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        for _ in self._fit_in_rounds(X, y):
            pass
        return self

    @one_thread
    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.network_.predict(validate_data(self, X, reset=False))

    @one_thread
    def learning_curve(
        self, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray
    ) -> pd.DataFrame:
        errors = [
            (mse(y, network.predict(X)), mse(y_test, network.predict(X_test)))
            for network in self._fit_in_rounds(X, y)
        ]
        return curve(*zip(*errors, strict=True))

    @one_thread
    def cross_validate(self, problems: Sequence[Problem]) -> list[Validated]:
        """As in H2O, a fold's own rows decide when it stops and which weights it keeps."""
        results = []
        for problem in problems:
            predictions, epochs = np.empty(len(problem.y)), []
            for held in problem.held_out():
                predictions[held], run = self._validate_fold(problem.X, problem.y, held)
                epochs.append(run)
            results.append(Validated(predictions, {"epochs": min(fmean(epochs), self.epochs)}))
        return results

    def _validate_fold(
        self, X: np.ndarray, y: np.ndarray, held: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The best round's predictions, and the epochs run."""
        errors: list[float] = []
        best = np.full(held.sum(), np.nan)
        # H2O samples one epoch's number of rows from the whole table, then skips the held-out
        # ones: with five folds it scores every 0.8 epochs or so.
        for network in self._train(X[~held], y[~held], share=1 - held.mean()):
            prediction = network.predict(X[held])
            error = mse(y[held], prediction)
            if not math.isfinite(error):
                return np.full_like(best, np.nan), network.epochs
            if error < min(errors, default=math.inf):
                best = prediction
            errors.append(error)
            if network.epochs >= self.epochs or has_stalled(errors):
                break
        return best, network.epochs
