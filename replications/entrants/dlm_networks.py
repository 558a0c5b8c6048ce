"""The tail-biting paper's dynamic linear models, networks and Bayesian ensemble."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from replications.benchmark.tasks.alarm.baselines import auc
from replications.benchmark.tasks.alarm.windows import Level, Outcomes, Windows, filled, mean
from replications.common.seeds import derive_rng, derive_seed
from replications.learners import classifiers
from replications.learners.classifiers import Activation, Architecture, Trained
from replications.learners.scaling import Scale
from replications.tail_biting import ann, dlm, ensemble, roc

_DISCOUNTS = np.linspace(0.8, 1, 21).tolist()
_TUNED_ON, _MOST_PAIRS, _MOST_JUDGED, _FOLDS = 60, 400, 4000, 3


class Errors(NamedTuple):
    """A dynamic linear model that starts afresh in each window, as one linear map."""

    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, quiet: np.ndarray, step_hours: float) -> Self:
        """From quiet windows, as cases by steps."""
        has_waves = step_hours <= 12
        hours = np.arange(quiet.shape[1]) * (max(round(step_hours), 1) if has_waves else 1)

        def hourly(windows: np.ndarray) -> np.ndarray:
            spaced = np.full((len(windows), hours[-1] + 1), np.nan)
            spaced[:, hours] = windows
            return spaced

        # As in the study, the start's spread is that between least-squares coefficients.
        seen = [True, True, *np.repeat(np.array(dlm.PERIODS) > 2 * step_hours, 2)]
        own = np.zeros((len(quiet), dlm.STATES))
        own[:, seen] = quiet @ np.linalg.pinv(dlm.design(hours)[:, seen], rtol=1e-4).T
        start = dlm.Start(own.mean(axis=0), own.T @ (own - own.mean(axis=0)) / len(own))
        model = dlm.tune(hourly(quiet[:_TUNED_ON]), start, _DISCOUNTS)
        pulses = np.eye(len(hours) + 1, len(hours), -1)
        offsets, *answers = model.standardised_errors(hourly(pulses))[:, hours]
        return cls(np.array(answers) - offsets, offsets)


class View(NamedTuple):
    """How a sensor's twelve predictors are made."""

    steps: int
    at_own_level: bool


class Source(NamedTuple):
    sensor: int
    takes_root: bool
    errors: Errors

    def readings(self, whole: np.ndarray) -> np.ndarray:
        own = whole[:, self.sensor].T
        return np.sqrt(own.clip(0)) if self.takes_root else own

    def predictors(self, whole: np.ndarray, relative: np.ndarray, view: View) -> np.ndarray:
        readings, last = self.readings(whole), slice(-view.steps, None)
        errors = readings @ self.errors.weights[:, last] + self.errors.offsets[last]
        raw = relative[last, self.sensor].T if view.at_own_level else readings[:, last]
        return np.hstack([dlm.summaries(raw), dlm.summaries(errors)])


class Networks(NamedTuple):
    """Those of the two training sets, which count as one."""

    source: Source
    view: View
    pair: list[Trained]

    def probability(self, whole: np.ndarray, relative: np.ndarray, facts: np.ndarray) -> np.ndarray:
        predictors = self.source.predictors(whole, relative, self.view)
        return np.mean([network.probability(predictors) for network in self.pair], axis=0)


class Fixed(NamedTuple):
    scale: Scale
    model: LogisticRegression

    def probability(self, whole: np.ndarray, relative: np.ndarray, facts: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(np.nan_to_num(self.scale.apply(facts)))[:, 1]


class DlmNetworks(BaseEstimator):
    cost = 10
    references = ("larsen2019",)
    label = "DLM and networks"
    description = (
        "As in the tail-biting paper, each sensor has a dynamic linear model with a trend and "
        "three daily waves, tuned on quiet time. Six summaries each of its errors and of the "
        "readings feed small networks, trained on two balanced sets, and Bayes' rule joins the "
        "sensors and the fixed facts. Here the model starts afresh in each history, with the "
        "herd's daily rhythm taken out and gaps filled by the reading before, and has no waves at "
        "steps of a day or more. Skewed amounts take their square root. Validation over the "
        "training units chooses the stretch that is summarised (the paper's is a day), whether "
        "readings are set against the unit's own level, the network among part of the paper's "
        "grid, and the ensemble's members and order. The paper's week of the batch is left out, "
        "since it is a clock."
    )

    def __init__(
        self,
        activations: Sequence[Activation] = ("Rectifier", "MaxoutWithDropout"),
        layers: Sequence[int] = (1,),
        epochs: int = 10,
        seed: int = 0,
    ) -> None:
        self.activations, self.layers, self.epochs, self.seed = activations, layers, epochs, seed

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        windows = windows.at_most_hourly()
        self.level_ = Level.of(windows)
        near, far = np.flatnonzero(outcomes.truth), np.flatnonzero(~outcomes.truth)
        kept = np.r_[near[:_MOST_JUDGED], far[:_MOST_JUDGED]]
        windows, truth, unit = windows[kept], outcomes.truth[kept], outcomes.unit[kept]
        given, fold = self._inputs(windows), _folds(truth, unit)
        members: list[tuple[Networks | Fixed, np.ndarray]] = []
        for sensor, values in enumerate(windows.readings.swapaxes(0, 1)):
            if np.nan_to_num(np.fmax.reduce(values, None) - np.fmin.reduce(values, None)) == 0:
                continue
            takes_root = np.nanmin(values) >= 0 and stats.skew(values[~np.isnan(values)]) > 1
            quiet = Source(sensor, takes_root, Errors(*np.zeros((2, 1)))).readings(given[0])[~truth]
            quiet = quiet[np.argsort(np.isnan(values[:, ~truth]).sum(axis=0), kind="stable")[:1000]]
            if np.ptp(quiet[:_TUNED_ON], axis=1).any():
                source = Source(sensor, takes_root, Errors.of(quiet, windows.step_hours))
                members.append(self._networks(source, given, _views(windows), truth, fold))
        if len(windows.facts):
            members.append(_fixed(given[2], truth, fold))
        self.members_ = _ensemble(members, truth)
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        given = self._inputs(windows.at_most_hourly())
        members = [
            rates._replace(probability=own.probability(*given)) for own, rates in self.members_
        ]
        return _posterior(members) if members else np.zeros(len(windows))

    def _inputs(self, windows: Windows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        whole, (centre, sd) = filled(windows.steady, self.level_.mean), self.level_.own(windows)
        return whole, np.nan_to_num((whole - centre) / sd), windows.facts.T

    def _networks(
        self, source: Source, given: tuple, views: list[View], truth: np.ndarray, fold: np.ndarray
    ) -> tuple[Networks, np.ndarray]:
        """And their out-of-fold probabilities."""
        grid = ann.architectures(self.activations, self.layers, shared_ratio=True)

        def train(
            X: np.ndarray, among: np.ndarray, some: list[Architecture], number: int
        ) -> list[Trained]:
            rng = derive_rng(self.seed, "controls", number)
            sides = [np.flatnonzero(among & side) for side in (truth, ~truth)]
            pairs = min(_MOST_PAIRS, *map(len, sides))
            rows = np.concatenate([rng.choice(side, pairs, replace=False) for side in sides])
            return classifiers.train(
                X[rows], truth[rows], some, self.epochs, derive_seed(self.seed, number)
            )

        def validated(X: np.ndarray, some: list[Architecture]) -> np.ndarray:
            found = np.empty((len(some), len(X)))
            for number in np.unique(fold):
                held = fold == number
                trained = train(X, ~held if fold.any() else held, some, number)
                found[:, held] = [network.probability(X[held]) for network in trained]
            return found

        tables = {view: source.predictors(given[0], given[1], view) for view in views}
        view = max(views, key=lambda view: auc(truth, validated(tables[view], grid[:1])[0]))
        held_out = validated(tables[view], grid)
        best = int(np.argmax([auc(truth, scores) for scores in held_out]))
        pair = [train(tables[view], fold >= 0, [grid[best]], number)[0] for number in (0, 1)]
        return Networks(source, view, pair), held_out[best]


def _views(windows: Windows) -> list[View]:
    day, half = max(round(24 / windows.step_hours), 1), len(windows.readings) // 2
    stretches = (day, day // 4) if day >= 4 else (1, 3)
    steps = sorted({max(min(n, max(half, day), len(windows.readings)), 1) for n in stretches})
    return [View(*view) for view in product(steps, (True, False))]


def _folds(truth: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Units with events are dealt first. All are 0 if some fold would leave out a whole class."""
    order = np.argsort(-np.bincount(unit, truth), kind="stable")
    fold = (np.argsort(order) % _FOLDS)[unit]
    return fold * all(len(set(truth[fold != number])) == 2 for number in range(_FOLDS))


def _fixed(facts: np.ndarray, truth: np.ndarray, fold: np.ndarray) -> tuple[Fixed, np.ndarray]:
    scale = Scale.of(np.where(np.isnan(facts), np.nan_to_num(mean(facts)), facts))
    X, held_out = np.nan_to_num(scale.apply(facts)), np.empty(len(truth))

    def fit(rows: np.ndarray) -> LogisticRegression:
        model = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
        return model.fit(X[rows], truth[rows])

    for held in (fold == number for number in np.unique(fold)):
        held_out[held] = fit(~held if fold.any() else held).predict_proba(X[held])[:, 1]
    return Fixed(scale, fit(fold >= 0)), held_out


def _posterior(members: Sequence[ensemble.Member]) -> np.ndarray:
    named = {str(place): member for place, member in enumerate(members)}
    return ensemble.posterior(named, "+".join(named))


def _ensemble(
    candidates: list[tuple[Networks | Fixed, np.ndarray]], truth: np.ndarray
) -> list[tuple[Networks | Fixed, ensemble.Member]]:
    """The best first, and then each of the others that raises the out-of-fold AUC."""
    chosen: list[tuple[Networks | Fixed, ensemble.Member]] = []
    best = -1.0
    for model, scores in sorted(candidates, key=lambda own: -auc(truth, own[1])):
        rates = roc.best_sum(scores[truth], scores[~truth], roc.THRESHOLDS)
        member = ensemble.Member(scores, rates.threshold, rates.sensitivity, rates.specificity)
        if (found := auc(truth, _posterior([*(own for _, own in chosen), member]))) > best:
            chosen, best = [*chosen, (model, member)], found
    return [(model, member._replace(probability=np.empty(0))) for model, member in chosen]
