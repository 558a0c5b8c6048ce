"""The stacking ensemble (Figure 5): a linear regression on the base learners' forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from replications.pig_activity.methods import KNN, RF, LightGB


@dataclass(eq=False)
class Stack:
    """Names the base learners. The protocol fits them, and shares those fits with other methods.

    With `all_steps`, each step's regression takes the forecasts of every step, not just its own.
    """

    bases: Mapping[str, Any] = field(
        default_factory=lambda: {"rf": RF(), "knn": KNN(), "lightgb": LightGB()}
    )
    all_steps: bool = False


class MetaLearner(NamedTuple):
    weights: np.ndarray
    """By base learner, the step that it forecasts, and the step that is predicted."""
    intercepts: np.ndarray

    def predict(self, forecasts: np.ndarray) -> np.ndarray:
        """`forecasts` is by base learner, row and step."""
        return (forecasts @ self.weights).sum(axis=0) + self.intercepts


def fit_meta_learner(forecasts: np.ndarray, targets: np.ndarray, all_steps: bool) -> MetaLearner:
    bases, _, steps = forecasts.shape
    means = forecasts.mean(axis=1, keepdims=True)
    centred, wanted = forecasts - means, targets - targets.mean(axis=0)
    if all_steps:
        weights = np.linalg.lstsq(np.hstack(list(centred)), wanted)[0].reshape(bases, steps, steps)
    else:
        weights = np.zeros((bases, steps, steps))
        for step in range(steps):
            weights[:, step, step] = np.linalg.lstsq(centred[:, :, step].T, wanted[:, step])[0]
    return MetaLearner(weights, targets.mean(axis=0) - (means @ weights).sum(axis=(0, 1)))
