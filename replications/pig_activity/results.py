"""Every protocol's results as the standard tables of scores and predictions."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from replications.benchmark.scores import Score, score_table
from replications.common import intervals
from replications.common.intervals import Estimate
from replications.pig_activity import by_animal
from replications.pig_activity.evaluation import Evaluation
from replications.pig_activity.metrics import METRICS


def scores(evaluation: Evaluation) -> pd.DataFrame:
    return score_table([*_pooled_scores(evaluation), *_scores_by_step(evaluation)])


def _pooled_scores(evaluation: Evaluation) -> Iterator[Score]:
    for protocol, window in dict.fromkeys(case[:2] for case in evaluation.pooled):
        tables = {metric: evaluation.table(protocol, metric, window) for metric in METRICS}
        tables["skill"] = by_animal.skill(tables["mae"])
        tables["skill_mse"] = by_animal.skill(tables["mse"])
        for metric, table in tables.items():
            average = by_animal.mean_error if metric in METRICS else intervals.mean
            for method, values in table.dropna(axis=1, how="all").items():
                key = (protocol, f"w{window}", method, metric)
                yield Score(*key, average(values))
                for animal, value in values.dropna().items():
                    yield Score(*key, Estimate(value, n=1), unit=animal)


def _scores_by_step(evaluation: Evaluation) -> Iterator[Score]:
    methods = dict.fromkeys(case.method for case in evaluation.by_step)
    for window, method in product(evaluation.settings.windows_of("leak_free"), methods):
        errors = by_animal.mae_by_step(evaluation, window, method)
        by_metric = {
            "mae": [by_animal.mean_error(column) for column in errors.T],
            "skill": by_animal.skill_by_step(evaluation, window, method),
        }
        for metric, estimates in by_metric.items():
            for step, estimate in enumerate(estimates, 1):
                if estimate.n:
                    yield Score("leak_free", f"w{window}", method, metric, estimate, horizon=step)


def predictions(evaluation: Evaluation) -> pd.DataFrame:
    """`time` is the start of the ten minutes that are forecast, `horizon` steps ahead."""
    traces = {c: trace for c, trace in evaluation.traces.items() if c.protocol != "transfer"}
    case = np.repeat(np.arange(len(traces)), [len(trace.time) for trace in traces.values()])
    keys = pd.DataFrame(
        [(c.protocol, f"w{c.window}", c.method, c.animal) for c in traces],
        columns=["protocol", "task", "method", "unit"],
        dtype="category",
    )
    time, step, truth, prediction = map(np.concatenate, zip(*traces.values(), strict=True))
    values = {"time": time.astype("datetime64[us]"), "truth": truth, "prediction": prediction}
    return keys.take(case).reset_index(drop=True).assign(**values, horizon=step)
