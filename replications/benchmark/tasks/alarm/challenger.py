"""The challenger: a blend of three cautious models of the same signs."""

from typing import Self

import numpy as np
import scipy

from replications.benchmark.tasks.alarm.gaps import total
from replications.benchmark.tasks.alarm.signs import signs
from replications.benchmark.tasks.alarm.windows import Level, Outcomes, Windows, mean, spread
from replications.learners.estimator import Estimator
from replications.learners.small_trees import SmallTrees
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
        found, truth = signs(windows[kept], self.level_), outcomes.truth[kept]

        by_case = found.T.astype(float)
        self.centre_, self.scale_ = np.nan_to_num(mean(by_case)), np.nan_to_num(spread(by_case))
        self.scale_[self.scale_ <= 1e-6 * np.abs(self.centre_)] = np.inf
        # The rows before one event are much alike, so each counts for less than one.
        weight = max(outcomes.horizon_steps, 1) ** -0.5
        self.kept_ = np.arange(len(found))
        if len(found) > _MOST_SIGNS:
            alone = _strength(_with_bends(self._standard(found).T.copy()), truth, weight)
            best_first = np.argsort(-alone.reshape(2, -1).max(axis=0), kind="stable")
            self.kept_ = np.sort(best_first[:_MOST_SIGNS])
        X = self._standard(found).T.copy()

        self.line_ = _logistic(_with_bends(X), truth, weight)
        nearly = np.where(truth, 1, _NEAR_MISS * np.exp(-(outcomes.lead[kept] - 1).clip(0)))
        self.trees_ = _boosted(X, truth, nearly, self.seed)
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        standard = self._standard(signs(windows, self.level_))
        of_signs, of_bends = self.line_[1:].reshape(2, -1, 1)
        terms = _bends(standard)
        terms *= of_bends
        terms += standard * of_signs
        trees = [own.raw_score(standard) for own in self.trees_]
        return np.mean([self.line_[0] + total(terms), *trees], axis=0) + self.offset_

    def _standard(self, found: np.ndarray) -> np.ndarray:
        """Signs by cases."""
        standard = found[self.kept_] - self.centre_[self.kept_, None]
        standard /= self.scale_[self.kept_, None]
        standard[np.isnan(standard)] = 0
        return standard.clip(-_FARTHEST, _FARTHEST, out=standard)


def _boosted(X: np.ndarray, truth: np.ndarray, nearly: np.ndarray, seed: int) -> list[SmallTrees]:
    import lightgbm

    rows, trees = lightgbm.Dataset(X, free_raw_data=False), []
    for y, settings in [(truth, _RANDOM_CUTS), (nearly, _BEST_CUTS)]:
        parameters, labelled = _TREES | settings | {"seed": seed}, rows.set_label(y.astype(float))
        booster = lightgbm.train(parameters, labelled, _ROUNDS, keep_training_booster=True)
        trees.append(SmallTrees.of(booster))
    return trees


def _bends(X: np.ndarray) -> np.ndarray:
    """Each sign's size in either direction: 2 sqrt(1 + x²)."""
    sizes = np.square(X)
    sizes += 1
    return np.multiply(np.sqrt(sizes, out=sizes), 2, out=sizes)


def _with_bends(X: np.ndarray) -> np.ndarray:
    return np.hstack([X, _bends(X)])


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
    line = np.r_[scipy.special.logit(truth.mean()), np.zeros(X.shape[1])]
    root = np.empty(design.shape, dtype=np.float32)
    for _ in range(_NEWTON_STEPS):
        risk = scipy.special.expit(design @ line)
        np.multiply(design, np.sqrt(weight * risk * (1 - risk))[:, None], out=root)
        slope = weight * (truth - risk) @ design - precision * line
        step = np.linalg.solve(root.T @ root + np.diag(precision), slope)
        line += step / max(1, np.abs(design @ step).max() / 4)  # a full step can overshoot
    return np.r_[line[0] - centre @ line[1:], line[1:]]
