"""aeon's MiniRocket classifier, on the same windows as every other method."""

from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from replications.benchmark.tasks.alarm.windows import Level, Outcomes, Windows, filled

_SHORTEST = 9


class MiniRocket(BaseEstimator):
    library: ClassVar[str] = "aeon"
    cost = 30
    savable = False
    references = ("dempster2021",)
    label = "MiniRocket"
    description = (
        "aeon's MiniRocketClassifier with its default 10,000 kernels and ridge classifier, whose "
        "decision value is the score. It gets the same history, with each sensor in standard "
        "deviations from the training mean, and gaps filled by the "
        "reading before. It was made for longer series than most alarms' histories, and one under "
        "nine steps has each step repeated. Its memory grows with "
        "the square of the training rows, so it learns from at most 4,000, with those before an "
        "event kept first, up to half."
    )

    def __init__(self, most_cases: int = 4000, seed: int = 0) -> None:
        self.most_cases, self.seed = most_cases, seed

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        from aeon.classification.convolution_based import MiniRocketClassifier

        self.level_, truth = Level.of(windows), outcomes.truth
        near = np.flatnonzero(truth)[: self.most_cases // 2]
        kept = np.r_[near, np.flatnonzero(~truth)[: self.most_cases - len(near)]]
        self.model_ = MiniRocketClassifier(random_state=self.seed)
        self.model_.fit(self._series(windows[kept]), truth[kept].astype(int))
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        series, pipeline = self._series(windows), self.model_.pipeline_
        parts = np.array_split(series, -(-len(series) // 2000))
        return np.concatenate([pipeline.decision_function(part) for part in parts])

    def _series(self, windows: Windows) -> np.ndarray:
        mean, sd = (x[:, None] for x in self.level_)
        values = (filled(windows.readings, self.level_.mean) - mean) / sd
        values = values.repeat(-(-_SHORTEST // len(values)), axis=0)
        return np.ascontiguousarray(values.T, dtype=np.float32)
