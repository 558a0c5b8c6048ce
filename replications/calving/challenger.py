"""The challenger: a logistic regression on recent counts against the cow's own day.

The alarm task's challenger is not used here. It takes nine times as long for an AUC that is not
clearly higher, and a sensor that reads twice as much makes it ring for about half the quiet time.
"""

from typing import Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from replications.calving.records import Records, labelled_windows
from replications.common.safeguards.level import against_earlier_half


class OwnBaseline(BaseEstimator):
    """`spans` are the hours over which recent counts are averaged."""

    description = (
        "The challenger is a ridge logistic regression on the mean counts of the last few hours, "
        "each set against the same cow's mean and spread in the first half of the trailing window."
    )

    def __init__(
        self,
        trailing_hours: float = 24,
        spans: tuple[float, ...] = (1, 2, 3, 6, 12),
        C: float = 0.03,
    ) -> None:
        self.trailing_hours, self.spans, self.C = trailing_hours, spans, C

    def fit(self, records: Records) -> Self:
        width = records.steps(self.trailing_hours)
        self.steps_ = sorted({min(records.steps(hours), width) for hours in self.spans})
        windows, calving = labelled_windows(records, width)
        features = self._features(windows)
        self.centre_, self.scale_ = features.mean(axis=0), features.std(axis=0) + 1e-9
        model = LogisticRegression(C=self.C, solver="newton-cholesky")
        model.fit((features - self.centre_) / self.scale_, calving)
        self.weights_, self.intercept_ = model.coef_[0], model.intercept_[0]
        return self

    def score(self, windows: np.ndarray) -> np.ndarray:
        standard = (self._features(windows) - self.centre_) / self.scale_
        return special.expit(standard @ self.weights_ + self.intercept_)

    def _features(self, windows: np.ndarray) -> np.ndarray:
        relative = against_earlier_half(windows)
        return np.column_stack([np.nanmean(relative[:, -n:], axis=1) for n in self.steps_])
