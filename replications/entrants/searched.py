"""The piglet study's random search, as a regressor for any table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.common.folds import group_folds
from replications.common.report.words import listed
from replications.common.running.tasks import Runner
from replications.learners.validation import Problem
from replications.piglet_temperature import search

_NAMES = {
    "GLM": "elastic net",
    "RF": "random forest",
    "GBM": "boosted trees",
    "DNN": "neural network",
}
_PAPERS_INPUTS = 4


class Searched(RegressorMixin, BaseEstimator):
    """The best of `candidates` random draws for each of `learners`, by algorithm as in the study.

    Over `most_rows` rows, the search and any network use that many.
    """

    references = ("gorczyca2018",)

    def __init__(
        self,
        learners: Sequence[Any],
        candidates: Mapping[str, int],
        folds: int = 5,
        most_rows: int = 2000,
        seed: int = 0,
    ) -> None:
        self.learners, self.candidates, self.folds = learners, candidates, folds
        self.most_rows, self.seed = most_rows, seed

    @property
    def _algorithms(self) -> list[str]:
        return [str(search.algorithm_of(learner)) for learner in self.learners]

    @property
    def label(self) -> str:
        first, *others = self._algorithms
        return "Piglet paper's search" if others else f"Searched {_NAMES[first]}"

    @property
    def description(self) -> str:
        draws = listed(
            f"{self.candidates[a.lower()]:,} for the {_NAMES[a]}" for a in self._algorithms
        )
        return (
            "The random search of Gorczyca et al. (2018), with their ranges of settings. "
            f"Candidates drawn: {draws}. The paper drew 1,000 for each algorithm and 2,000 "
            "networks, so this may do less well than their full search. Adapted: candidates "
            "are compared on whole held-out training animals or groups, the target is "
            "standardised, the forest's inputs per split grow with the inputs, and at most "
            f"{self.most_rows:,} rows are used in the search and for a network."
        )

    def fit(self, X: Any, y: Any, groups: np.ndarray | None = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        self.mean_, self.sd_ = y.mean(), y.std() or 1.0
        y, rng = (y - self.mean_) / self.sd_, np.random.default_rng(self.seed)
        units = np.arange(len(y)) if groups is None or np.ptp(groups[:, 0]) == 0 else groups[:, 0]
        some = np.sort(rng.permutation(len(y))[: self.most_rows])
        problem = Problem(X[some], y[some], group_folds(units[some], self.folds, rng))
        winners = {
            ("y", name): [self._best(learner, problem)]
            for name, learner in zip(self._algorithms, self.learners, strict=True)
        }
        if len(winners) > 1:
            winners = search.on_equal_terms("", winners, {"y": [problem]}, Runner())
        learner = min((found for (found,) in winners.values()), key=lambda w: w.cv_mse).learner
        used = some if search.algorithm_of(learner) == "DNN" else np.arange(len(y))
        self.model_ = learner.fit(X[used], y[used])
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        return self.mean_ + self.sd_ * self.model_.predict(X)

    def _best(self, learner: Any, problem: Problem) -> search.Winner:
        field, found = search.candidates(learner, "y", self.candidates, self.seed), []
        for candidate in field:
            if per_split := getattr(candidate, "variables_per_split", None):
                share = per_split / _PAPERS_INPUTS
                candidate.set_params(variables_per_split=math.ceil(share * problem.X.shape[1]))
            ((error, settled),) = search.validate(candidate, [problem])
            if not math.isnan(error):
                found.append(
                    search.Winner(clone(candidate).set_params(**settled), error, len(field))
                )
        if not found:
            raise ValueError("no candidate could be fitted")
        return min(found, key=lambda winner: winner.cv_mse)
