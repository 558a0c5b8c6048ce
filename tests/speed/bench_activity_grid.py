"""The activity grid without the LSTM: 20 pigs, six windows and 24 steps, as published."""

import warnings
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from gplearn.genetic import SymbolicRegressor
from lightgbm import LGBMRegressor
from measuring import (
    CORES,
    SEED,
    alike,
    largest_gap,
    measure,
    our_workers,
    plain_workers,
    ratio,
    two_jobs,
    within,
)
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from replications.common.data import Data
from replications.common.running.tasks import Task
from replications.common.seeds import derive_seed
from replications.pig_activity import methods
from replications.pig_activity.data import prepare
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.protocol import chronological
from replications.suite.catalogue import build_methods
from replications.suite.config import compose
from synthetic.pig_activity import generate

WORK = "Activity grid without the LSTM"
WINDOWS, HORIZON, PIGS, CASES = (48, 72, 96, 120, 144, 168), 24, 20, 12
STOCK = {
    "gboost": partial(GradientBoostingRegressor, max_depth=4, learning_rate=0.05),
    "gp": partial(
        SymbolicRegressor,
        population_size=600,
        function_set=methods.GP_FUNCTIONS,
        metric="mse",
        p_crossover=0.7,
        p_subtree_mutation=0.1,
        p_hoist_mutation=0.05,
        p_point_mutation=0.1,
    ),
    "rf": partial(RandomForestRegressor, 50, max_depth=8, min_samples_split=5),
    "lightgb": partial(
        LGBMRegressor, n_estimators=200, learning_rate=0.05, linear_tree=True, n_jobs=1, verbose=-1
    ),
    "knn": lambda random_state: KNeighborsRegressor(8, algorithm="kd_tree"),
    "lr": lambda random_state: LinearRegression(),
}
# Ours fit all steps at once, so a single step would not show their time.
WHOLE = ("knn", "lr")


def sample():
    """By method and case: inputs, targets, test inputs and test targets."""
    rng, series = np.random.default_rng(SEED), prepare(Data(generate(seed=SEED))).series
    rows = {}
    for case, animal in enumerate(rng.choice(list(series), CASES, replace=False)):
        train, test = chronological(series[animal], WINDOWS[case % 6], HORIZON, 0.7)
        one_step = [rng.integers(HORIZON)]
        for name in STOCK:
            steps = slice(None) if name in WHOLE else one_step
            rows[name, case] = [train.inputs, train.targets[:, steps], test.inputs]
            rows[name, case].append(test.targets[:, steps])
    return rows


def sections():
    """The sample's fits in two parts, each with how often it goes into the grid."""
    for names, steps in ((WHOLE, 1), ([name for name in STOCK if name not in WHOLE], HORIZON)):
        yield list(product(names, range(CASES))), steps * PIGS * len(WINDOWS) / CASES


def stock_forecast(name, X, Y, new):
    warnings.filterwarnings("ignore", "X does not have valid feature names")
    fits = [STOCK[name](random_state=derive_seed(0, n)).fit(X, y) for n, y in enumerate(Y.T)]
    inputs = np.vstack([new, X])  # the training errors are reported too
    return np.column_stack([fit.predict(inputs) for fit in fits])[: len(new)]


def our_forecast(method, X, Y, new):
    return method.fit(X, Y).predict(np.vstack([new, X]))[: len(new)]


def stock(clock, rows):
    spread, found = plain_workers(__name__), {}
    for keys, times in sections():
        keys += [key for key in keys if key[0] in Stack().bases]
        with clock(times):
            forecasts = spread(stock_forecast, [(key[0], *rows[key][:3]) for key in keys])
        found |= zip(keys, forecasts, strict=True)
    return found


def ours(clock, rows, engine, jobs=CORES):
    built = build_methods(compose(["study=pig_activity", "profile=paper", f"engine={engine}"]))
    found = {}
    with our_workers(__name__, jobs=jobs) as runner:
        tasks = {
            key: Task(partial(our_forecast, built[key[0]], *parts[:3]), parts[0].size)
            for key, parts in rows.items()
        }
        with clock():
            runner.run("Start", {"lr": Task(partial(our_forecast, built["lr"], *[np.eye(2)] * 3))})
        for keys, times in sections():
            with clock(times):
                found |= runner.run(WORK, {key: tasks[key] for key in keys})
    return found


def engines_agree(rows, found, expected):
    fast, plain = (
        pd.Series({key: np.abs(side[key] - rows[key][3]).mean() for key in rows})
        for side in (found, expected)
    )
    return alike(fast, plain, 1, "test MAE")


def run():
    rows = sample()
    theirs = measure(stock, rows)
    original, fast = (measure(ours, rows, engine) for engine in ("original", "fast"))
    one = measure(ours, rows, "fast", 1)
    method = (
        f"Extrapolated from {CASES} of the 120 cases, two for each window: LR and KNN at every "
        "step, the others at one. The ensemble's own regression is too quick to count."
    )
    gap = largest_gap(*([side.result[key] for key in rows] for side in (original, theirs)))
    same, close = within(gap, 1e-8, "forecasts"), engines_agree(rows, fast.result, theirs.result)
    return [
        ratio(WORK, "original", theirs, original, target=1.3, agrees=same, method=method),
        ratio(WORK, "fast", theirs, fast, target=4, agrees=close, method=method),
        two_jobs(WORK, one, fast, all((one.result[k] == fast.result[k]).all() for k in rows)),
    ]
