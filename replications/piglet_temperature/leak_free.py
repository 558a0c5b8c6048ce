"""The fair test: nested validation, with whole pens or whole days held out.

Settings and algorithm are chosen inside each training part, on folds that keep groups whole too.
Table 3's settings have no place here, since they were chosen on all the pens and days.
The seed draws the candidates, so the search is repeated over several seeds, on the same folds.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from replications.common import intervals, over_seeds
from replications.common.folds import group_folds
from replications.common.intervals import Estimate
from replications.common.methods import SELECTED
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.bounds import bounded
from replications.common.safeguards.look_ahead import held_out_answer
from replications.common.seeds import derive_rng
from replications.learners.validation import Problem
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import INPUTS, TARGETS
from replications.piglet_temperature.search import Checked, Winner, cost_of, on_equal_terms, search
from replications.piglet_temperature.settings import PigletSettings

MIN_GROUPS = 3
STAGES = ("Nested search", "Held-out pens and days")


class HeldOut(NamedTuple):
    """One way of holding rows out."""

    noun: str
    groups: np.ndarray
    by_seed: dict[str, list[pd.DataFrame]]
    """By target and seed, the predictions: a column for each method, in the rows' given order."""
    truth: pd.DataFrame
    """A column for each target."""
    metrics: dict[str, dict[str, dict[str, Estimate]]]
    """By target, method and metric: the mean over seeds."""
    choices: dict[str, list[str]]
    """By target, the method that each fold's training part chose, under each seed."""

    @property
    def predictions(self) -> dict[str, pd.DataFrame]:
        """Those of the run's own seed."""
        return {target: tables[0] for target, tables in self.by_seed.items()}

    @property
    def seeds(self) -> int:
        return max(map(len, self.by_seed.values()))

    def rmse_range(self, target: str, method: str) -> str | None:
        """From the best seed to the worst, if they differ."""
        errors = [
            t[method].to_numpy() - self.truth[target].to_numpy() for t in self.by_seed[target]
        ]
        rmses = np.sqrt(np.mean(np.square(errors), axis=1))
        return f"{rmses.min():.2f} to {rmses.max():.2f}" if np.ptp(rmses) else None


def side_by_side(by_seed: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A column for each method and seed, but just one for a method that no seed changes."""
    first, *later = by_seed
    noisy = [name for name in first if not all(first[name].equals(t[name]) for t in later)]
    return pd.concat([first, *(table[noisy] for table in later)], axis=1)


def groupings(rows: pd.DataFrame) -> dict[str, tuple[str, np.ndarray]]:
    """By protocol, what is held out. Without pens, lamp levels keep pen-mates together."""
    pens = (
        ("pens", rows["pen"])
        if "pen" in rows
        else ("lamp levels", rows["lamp"].map("{:g} W".format))
    )
    options = {"leak_free": pens, "leak_free_days": ("days", rows.get("day"))}
    return {
        protocol: (noun, groups.to_numpy(dtype=str))
        for protocol, (noun, groups) in options.items()
        if groups is not None and groups.nunique() >= MIN_GROUPS
    }


def outer_folds(
    rows: pd.DataFrame, settings: PigletSettings, seed: int
) -> list[tuple[str, np.ndarray, np.ndarray]]:
    """Each fold's protocol, the rows that it holds out, and the inner folds of the others."""
    parts = []
    for protocol, (_, groups) in groupings(rows).items():
        rng = derive_rng(seed, "folds", protocol)
        outer = group_folds(groups, settings.fair_test.folds, rng)
        for held in (outer == fold for fold in np.unique(outer)):
            parts.append((protocol, held, group_folds(groups[~held], settings.folds, rng)))
    return parts


def fair_test(
    rows: pd.DataFrame,
    methods: Mapping[str, BaseEstimator],
    settings: PigletSettings,
    seed: int,
    runner: Runner,
    targets: Sequence[str] = TARGETS,
    seeds: int = 1,
) -> dict[str, HeldOut]:
    parts = outer_folds(rows, settings, seed)
    if not parts:
        return {}
    budget = dict(settings.fair_test.candidates)
    searches = [
        _search_and_predict(rows, parts, methods, budget, own_seed, runner, targets)
        for own_seed in over_seeds.seeds(seed, seeds)
    ]
    names = [SELECTED, *methods, *BASELINES] if methods else list(BASELINES)
    results = {
        protocol: HeldOut(*way, {}, rows[list(targets)], {}, {})
        for protocol, way in groupings(rows).items()
    }
    for protocol, result in results.items():
        folds = {number: held for number, (way, held, _) in enumerate(parts) if way == protocol}
        for target in targets:
            result.choices[target], result.by_seed[target] = [], []
            for winners, predicted in searches:
                columns = {name: np.empty(len(rows)) for name in names}
                for n, held in folds.items():
                    errors = {name: winners[target, name][n].cv_mse for name in methods}
                    choice = min(errors, key=errors.__getitem__, default="")
                    result.choices[target].append(choice)
                    for name, column in columns.items():
                        column[held] = predicted[target, choice if name == SELECTED else name, n]
                result.by_seed[target].append(pd.DataFrame(columns))
            truth = rows[target].to_numpy()
            result.metrics[target] = mean_metrics(truth, result.by_seed[target], result.groups)
    return results


def _search_and_predict(
    rows: pd.DataFrame,
    parts: Sequence[tuple[str, np.ndarray, np.ndarray]],
    methods: Mapping[str, BaseEstimator],
    budget: Mapping[str, int],
    seed: int,
    runner: Runner,
    targets: Sequence[str],
) -> tuple[dict[tuple[str, str], list[Winner]], dict[tuple[str, str, int], np.ndarray]]:
    """By target, method and outer fold: the winners, and what they say of the held-out rows."""
    X = rows[INPUTS].to_numpy(dtype=float)
    problems = {
        target: [
            Problem(X[~held], rows[target].to_numpy()[~held], inner) for _, held, inner in parts
        ]
        for target in targets
    }
    winners = search(STAGES[0], problems, methods, budget, seed, runner)
    winners = on_equal_terms(STAGES[0], winners, problems, runner)
    tasks = {}
    for target in targets:
        for number, (_, held, _) in enumerate(parts):
            learners = {name: winners[target, name][number].learner for name in methods}
            for name, learner in (learners | BASELINES).items():
                call = partial(fit_and_predict, learner, problems[target][number], X[held])
                tasks[target, name, number] = Task(call, cost_of(learner))
    return winners, runner.run_method(STAGES[1], tasks)


def fit_and_predict(learner: BaseEstimator, training: Problem, X: np.ndarray) -> np.ndarray:
    return near_training(clone(learner).fit(training.X, training.y), training.y, X)


def near_training(fitted: Any, y: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Its predictions, checked for look-ahead and kept near the range of its targets `y`."""
    own = fitted.model_ if isinstance(fitted, Checked) else fitted
    return bounded(held_out_answer(own, "predict", X), y.min(), y.max())


def mean_metrics(
    truth: np.ndarray, by_seed: Sequence[pd.DataFrame], groups: np.ndarray
) -> dict[str, dict[str, Estimate]]:
    """`measure`, as means over seeds, with intervals over both groups and seeds."""
    each = [measure(truth, predictions, groups) for predictions in by_seed]
    return {
        name: {
            metric: over_seeds.combine(
                [found[name][metric] for found in each],
                *((-np.inf, 1) if metric.startswith("skill") else (0, np.inf)),
            )
            for metric in metrics
        }
        for name, metrics in each[0].items()
    }


def measure(
    truth: np.ndarray, predictions: pd.DataFrame, groups: np.ndarray
) -> dict[str, dict[str, Estimate]]:
    """Errors per row in °C and skill (1 - MSE / a baseline's MSE), with intervals over groups."""
    errors = predictions.sub(truth, axis=0)
    squared, absolute = (errors**2).groupby(groups).sum(), errors.abs().groupby(groups).sum()
    sizes = errors.groupby(groups).size()

    ratio = partial(intervals.ratio, cross_validated=True)

    def root(estimate: Estimate) -> Estimate:
        return Estimate(*np.sqrt(estimate[:3]))._replace(n=estimate.n)

    def skill(name: str, baseline: str) -> Estimate:
        value, low, high, n = ratio(squared[name], squared[baseline], chance=1)
        return Estimate(0.0, n=n) if name == baseline else Estimate(1 - value, 1 - high, 1 - low, n)

    return {
        name: {
            "rmse": root(ratio(squared[name], sizes)),
            "mae": ratio(absolute[name], sizes),
            "skill": skill(name, "mean"),
            "skill_over_least_squares": skill(name, "least_squares"),
        }
        for name in predictions
    }
