"""The tail-biting paper's dynamic linear models, networks and Bayesian ensemble."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from replications.benchmark.tasks.alarm.baselines import auc
from replications.benchmark.tasks.alarm.windows import (
    Level,
    Outcomes,
    Windows,
    filled,
    mean,
    spread,
)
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


class Given(NamedTuple):
    """Windows without gaps, as sensors by cases by steps, and the facts by cases."""

    plain: np.ndarray
    steady: np.ndarray
    at_own_level: np.ndarray
    facts: np.ndarray


class Networks(NamedTuple):
    """One sensor's model, and the networks of the two training sets, which count as one."""

    sensor: int
    errors: Errors
    view: View
    pair: Sequence[Trained] = ()

    def predictors(self, given: Given) -> np.ndarray:
        last, (weights, offsets) = slice(-self.view.steps, None), self.errors
        errors = given.steady[self.sensor] @ weights[:, last] + offsets[last]
        raw = given.at_own_level if self.view.at_own_level else given.plain
        return np.hstack([dlm.summaries(raw[self.sensor][:, last]), dlm.summaries(errors)])

    def probability(self, given: Given) -> np.ndarray:
        predictors = self.predictors(given)
        return np.mean([network.probability(predictors) for network in self.pair], axis=0)


class Fixed(NamedTuple):
    scale: Scale
    model: LogisticRegression

    def probability(self, given: Given) -> np.ndarray:
        return self.model.predict_proba(np.nan_to_num(self.scale.apply(given.facts)))[:, 1]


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
        last = windows.readings[-1]
        skewness = mean((last - mean(last.T)[:, None]).T ** 3) / (spread(last.T) ** 3 + 1e-300)
        self.takes_root_ = ~(last < 0).any(axis=1) & (skewness > 1)
        given, fold = self._given(windows), _folds(truth, unit)
        members: list[tuple[Networks | Fixed, np.ndarray]] = []
        for sensor, gaps in enumerate(np.isnan(windows.readings[..., ~truth]).sum(axis=0)):
            quiet = given.steady[sensor][~truth][np.argsort(gaps, kind="stable")[:1000]]
            if np.ptp(quiet[:_TUNED_ON], axis=1).any():
                errors = Errors.of(quiet, windows.step_hours)
                untrained = [Networks(sensor, errors, view) for view in _views(windows)]
                members.append(self._trained(untrained, given, truth, fold))
        if len(windows.facts):
            members.append(_fixed(given.facts, truth, fold))
        self.members_ = _ensemble(members, truth)
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        given = self._given(windows.at_most_hourly())
        members = [rates._replace(probability=m.probability(given)) for m, rates in self.members_]
        return _posterior(members) if members else np.zeros(len(windows))

    def _given(self, windows: Windows) -> Given:
        plain, steady = (filled(x, self.level_.mean) for x in (windows.readings, windows.steady))
        centre, sd = self.level_.own(windows)
        at_own_level = np.nan_to_num((steady - centre) / sd)
        for values in (plain, steady):
            values[:, self.takes_root_] = np.sqrt(values[:, self.takes_root_].clip(0))
        plain, steady, at_own_level = (np.moveaxis(x, 0, -1) for x in (plain, steady, at_own_level))
        return Given(plain, steady, at_own_level, windows.facts.T)

    def _trained(
        self, untrained: list[Networks], given: Given, truth: np.ndarray, fold: np.ndarray
    ) -> tuple[Networks, np.ndarray]:
        """The best of these views with its best networks, and their out-of-fold probabilities."""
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

        tables = [candidate.predictors(given) for candidate in untrained]
        view = np.argmax([auc(truth, validated(X, grid[:1])[0]) for X in tables])
        held_out = validated(tables[view], grid)
        best = np.argmax([auc(truth, scores) for scores in held_out])
        pair = [train(tables[view], fold >= 0, [grid[best]], number)[0] for number in (0, 1)]
        return untrained[view]._replace(pair=pair), held_out[best]


def _views(windows: Windows) -> list[View]:
    day, half = max(round(24 / windows.step_hours), 1), len(windows.readings) // 2
    stretches = (day, day // 3) if day >= 3 else (1, 3)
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
        model = LogisticRegression(class_weight="balanced")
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
