"""The base of regressors that predict several steps ahead at once."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data


class MultiStep(RegressorMixin, BaseEstimator):
    """`Y` and the predictions are rows by steps. A gap in `X` is left to the model."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output, tags.target_tags.single_output = True, False
        return tags

    def _to_fit(self, X: Any, Y: Any) -> tuple[np.ndarray, np.ndarray]:
        X, Y = validate_data(self, X, Y, multi_output=True, ensure_all_finite="allow-nan")
        return X.astype(float, copy=False), np.asarray(Y, dtype=float).reshape(len(Y), -1)

    def _to_predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
