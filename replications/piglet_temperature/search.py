"""The random search over Table 1 (section 2.2.3), for either engine and either protocol."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from replications.common.errors import UserError
from replications.common.methods import answer, call, require, seeded
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng, derive_seed
from replications.learners import settings as learners
from replications.learners.validation import Problem, cross_validate
from replications.piglet_temperature import printed

ALGORITHMS = {
    "GLM": learners.GLMSettings,
    "RF": learners.RFSettings,
    "GBM": learners.GBMSettings,
    "DNN": learners.DNNSettings,
}
_COSTS = {"GLM": 0.05, "DNN": 10.0}
_SHORTLIST_SHARE, _SHORTEST_LIST = 0.03, 3


class Winner(NamedTuple):
    learner: BaseEstimator
    """Not yet fitted, with what validation settled, such as a network's epochs."""
    cv_mse: float
    drawn: int
    """How many candidates it was chosen from."""
    runners_up: tuple[Winner, ...] = ()
    """The next best candidates, which show how much of its score is the luck of the search."""


class Checked(BaseEstimator):
    """A user's regressor, which needs no more than `fit` and `predict`."""

    def __init__(self, method: Any, seed: int) -> None:
        self.method, self.seed = method, seed

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.method, self.seed)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.model_ = seeded(self.method, self.seed)
        call(self.model_, "fit", X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return answer(self.model_, "predict", X)


def algorithm_of(method: BaseEstimator) -> str | None:
    """None for a user's regressor, which has no search space."""
    return next((name for name, base in ALGORITHMS.items() if isinstance(method, base)), None)


def cost_of(method: BaseEstimator) -> float:
    return _COSTS.get(algorithm_of(method) or "", 1.0)


def check_methods(methods: Mapping[str, Any]) -> None:
    for name, method in methods.items():
        require(name, method, "fit(X, y)", "predict(X)")
        if algorithm_of(method) and method.get_params() != type(method)().get_params():
            raise UserError(f"The search draws the settings of {name}, so they cannot be set.")


def draw(algorithm: str, rng: np.random.Generator) -> dict[str, Any]:
    """One point of Table 1. Each hidden layer has its own neurons and dropout."""
    settings: dict[str, Any] = {}
    for name, distribution, low, high in _space(algorithm):
        size = settings["hidden_layers"] if name in printed.PER_LAYER else 1
        if distribution == "discrete_uniform":
            values = rng.integers(int(low), int(high), size, endpoint=True).tolist()
        elif distribution == "log10_uniform":
            values = (10 ** rng.uniform(np.log10(low), np.log10(high), size)).tolist()
        else:
            values = rng.uniform(low, high, size).tolist()
        argument = printed.ARGUMENT_OF.get(name, name)
        settings[argument] = tuple(values) if name in printed.PER_LAYER else values[0]
    settings.pop("hidden_layers", None)
    return settings


@cache
def _space(algorithm: str) -> list[tuple[str, str, float, float]]:
    table = printed.search_space()
    return list(table[table["model"] == algorithm].iloc[:, 1:].itertuples(index=False))


def candidates(
    method: BaseEstimator, target: str, budget: Mapping[str, int], seed: int
) -> list[BaseEstimator]:
    """Each has a seed of its own, so a smaller budget is a prefix of a larger one."""
    algorithm = algorithm_of(method)
    if algorithm is None:
        return [Checked(method, derive_seed(seed, "fit", target))]
    return [
        type(method)(
            **draw(algorithm, derive_rng(seed, "draw", target, algorithm, number)),
            seed=derive_seed(seed, "fit", target, algorithm, number),
        )
        for number in range(budget[algorithm.lower()])
    ]


def search(
    title: str,
    problems: Mapping[str, Sequence[Problem]],
    methods: Mapping[str, BaseEstimator],
    budget: Mapping[str, int],
    seed: int,
    runner: Runner,
    *,
    runners_up: bool = False,
) -> dict[tuple[str, str], list[Winner]]:
    """By target and method, the candidate with the least validation error on each problem."""
    entrants = {
        (target, name): candidates(method, target, budget, seed)
        for target in problems
        for name, method in methods.items()
    }
    tasks = {
        (target, name, number): Task(
            partial(validate, learner, problems[target]), cost_of(learner), name
        )
        for (target, name), field in entrants.items()
        for number, learner in enumerate(field)
    }
    results = runner.run(title, tasks, optional=True)
    winners: dict[tuple[str, str], list[Winner]] = {}
    for (target, name), field in entrants.items():
        tried = {
            n: results[target, name, n] for n in range(len(field)) if (target, name, n) in results
        }
        errors = np.array([[error for error, _ in result] for result in tried.values()])
        if not tried or np.isnan(errors).all(axis=0).any():
            causes = [f.cause for f in runner.failures if f.task.startswith(f"{target}, {name},")]
            cause = causes[0] if causes else "its predictions are not numbers."
            raise UserError(f"No candidate of {name} could be fitted to {target}: {cause}")
        kept = max(round(_SHORTLIST_SHARE * len(field)), _SHORTEST_LIST) if runners_up else 1
        numbers, winners[target, name] = np.array(list(tried)), []
        for problem, column in enumerate(errors.T):
            best = np.argsort(column, kind="stable")[:kept]
            first, *others = (
                Winner(
                    clone(field[n]).set_params(**tried[n][problem][1]),
                    tried[n][problem][0],
                    len(field),
                )
                for n in numbers[best[~np.isnan(column[best])]]
            )
            winners[target, name].append(first._replace(runners_up=tuple(others)))
    return winners


def on_equal_terms(
    title: str,
    winners: Mapping[tuple[str, str], list[Winner]],
    problems: Mapping[str, Sequence[Problem]],
    runner: Runner,
) -> dict[tuple[str, str], list[Winner]]:
    """The same winners, with errors that can be compared between algorithms.

    A network's fold keeps the weights that suit its own held-out rows, which would win it almost
    every comparison. So it is validated again, running its settled epochs to the end.
    """
    tasks = {
        (*key, number): Task(
            partial(_plain_error, winner.learner, problems[key[0]][number]), method=key[1]
        )
        for key, found in winners.items()
        for number, winner in enumerate(found)
        if algorithm_of(winner.learner) == "DNN"
    }
    errors = dict.fromkeys(tasks, np.inf) | runner.run(title, tasks, optional=True)
    return {
        key: [w._replace(cv_mse=errors.get((*key, n), w.cv_mse)) for n, w in enumerate(found)]
        for key, found in winners.items()
    }


def best_of(winners: Mapping[tuple[str, str], list[Winner]], target: str, problem: int = 0) -> str:
    """The method whose winner has the least validation error."""
    errors = {
        name: found[problem].cv_mse for (own, name), found in winners.items() if own == target
    }
    return min(errors, key=errors.__getitem__)


def _plain_error(learner: BaseEstimator, problem: Problem) -> float:
    (result,) = cross_validate(learner, [problem])
    return float(np.nan_to_num(learners.mse(problem.y, result.predictions), nan=np.inf))


def validate(learner: BaseEstimator, problems: Sequence[Problem]) -> list[tuple[float, dict]]:
    """For each problem, the MSE of the pooled held-out predictions and what they settled."""
    if isinstance(learner, learners.Regressor):
        results = learner.cross_validate(problems)
    else:
        results = cross_validate(learner, problems)
    return [
        (learners.mse(problem.y, result.predictions), result.settled)
        for problem, result in zip(problems, results, strict=True)
    ]
