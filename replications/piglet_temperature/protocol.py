"""The evaluation as published (sections 2.2.1 and 2.2.3)."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from replications.common.intervals import Estimate
from replications.common.methods import seeded
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng, derive_seed
from replications.learners.settings import Regressor, mse
from replications.learners.validation import Problem
from replications.piglet_temperature import printed
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import INPUTS, TARGETS
from replications.piglet_temperature.search import Winner, algorithm_of, cost_of, search
from replications.piglet_temperature.settings import PigletSettings

TEST_ROWS_PER_STRATUM = 2
HEADLINE = "mape_stratum_means"
RANGES = {"air_temp": (-20, 100), "globe_temp": (-20, 100), "hour": (0, 24), "heat": (0, 1000)}
_SWEEP_POINTS = 241
Key = tuple[str, str]
"""A target and a method."""


class Probe(NamedTuple):
    """How to make the five artificial data sets of section 2.2.3; they are drawn where used."""

    means: tuple[float, ...]
    random_inputs: int
    seed: int


class Response(NamedTuple):
    sweeps: dict[str, pd.Series]
    """Predictions along one input, with the others at their means."""
    random_mean: float
    random_sd: float

    def slope(self, name: str) -> float:
        """From one end of that input's sweep to the other."""
        sweep = self.sweeps[name]
        return float((sweep.iloc[-1] - sweep.iloc[0]) / (sweep.index[-1] - sweep.index[0]))


class Fit(NamedTuple):
    """What a model that was fitted on the training rows predicts."""

    rows: np.ndarray
    strata: np.ndarray
    """At each stratum's mean inputs."""
    errors: dict[str, float]
    curve: pd.DataFrame | None
    response: Response | None


class Evaluation(NamedTuple):
    is_test: np.ndarray
    winners: dict[Key, Winner]
    searched: dict[Key, Fit]
    runners_up: dict[Key, list[Fit]]
    baselines: dict[Key, Fit]
    refits: dict[Key, list[Fit]]
    """Table 3's printed settings, for each seed."""
    resplits: dict[Key, list[Fit]]
    """The same settings, for each further random split, each with a seed of its own."""
    best_epochs: dict[Key, list[Fit]]
    """Those splits again for the paper's winning network, if it kept its best epoch."""

    def table3_methods(self, target: str) -> dict[str, Key]:
        """By algorithm, where to find its fits at Table 3's settings."""
        keys = (key for key in self.refits if key[0] == target)
        return {str(algorithm_of(self.winners[key].learner)): key for key in keys}

    def shortlist(self, key: Key) -> list[Fit]:
        return [self.searched[key], *self.runners_up.get(key, [])]

    def best(self, target: str) -> str:
        """The paper's rule: of the search's winners, the one with the least test MSE."""
        errors = {m: f.errors["test_mse"] for (t, m), f in self.searched.items() if t == target}
        return min(errors, key=errors.__getitem__)


def stratified_split(strata: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Marks the test rows: two from each stratum, then more in proportion to its size.

    A stratum keeps a training row, and gives fewer than two, where the test set allows no more.
    """
    order = rng.permutation(len(strata))
    by_stratum = pd.Series(strata[order]).groupby(strata[order])
    rank, size = by_stratum.cumcount().to_numpy(), by_stratum.transform("size").to_numpy()
    owed = np.minimum(rank, TEST_ROWS_PER_STRATUM)
    turn = np.lexsort(((rank + 0.5) / size, owed, rank == size - 1))
    return np.isin(np.arange(len(strata)), order[turn[: round(share * len(strata))]])


def main_split(rows: pd.DataFrame, share: float, seed: int) -> np.ndarray:
    """The authors' test rows where the data carry them and the share is theirs."""
    if "authors_test" in rows and rows["authors_test"].sum() == round(share * len(rows)):
        return rows["authors_test"].to_numpy()
    return stratified_split(rows["stratum"].to_numpy(), share, derive_rng(seed, "split"))


def modulo_folds(rows: int, folds: int) -> np.ndarray:
    return np.arange(rows) % folds


def percentage_errors(truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    return 100 * np.abs(prediction - truth) / truth


def all_readings(table: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The complete `rows`, and the table's other rows that fall in one of their strata."""
    others = table.drop(rows.index).dropna(subset=["hour", "heat"])
    lamps = rows.groupby("heat")["lamp"].first()
    others["lamp"] = lamps.reindex(others["heat"], method="nearest").to_numpy()
    others["whole_hour"] = np.floor(others["hour"])
    strata = rows[["whole_hour", "lamp", "stratum"]].drop_duplicates()
    return pd.concat([rows, others.merge(strata)], ignore_index=True)


def mean_data_set(readings: pd.DataFrame, target: str) -> np.ndarray:
    """Strata by inputs and target. As in the authors' script, each column uses all its values."""
    return readings.groupby("stratum")[[*INPUTS, target]].mean().to_numpy()


def evaluate(
    rows: pd.DataFrame,
    readings: pd.DataFrame,
    methods: Mapping[str, BaseEstimator],
    settings: PigletSettings,
    seed: int,
    runner: Runner,
) -> Evaluation:
    is_test = main_split(rows, settings.test_share, seed)
    X, strata = rows[INPUTS].to_numpy(dtype=float), rows["stratum"].to_numpy()
    means = {target: mean_data_set(readings, target) for target in TARGETS}
    probe = Probe(tuple(X.mean(axis=0).tolist()), settings.random_inputs, seed)
    splits = [
        stratified_split(strata, settings.test_share, derive_rng(seed, "resplit", number))
        for number in range(settings.splits)
    ]
    problems = training_problems(rows, is_test, settings.folds)
    budget = dict(settings.candidates)
    found = search("Random search", problems, methods, budget, seed, runner, runners_up=True)
    winners = {key: only for key, (only,) in found.items()}
    tasks: dict[tuple[str, str, str, int], Task[Fit]] = {}

    def ask(kind: str, key: Key, n: int, learner: BaseEstimator, test: np.ndarray) -> None:
        # Only the GLM's response is judged over splits, and the others' are slow.
        wanted = kind in ("search", "baseline", "seed") or algorithm_of(learner) == "GLM"
        probed = probe if wanted else None
        y, at = rows[key[0]].to_numpy(), means[key[0]]
        call = partial(fit, learner, X, y, strata, at, test, probed, with_curve=kind == "search")
        tasks[kind, *key, n] = Task(call, cost_of(learner), key[1])

    for key, winner in winners.items():
        ask("search", key, 0, winner.learner, is_test)
        for n, rival in enumerate(winner.runners_up):
            ask("runner-up", key, n, rival.learner, is_test)
        target, method = key[0], methods[key[1]]
        if algorithm := algorithm_of(method):
            refit = clone(method).set_params(**printed.table3(algorithm, target))
            for n in range(settings.refit_seeds):
                ask("seed", key, n, seeded(refit, derive_seed(seed, "refit", n)), is_test)
            for n, split in enumerate(splits):
                learner = seeded(refit, derive_seed(seed, "resplit", n))
                ask("split", key, n, learner, split)
                if algorithm == printed.best_algorithm(target) == "DNN":
                    ask("best epoch", key, n, clone(learner).set_params(keep_best=True), split)
    for target in TARGETS:
        for name, baseline in BASELINES.items():
            ask("baseline", (target, name), 0, baseline, is_test)

    fits: dict[str, dict[Key, list[Fit]]] = defaultdict(dict)
    for (kind, target, name, _), result in runner.run("Winners and Table 3", tasks).items():
        fits[kind].setdefault((target, name), []).append(result)
    return Evaluation(
        is_test,
        winners,
        searched={key: only for key, (only,) in fits["search"].items()},
        runners_up=fits["runner-up"],
        baselines={key: only for key, (only,) in fits["baseline"].items()},
        refits=fits["seed"],
        resplits=fits["split"],
        best_epochs=fits["best epoch"],
    )


def training_problems(
    rows: pd.DataFrame, is_test: np.ndarray, folds: int
) -> dict[str, list[Problem]]:
    training = rows[~is_test]
    X, fold = training[INPUTS].to_numpy(dtype=float), modulo_folds(len(training), folds)
    return {target: [Problem(X, training[target].to_numpy(), fold)] for target in TARGETS}


def fit(
    learner: BaseEstimator,
    X: np.ndarray,
    y: np.ndarray,
    strata: np.ndarray,
    means: np.ndarray,
    is_test: np.ndarray,
    probe: Probe | None = None,
    *,
    with_curve: bool = False,
) -> Fit:
    """`means` is the paper's "mean data set", which holds training and test rows alike."""
    model, curve = clone(learner), None
    if with_curve and isinstance(model, Regressor):
        curve = model.learning_curve(X[~is_test], y[~is_test], X[is_test], y[is_test])
    else:
        model.fit(X[~is_test], y[~is_test])
    complete = pd.DataFrame(np.column_stack([X, y])).groupby(strata).mean().to_numpy()
    predictions = model.predict(np.vstack([X, means[:, :-1], complete[:, :-1]]))
    at_rows, at_strata, at_complete = np.split(predictions, [len(X), len(X) + len(means)])
    by_row = percentage_errors(y, at_rows)
    errors = {
        "train_mse": mse(y[~is_test], at_rows[~is_test]),
        "oob_mse": getattr(model, "oob_mse_", np.nan),
        "test_mse": mse(y[is_test], at_rows[is_test]),
        "mape_stratum_means": percentage_errors(means[:, -1], at_strata).mean(),
        "mape_complete_means": percentage_errors(complete[:, -1], at_complete).mean(),
        "mape_within_strata": pd.Series(by_row).groupby(strata).mean().mean(),
        "mape_test_rows": by_row[is_test].mean(),
    }
    return Fit(at_rows, at_strata, errors, curve, respond(model, probe) if probe else None)


def respond(model: BaseEstimator, probe: Probe) -> Response:
    grids = {name: np.linspace(*span, _SWEEP_POINTS) for name, span in RANGES.items()}
    at_means = dict(zip(INPUTS, probe.means, strict=True))
    swept = [pd.DataFrame(at_means | {name: grid}).to_numpy() for name, grid in grids.items()]
    low, high = np.array([RANGES[name] for name in INPUTS]).T
    random = derive_rng(probe.seed, "inputs").uniform(low, high, (probe.random_inputs, len(INPUTS)))
    predictions = model.predict(np.vstack([*swept, random]))
    *along, at_random = np.split(predictions, _SWEEP_POINTS * np.arange(1, len(grids) + 1))
    sweeps = {
        name: pd.Series(y, grid) for (name, grid), y in zip(grids.items(), along, strict=True)
    }
    return Response(sweeps, float(at_random.mean()), float(at_random.std(ddof=1)))


def errors_of(fits: list[Fit]) -> pd.DataFrame:
    return pd.DataFrame([fit.errors for fit in fits])


def mean_and_range(fits: list[Fit], metric: str = HEADLINE) -> Estimate:
    values = errors_of(fits)[metric]
    return Estimate(values.mean(), values.min(), values.max())


def least_test_errors(fits: Mapping[Key, list[Fit]], entrants: Mapping[str, Key]) -> list[str]:
    """The entrant that the paper's rule picks in each repeat."""
    errors = {name: errors_of(fits[key])["test_mse"] for name, key in entrants.items()}
    return pd.DataFrame(errors).idxmin(axis=1).tolist()
