"""Calls a regressor, which may also ask what its training rows share."""

from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from replications.common.methods import call, seeded
from replications.common.safeguards.bounds import bounded
from replications.common.safeguards.look_ahead import held_out_answer


def fit(method: Any, X: Any, y: np.ndarray, effects: np.ndarray, seed: int) -> Any:
    """A fitted copy. If its `fit` has a parameter `groups`, that is the third argument.

    It has a column for each way in which rows share an effect, with numbers in place of names.
    """
    model = seeded(method, seed)
    groups = []
    if "groups" in signature(model.fit).parameters:
        groups = [np.column_stack([pd.factorize(labels)[0] for labels in effects.T])]
    call(model, "fit", X.copy(), y, *groups)
    return model


def fit_and_predict(
    method: Any, X: pd.DataFrame, y: np.ndarray, effects: np.ndarray, new: pd.DataFrame, seed: int
) -> np.ndarray:
    model = fit(method, X, y, effects, seed)
    return bounded(held_out_answer(model, "predict", new), y.min(), y.max())
