"""Alarms that could run in a barn: each scores the present from a trailing window of counts.

`fit(records)` learns from training cows. `score(windows)` gets one row for each moment, oldest
count first and NaN where one is missing, and returns a number that rises as calving nears. It is
told nothing else, so it cannot use the time since recording began.
"""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Protocol, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator

from replications.calving import hmm
from replications.calving.levels import MISSING, to_levels
from replications.calving.records import Records, labelled_windows, scorable, trailing
from replications.common.methods import answer, call, is_classifier, probabilities, require, seeded
from replications.common.safeguards.level import against_earlier_half, earlier_half
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_seed

SPECIFICITY = 0.9


class Alarm(Protocol):
    def fit(self, records: Records) -> Self: ...

    def score(self, windows: np.ndarray) -> np.ndarray: ...


class Classified(BaseEstimator):
    """A scikit-learn classifier as an alarm. A missing count becomes its window's mean."""

    def __init__(self, classifier: Any, width: int) -> None:
        self.classifier, self.width = classifier, width

    def fit(self, records: Records) -> Self:
        windows, calving = labelled_windows(records, self.width)
        call(self.classifier, "fit", self._filled(windows), calving.astype(int))
        return self

    def score(self, windows: np.ndarray) -> np.ndarray:
        return probabilities(self.classifier, self._filled(windows))

    @staticmethod
    def _filled(windows: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(windows), np.nanmean(windows, axis=1, keepdims=True), windows)


def as_alarms(methods: Mapping[str, Any], width: int, seed: int) -> dict[str, Alarm]:
    """Checked and seeded copies. `width` is the number of intervals in a window."""
    alarms = {}
    for name, method in methods.items():
        copy = seeded(method, derive_seed(seed, "fit"))
        if is_classifier(method):
            require(name, method, "fit(X, y)")
            copy = Classified(copy, width)
        require(name, copy, "fit(records)", "score(windows)", otherwise=", or to be a classifier")
        alarms[name] = copy
    return alarms


def fit_and_score(
    method: Alarm, records: Records, width: int, windows: np.ndarray
) -> tuple[np.ndarray, float]:
    """The scores of other cows' `windows`, and the threshold that the training records give."""
    fitted, threshold = fit_with_threshold(method, records, width)
    return held_out_answer(fitted, "score", windows) if len(windows) else np.empty(0), threshold


def fit_with_threshold(method: Alarm, records: Records, width: int) -> tuple[Alarm, float]:
    fitted = deepcopy(method)
    call(fitted, "fit", records)
    seen, truth = labelled_windows(records, width)
    return fitted, best_threshold(truth, answer(fitted, "score", seen))


def best_threshold(truth: np.ndarray, scores: np.ndarray) -> float:
    """The lowest score from which to alarm that keeps the `SPECIFICITY`; infinite if none does.

    The threshold with the most sensitivity plus specificity would jump from herd to herd where
    the signal is weak, and a test of one would then say little about the next.
    """
    quiet = np.sort(scores[~truth])
    highest_spared = quiet[math.ceil(SPECIFICITY * len(quiet) - 1e-9) - 1] if len(quiet) else np.inf
    return float(scores[scores > highest_spared].min(initial=np.inf))


class LevelFilter(BaseEstimator):
    """The paper's model, filtered forwards.

    As in the paper, levels are cut at a cow's own mean and sd, but here those of her earlier hours.
    """

    def __init__(self, trailing_hours: float = 24) -> None:
        self.trailing_hours = trailing_hours

    def fit(self, records: Records) -> Self:
        width = records.steps(self.trailing_hours)
        windows, levels = trailing(records, width), np.full(records.counts.shape, MISSING)
        levels[scorable(records, width)] = to_levels(windows[:, -1:], of=earlier_half(windows))[
            :, 0
        ]
        self.model_ = hmm.estimate(records, levels)
        return self

    def score(self, windows: np.ndarray) -> np.ndarray:
        likelihoods = hmm.level_likelihoods(self.model_)
        levels = to_levels(windows, of=earlier_half(windows))
        evidence = (likelihoods[1] / likelihoods.sum(axis=0))[levels]
        return hmm.forward_filter(self.model_.transitions, evidence)[:, -1]


class PoissonFilter(BaseEstimator):
    """The same two states, emitting Poisson counts, so that 4 and 13 changes are told apart.

    A cow's counts are first scaled to give her earlier hours the quiet state's mean and variance.
    """

    def fit(self, records: Records) -> Self:
        counted = ~np.isnan(records.counts)
        by_state = [records.counts[counted & s] for s in (~records.calving, records.calving)]
        # Half a change keeps the rate above zero where none was seen.
        self.rates_ = np.array([(counts.sum() + 0.5) / max(len(counts), 1) for counts in by_state])
        self.transitions_ = hmm.transitions(records)
        return self

    def score(self, windows: np.ndarray) -> np.ndarray:
        quiet, calving = self.rates_
        scaled = quiet + np.sqrt(quiet) * against_earlier_half(windows)
        log_ratio = np.nan_to_num(scaled * np.log(calving / quiet) - (calving - quiet))
        return hmm.forward_filter(self.transitions_, special.expit(log_ratio))[:, -1]


class TrailingSum(BaseEstimator):
    """The changes in the last few hours, scaled up where some of those hours are missing."""

    def __init__(self, hours: float = 3) -> None:
        self.hours = hours

    def fit(self, records: Records) -> Self:
        self.steps_ = records.steps(self.hours)
        return self

    def score(self, windows: np.ndarray) -> np.ndarray:
        return self.steps_ * np.nanmean(windows[:, -self.steps_ :], axis=1)


class Never(BaseEstimator):
    """The same score at all times, which no threshold turns into an alarm."""

    def fit(self, records: Records) -> Self:
        return self

    def score(self, windows: np.ndarray) -> np.ndarray:
        return np.zeros(len(windows))
