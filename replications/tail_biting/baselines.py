"""Rivals of the networks, from the config's `methods`.

A method is a classifier with `fit` and `predict_proba`. It gets a data frame with one row per
complete pen-day: the 12 predictors of each sensor (such as `wf_error_max`), `undocked`,
`no_straw`, `crowded` and `week`. The label is whether tail biting follows within three days.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from replications.common.methods import SELECTED, call, refuse_taken, require, seeded
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.look_ahead import held_out_probabilities
from replications.common.seeds import derive_rng, derive_seed
from replications.tail_biting import ensemble, windows
from replications.tail_biting.ann import Trial
from replications.tail_biting.dlm import NAMES
from replications.tail_biting.herd import SOURCES, Herd

RANDOM = "random"


class ErrorLimit(ClassifierMixin, BaseEstimator):
    """A limit on the day's largest standardised forecast error, of either sign and any sensor.

    Its "probability" is the share of training days with a smaller error.
    """

    keeps_rows = True  # one number for each training day

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.classes_ = np.array([False, True])
        self.largest_ = np.sort(self._largest(X))
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        share = self.largest_.searchsorted(self._largest(X)) / len(self.largest_)
        return np.column_stack([1 - share, share])

    @staticmethod
    def _largest(X: pd.DataFrame) -> np.ndarray:
        return X.filter(regex="_error_(min|max)$").abs().max(axis=1).to_numpy()


def logistic(C: float = 1.0) -> Pipeline:
    """Ridge logistic regression on all columns, with the two classes weighted alike."""
    regression = LogisticRegression(C=C, class_weight="balanced", solver="newton-cholesky")
    return make_pipeline(StandardScaler(), regression)


def pen_days(herd: Herd, predictors: Mapping[str, np.ndarray]) -> tuple[pd.DataFrame, np.ndarray]:
    """The methods' rows, and which pen-days they are. `predictors` are by source."""
    complete = ~np.any([np.isnan(daily[..., 0]) for daily in predictors.values()], axis=0)
    pen, day = np.nonzero(complete)
    columns = {
        f"{name}_{predictor}": values
        for name, daily in predictors.items()
        for predictor, values in zip(NAMES, daily[complete].T, strict=True)
    }
    undocked, no_straw, crowded = ensemble.risks_of(herd)[pen].T
    facts = {"undocked": undocked, "no_straw": no_straw, "crowded": crowded, "week": day // 7 + 1}
    return pd.DataFrame(columns | facts), complete


def fit(method: Any, X: pd.DataFrame, y: np.ndarray, seed: int) -> Any:
    model = seeded(method, seed)
    call(model, "fit", X, y.astype(int))
    return model


def held_out(
    method: Any, X: pd.DataFrame, y: np.ndarray, fold: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    """Test rows are predicted from all training rows, and a training fold from the others."""
    predictions = np.full(len(y), np.nan)
    for held in [test, *(~test & (fold == number) for number in np.unique(fold[~test]))]:
        training = ~test & ~held
        if held.any() and len(set(y[training])) == 2:
            model = fit(method, X[training], y[training], seed)
            predictions[held] = held_out_probabilities(model, X[held])
    return predictions


def daily_scores(
    trial: Trial,
    methods: Mapping[str, Any],
    folds: np.ndarray,
    seed: int,
    runner: Runner,
) -> dict[str, np.ndarray]:
    """Each method's held-out probabilities, and random ones, as pens by days. `folds` is by pen."""
    refuse_taken(methods, {RANDOM, SELECTED, ensemble.FIXED, *ensemble.every_combination(SOURCES)})
    for name, method in methods.items():
        scorer = "decision_function" if hasattr(method, "decision_function") else "predict_proba"
        require(name, method, "fit(X, y)", f"{scorer}(X)")
    herd = trial.herd
    X, complete = pen_days(herd, trial.predictors)
    pen = np.nonzero(complete)[0]
    rows = (X, windows.warning_days(herd.bitten)[complete], folds[pen], herd.test[pen])
    tasks = {
        name: Task(partial(held_out, method, *rows, derive_seed(seed, name)), method=name)
        for name, method in methods.items()
    }
    daily = {}
    for name, predictions in runner.run("Baselines", tasks, optional=True).items():
        daily[name] = np.full(complete.shape, np.nan)
        daily[name][complete] = predictions
    noise = derive_rng(seed, RANDOM).random(complete.shape)
    return daily | {RANDOM: np.where(herd.present, noise, np.nan)}
