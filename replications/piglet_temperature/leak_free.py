"""The fair test: nested validation, with whole pens or whole days held out.

Settings and algorithm are chosen inside each training part, on folds that keep groups whole too.
Table 3's settings have no place here, since they were chosen on all the pens and days.
The seed draws the candidates, so the search is repeated over several seeds, on the same folds.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from replications.benchmark.numbers.measures import COVERAGE, MAE, MSE, RMSE
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.run import Run
from replications.benchmark.tasks.regression import fitting
from replications.common import intervals, over_seeds
from replications.common.folds import group_folds
from replications.common.methods import (
    CHALLENGER,
    SELECTED,
    accepts,
    refuse_taken,
    set_apart,
)
from replications.common.over_seeds import SEED_NUMBER
from replications.common.running.tasks import Runner, Task
from replications.common.safeguards.bounds import bounded
from replications.common.safeguards.look_ahead import above_chance, held_out_answer
from replications.common.seeds import derive_rng, derive_seed
from replications.learners.validation import Problem
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import INPUTS, TARGETS, groupings
from replications.piglet_temperature.search import Checked, best_of, cost_of, on_equal_terms, search
from replications.piglet_temperature.settings import PigletSettings

KIND = Numbers(
    "pens",
    (RMSE, MAE, MSE.skill(), MSE.skill("skill_over_least_squares", "least_squares"), COVERAGE),
    baseline="mean",
    cross_validated=True,
    by_unit=("rmse",),
)
_REFITS = "Held-out pens and days"

Columns = dict[str, np.ndarray]
"""What a method says of every row: a `prediction`, and whatever else it has."""
Said = dict[tuple[str, str, str], Columns]
"""By protocol, target and method."""


class Fold(NamedTuple):
    protocol: str
    held: np.ndarray
    inner: np.ndarray
    """The folds of the other rows."""


@dataclass(frozen=True)
class HeldOutGroups:
    """Each target is a task, and each way of holding rows out a protocol."""

    rows: pd.DataFrame
    settings: PigletSettings
    seeds: int = 1
    targets: Sequence[str] = tuple(TARGETS)

    @cached_property
    def ways(self) -> dict[str, tuple[str, np.ndarray]]:
        return groupings(self.rows)

    @property
    def kind(self) -> Numbers:
        return replace(KIND, units=" or ".join(noun for noun, _ in self.ways.values()))

    def folds(self, seed: int) -> list[Fold]:
        found = []
        for protocol, (_, groups) in self.ways.items():
            rng = derive_rng(seed, "folds", protocol)
            outer = group_folds(groups, self.settings.fair_test.folds, rng)
            for held in (outer == fold for fold in np.unique(outer)):
                inner = group_folds(groups[~held], self.settings.folds, rng)
                found.append(Fold(protocol, held, inner))
        return found

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        """Of the search's choice, each method and the baselines. The challenger is never chosen.

        A method that no seed changes has the first seed's rows alone.
        """
        refuse_taken(methods, [SELECTED, *BASELINES])
        folds, (searched, challenger) = self.folds(run.seed), set_apart(methods)
        seeds = over_seeds.seeds(run.seed, self.seeds) if folds and searched else []
        by_seed = [self._searched(searched, folds, seed, run.runner) for seed in seeds]
        given = BASELINES | ({} if challenger is None else {CHALLENGER: challenger})
        by_seed.append(self._as_given(given, folds, run))
        for key in product(self.ways, self.targets, [SELECTED, *searched, *given]):
            found = [said[key] for said in by_seed if key in said]
            if all(np.array_equal(x["prediction"], found[0]["prediction"]) for x in found):
                found = found[:1]
            for number, columns in enumerate(found, 1):
                yield prediction_rows(self.rows, key, self.ways[key[0]][1], columns, number)

    def _searched(
        self, methods: Mapping[str, Any], folds: Sequence[Fold], seed: int, runner: Runner
    ) -> Said:
        X, budget = inputs(self.rows), dict(self.settings.fair_test.candidates)
        problems = {
            t: [
                Problem(X[~held], self.rows[t].to_numpy()[~held], inner) for _, held, inner in folds
            ]
            for t in self.targets
        }
        winners = search("Nested search", problems, methods, budget, seed, runner)
        winners = on_equal_terms("Nested search", winners, problems, runner)
        tasks = {}
        for (target, name), found in winners.items():
            for n, (winner, fold) in enumerate(zip(found, folds, strict=True)):
                work = partial(_refit, winner.learner, problems[target][n], X[fold.held])
                tasks[target, name, n] = Task(work, cost_of(winner.learner), name)
        done = runner.run_method(_REFITS, tasks)
        said: Said = defaultdict(
            lambda: {"prediction": np.empty(len(X)), "chosen": np.full(len(X), None)}
        )
        for target, (n, (protocol, held, _)) in product(self.targets, enumerate(folds)):
            for name in methods:
                said[protocol, target, name]["prediction"][held] = done[target, name, n]
            best, selected = best_of(winners, target, n), said[protocol, target, SELECTED]
            selected["prediction"][held], selected["chosen"][held] = done[target, best, n], best
        return said

    def _as_given(self, methods: Mapping[str, Any], folds: Sequence[Fold], run: Run) -> Said:
        """A method that fails anywhere is left out everywhere."""
        tasks = {}
        for protocol, target, name in product(self.ways, self.targets, methods):
            masks = [fold.held for fold in folds if fold.protocol == protocol]
            work = partial(cross_validate, methods[name], self.rows, target, masks, run.seed)
            tasks[protocol, target, name] = Task(work, method=name)
        done = run.runner.run(_REFITS, tasks, optional=True)
        failed = {name for *_, name in tasks.keys() - done.keys()}
        return {key: columns for key, columns in done.items() if key[2] not in failed}

    def doubts(self, run: Run) -> list[str]:
        """On methods from elsewhere that still predict a temperature shuffled between rows."""
        ours, target, folds = "replications.", self.targets[0], self.folds(run.seed)
        theirs = {n: m for n, m in run.methods.items() if not type(m).__module__.startswith(ours)}
        if not folds or not theirs:
            return []
        masks = [fold.held for fold in folds if fold.protocol == folds[0].protocol]
        truth = derive_rng(run.seed, "shuffle").permutation(self.rows[target])
        shuffled = self.rows.assign(**{target: truth})
        tasks = {
            name: Task(partial(cross_validate, m, shuffled, target, masks, run.seed), method=name)
            for name, m in (theirs | {"mean": BASELINES["mean"]}).items()
        }
        said = run.runner.run("Shuffled temperatures", tasks, optional=True)
        squares = pd.DataFrame({n: (own["prediction"] - truth) ** 2 for n, own in said.items()})
        gains = squares.rsub(squares["mean"], axis=0) / squares["mean"].mean()
        skills = gains.groupby(self.ways[folds[0].protocol][1]).mean()
        return [
            doubt
            for name in theirs
            if name in said
            for doubt in above_chance(name, "skill over the mean", intervals.mean(skills[name]), 0)
        ]


def inputs(rows: pd.DataFrame) -> np.ndarray:
    return rows[INPUTS].to_numpy(dtype=float)


def answers(fitted: Any, X: np.ndarray) -> np.ndarray:
    """Its predictions, checked for look-ahead."""
    return held_out_answer(fitted.model_ if isinstance(fitted, Checked) else fitted, "predict", X)


def _refit(learner: BaseEstimator, training: Problem, X: np.ndarray) -> np.ndarray:
    fitted = clone(learner).fit(training.X, training.y)
    return bounded(answers(fitted, X), training.y.min(), training.y.max())


def fit_as_given(method: Any, rows: pd.DataFrame, target: str, seed: int = 0) -> Any:
    X, y = inputs(rows), rows[target].to_numpy()
    return fitting.fit(method, X, y, _shared_effects(rows), derive_seed(seed, "fit", target))


def _shared_effects(rows: pd.DataFrame) -> np.ndarray:
    """Each row's number of its pen, day, pen-day and pen-hour. Lamps stand in for absent pens."""
    pen, day = ["pen" if "pen" in rows else "lamp"], ["day"] if "day" in rows else []
    ways = [pen, *([day, pen + day] if day else []), [*pen, *INPUTS]]
    return np.column_stack([rows.groupby(way, sort=False).ngroup() for way in ways])


def cross_validate(
    method: Any, rows: pd.DataFrame, target: str, folds: Sequence[np.ndarray], seed: int
) -> Columns:
    """With no search. `sd` is empty for a regressor without `predict_sd`."""
    mean, sd = np.full((2, len(rows)), np.nan)
    for held in folds:
        training, X = rows[~held], inputs(rows[held])
        model = fit_as_given(method, training, target, seed)
        mean[held] = bounded(answers(model, X), training[target].min(), training[target].max())
        if accepts(model, "predict_sd(X)"):
            sd[held] = held_out_answer(model, "predict_sd", X)
    return {"prediction": mean, "sd": sd}


def prediction_rows(
    rows: pd.DataFrame, key: tuple[str, str, str], units: Any, said: Columns, seed_number: int = 1
) -> pd.DataFrame:
    """`time` is the hour, and `row` the row's number in its file."""
    columns = dict(zip(("protocol", "task", "method", "unit"), (*key, units), strict=True))
    columns |= {"time": rows["hour"].astype(float), "truth": rows[key[1]]}
    return pd.DataFrame(columns | said | {"row": rows.index, SEED_NUMBER: seed_number})
