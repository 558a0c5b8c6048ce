"""The challenger: a blend of three cautious models of the same signs."""

from typing import Any, Self

import numpy as np
from scipy import special

from replications.benchmark.tasks.alarm.signs import signs
from replications.benchmark.tasks.alarm.windows import Level, Outcomes, Windows, mean, spread
from replications.learners.estimator import Estimator
from replications.learners.threads import one_thread

_MOST_NEAR, _QUIET_FOR_EACH, _FEWEST_QUIET, _MOST_QUIET = 4000, 8, 2000, 16_000
_MOST_SIGNS, _FARTHEST = 250, 4
_PRIOR_VARIANCE, _BENDS, _FOCUS = 0.5, 0.3, 3
_NEAR_MISS, _NEWTON_STEPS = 0.25, 6
_ROUNDS = 110
_TREES = {
    "objective": "cross_entropy",
    "learning_rate": 0.05,
    "lambda_l2": 10,
    "max_bin": 31,
    "min_data_in_leaf": 10,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
_RANDOM_CUTS = {"num_leaves": 8, "feature_fraction": 0.3, "extra_trees": True}
_BEST_CUTS = {"num_leaves": 4, "feature_fraction": 0.15, "bagging_fraction": 0.5, "bagging_freq": 1}


class Blend(Estimator):
    cost = 3
    label = "Challenger"
    description = (
        "The challenger sets each sensor's latest readings against the unit's own level, the "
        "stretch before, the same hours of earlier days and the other units, over several spans, "
        "and adds peaks, dips and restlessness. Three cautious models learn from those signs: a "
        "logistic regression that shrinks a sign the more the less it shows alone, and two kinds "
        "of small boosted trees, one of which also learns from the rows just before a warning "
        "period. The score is the mean of their log odds. Its settings never change."
    )

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    @one_thread
    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        self.level_ = Level.of(windows)
        near, quiet = np.flatnonzero(outcomes.truth), np.flatnonzero(~outcomes.truth)
        wanted = np.clip(_QUIET_FOR_EACH * len(near), _FEWEST_QUIET, _MOST_QUIET)
        near_kept, quiet_kept = near[:_MOST_NEAR], quiet[:wanted]
        self.offset_ = np.log(len(quiet_kept) / len(quiet) * len(near) / len(near_kept))
        kept = np.r_[near_kept, quiet_kept]
        X, truth = signs(windows[kept], self.level_), outcomes.truth[kept]

        self.centre_ = np.nan_to_num(mean(X.astype(float)))
        self.scale_ = np.nan_to_num(spread(X.astype(float)))
        self.scale_[self.scale_ <= 1e-6 * np.abs(self.centre_)] = np.inf
        # The rows before one event are much alike, so each counts for less than one.
        weight = max(outcomes.horizon_steps, 1) ** -0.5
        self.kept_ = np.arange(X.shape[1])
        alone = _strength(_with_bends(self._standard(X)), truth, weight).reshape(2, -1).max(axis=0)
        self.kept_ = np.sort(np.argsort(-alone, kind="stable")[:_MOST_SIGNS])
        X = self._standard(X)

        self.line_ = _logistic(_with_bends(X), truth, weight)
        nearly = np.where(truth, 1, _NEAR_MISS * np.exp(-(outcomes.lead[kept] - 1).clip(0)))
        self.trees_ = [self._boost(X, truth, _RANDOM_CUTS), self._boost(X, nearly, _BEST_CUTS)]
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        X = self._standard(signs(windows, self.level_))
        # Summed row by row, so that no score depends on the size of its batch.
        line = self.line_[0] + (_with_bends(X) * self.line_[1:]).sum(axis=1)
        trees = [own.predict(X, raw_score=True, num_threads=1) for own in self.trees_]
        return np.mean([line, *trees], axis=0) + self.offset_

    def _standard(self, X: np.ndarray) -> np.ndarray:
        kept = self.kept_
        standard = np.ascontiguousarray((X[:, kept] - self.centre_[kept]) / self.scale_[kept])
        standard[np.isnan(standard)] = 0
        return standard.clip(-_FARTHEST, _FARTHEST)

    def _boost(self, X: np.ndarray, y: np.ndarray, settings: dict[str, Any]) -> Any:
        import lightgbm

        parameters = _TREES | settings | {"seed": self.seed}
        return lightgbm.train(parameters, lightgbm.Dataset(X, y.astype(float)), _ROUNDS)


def _with_bends(X: np.ndarray) -> np.ndarray:
    """Each sign, and then its size in either direction."""
    return np.hstack([X, 2 * np.sqrt(1 + X**2)])


def _strength(X: np.ndarray, truth: np.ndarray, weight: float) -> np.ndarray:
    """How far each column alone sets the classes apart, with what chance could hide of that."""
    apart = (X[truth].mean(axis=0) - X[~truth].mean(axis=0)) / (X.std(axis=0) + 1e-9)
    return np.sqrt(apart**2 + 1 / (weight * truth.sum()))


def _logistic(X: np.ndarray, truth: np.ndarray, weight: float) -> np.ndarray:
    """The intercept and weights at the posterior's mode, by Newton's method."""
    share = np.repeat([1, _BENDS], X.shape[1] // 2) * _strength(X, truth, weight) ** _FOCUS
    precision = np.r_[1e-3, share.sum() / (_PRIOR_VARIANCE * (1 + _BENDS) * share)]
    centre = X.mean(axis=0)
    design = np.column_stack([np.ones(len(X)), X - centre])
    line = np.r_[special.logit(truth.mean()), np.zeros(X.shape[1])]
    for _ in range(_NEWTON_STEPS):
        risk = special.expit(design @ line)
        root = (design * np.sqrt(weight * risk * (1 - risk))[:, None]).astype(np.float32)
        slope = weight * (truth - risk) @ design - precision * line
        step = np.linalg.solve(root.T @ root + np.diag(precision), slope)
        line += step / max(1, np.abs(design @ step).max() / 4)  # a full step can overshoot
    return np.r_[line[0] - centre @ line[1:], line[1:]]
