"""The activity paper's stacking ensemble, as an entrant of the forecast task."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.interpolate import make_interp_spline

from replications.benchmark.tasks.forecast.past import Forecast, Forecaster, Past, Training
from replications.benchmark.tasks.forecast.spread import Spread
from replications.benchmark.tasks.forecast.summaries import carried, mean
from replications.common.methods import seeded
from replications.common.safeguards.bounds import bounded
from replications.pig_activity.ensemble import fit_meta_learner
from replications.pig_activity.methods import KNN, RF, LightGB

_WINDOW, _STEPS = 168, 24
"""The paper's best window, and its horizon."""
_MOST_CASES = 2000
_SINGLE, _OLDER = 24, 24
"""How many of the latest readings are inputs, and how many means stand for those before them."""


@dataclass(eq=False, repr=False)
class Stack(Forecaster):
    """The defaults are the paper's settings."""

    forest_trees: int = 50
    boosted_trees: int = 200
    learning_rate: float = 0.05
    most_cases: int = _MOST_CASES
    random_state: int = 0

    label = "Stack"
    description = (
        "The activity paper's ensemble: a random forest, nearest neighbours and LightGBM with "
        "linear leaves for each step ahead, combined by linear regression. As there, it sees "
        f"up to {_WINDOW} past values of the target alone, and minimises the squared error. The "
        "paper fits each animal apart. Short records do not allow that, so here one stack learns "
        "from all units, each measured from its own recent mean. The regression is fitted to "
        "forecasts of each half of the training period from the other, whose errors also give the "
        f"intervals. To save time, it learns from at most {_MOST_CASES:,} cases, readings "
        f"before the last {_SINGLE} are averaged into {_OLDER} inputs, and of more than {_STEPS} "
        f"steps ahead only {_STEPS} have models, with straight lines between them."
    )
    references = ("divina2024",)
    has_intervals = True
    cost = 20

    def fit(self, training: Training) -> Self:
        training = training.fullest().thinned(self.most_cases)
        halves = [training[half] for half in np.array_split(np.arange(len(training)), 2)]
        crossed = zip(halves[::-1], halves, strict=True)
        trial = np.concatenate([_forecasts(self._bases(a), b.past) for a, b in crossed], axis=1)
        self.meta_ = fit_meta_learner(trial, _targets(training), all_steps=False)
        said = _every_step(self.meta_.predict(trial), training.past)
        self.spread_ = Spread.fit(training.past, training.future - said)
        self.bases_ = self._bases(training)
        return self

    def predict(self, past: Past) -> Forecast:
        said = _every_step(self.meta_.predict(_forecasts(self.bases_, past)), past)
        return self.spread_.around(past, said)

    def _bases(self, training: Training) -> tuple[list[Any], float, float]:
        X, Y = _inputs(training.past), _targets(training)
        learners = [
            RF(trees=self.forest_trees, engine="fast"),
            KNN(neighbours=min(KNN.neighbours, len(X)), engine="fast"),
            LightGB(trees=self.boosted_trees, learning_rate=self.learning_rate, engine="fast"),
        ]
        return [seeded(one, self.random_state).fit(X, Y) for one in learners], Y.min(), Y.max()


def _level(past: Past) -> np.ndarray:
    return mean(carried(past.target)[:, -max(past.season, 4) :])[:, None]


def _inputs(past: Past) -> np.ndarray:
    window = carried(past.target)[:, -_WINDOW:] - _level(past)
    older, latest = window[:, :-_SINGLE], window[:, -_SINGLE:]
    stretches = np.array_split(older, _OLDER, axis=1)
    return np.column_stack([*(part.mean(axis=1) for part in stretches if part.size), latest])


def _modelled(horizon: int) -> np.ndarray:
    return np.linspace(0, horizon - 1, min(horizon, _STEPS)).round().astype(int)


def _targets(training: Training) -> np.ndarray:
    return carried(training.future)[:, _modelled(training.past.horizon)] - _level(training.past)


def _forecasts(bases: tuple[list[Any], float, float], past: Past) -> np.ndarray:
    """Bounded, as in the study's fair test: linear leaves extrapolate without limit."""
    (learners, *seen), X = bases, _inputs(past)
    return bounded(np.stack([learner.predict(X) for learner in learners]), *seen)


def _every_step(changes: np.ndarray, past: Past) -> np.ndarray:
    if past.horizon > _STEPS:
        line = make_interp_spline(_modelled(past.horizon), changes, k=1, axis=1)
        changes = line(np.arange(past.horizon))
    return _level(past) + changes
