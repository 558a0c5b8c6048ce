"""Makes an `Alarm` of a user's classifier or sequence model."""

from typing import Any, Self

import numpy as np
import pandas as pd

from replications.benchmark.tasks.alarm import features
from replications.benchmark.tasks.alarm.windows import Alarm, Level, Outcomes, Windows, filled
from replications.benchmark.tasks.forecast.summaries import median
from replications.common.errors import UserError
from replications.common.methods import call, is_classifier, probabilities, require, seeded


class Classified:
    """A classifier on a table of features, or on whole windows if it has `windows = True`.

    It is given no gap, so any estimator will do.
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        self.level_ = Level.of(windows)
        self.medians_: pd.Series | None = None
        call(self.classifier, "fit", self.rows(windows), outcomes.truth.astype(int))
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        return probabilities(self.classifier, self.rows(windows))

    def rows(self, windows: Windows) -> pd.DataFrame | np.ndarray:
        if getattr(self.classifier, "windows", False):
            return np.ascontiguousarray(filled(windows.readings, self.level_.mean).T)
        names, values = features.table(windows, self.level_)
        if self.medians_ is None:
            self.medians_ = pd.Series(median(values), names).fillna(0)
        np.copyto(values, self.medians_.to_numpy()[:, None], where=np.isnan(values))
        return pd.DataFrame(values.T, columns=self.medians_.index, copy=False)


def as_alarm(name: str, method: Any, seed: int) -> Alarm:
    """A checked, seeded and unfitted copy."""
    copy = seeded(method, seed)
    if hasattr(method, "alarm_score"):
        return copy
    require(name, method, "fit(X, y)")
    if not is_classifier(method):
        raise UserError(
            f"The method {name} needs predict_proba(X) or decision_function(X), as a classifier "
            f"has, but {type(method).__name__} has neither."
        )
    return Classified(copy)
