"""Both protocols' results as the standard tables of scores and predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from replications.benchmark.scores import Score, score_table
from replications.common.intervals import Estimate
from replications.common.over_seeds import SEED_NUMBER
from replications.piglet_temperature.leak_free import HeldOut, side_by_side
from replications.piglet_temperature.protocol import Evaluation, Fit, Key, errors_of


def scores(rows: pd.DataFrame, evaluation: Evaluation, fair: dict[str, HeldOut]) -> pd.DataFrame:
    return score_table([*_published_scores(evaluation), *fair_scores(rows, fair)])


def _published_fits(evaluation: Evaluation) -> dict[Key, list[Fit]]:
    single = {key: [fit] for key, fit in (evaluation.searched | evaluation.baselines).items()}
    return single | {(t, f"{m}_table3"): fits for (t, m), fits in evaluation.refits.items()}


def _published_scores(evaluation: Evaluation) -> Iterator[Score]:
    """A refit's score is its mean over seeds. One split of dependent rows gives no interval."""
    for (target, method), winner in evaluation.winners.items():
        yield Score("paper", target, method, "cv_mse", Estimate(winner.cv_mse))
    for (target, method), fits in _published_fits(evaluation).items():
        for metric, value in errors_of(fits).mean().dropna().items():
            yield Score("paper", target, method, metric, Estimate(value))


def fair_scores(rows: pd.DataFrame, fair: dict[str, HeldOut]) -> Iterator[Score]:
    for protocol, held_out in fair.items():
        for target, methods in held_out.metrics.items():
            errors = (t.sub(rows[target].to_numpy(), axis=0) for t in held_out.by_seed[target])
            each = [np.sqrt((e**2).groupby(held_out.groups).mean()) for e in errors]
            by_group = pd.concat(each).groupby(level=0).mean()
            for method, metrics in methods.items():
                for metric, estimate in metrics.items():
                    yield Score(protocol, target, method, metric, estimate)
                for group, rmse in by_group[method].items():
                    yield Score(protocol, target, method, "rmse", Estimate(rmse), group)


def predictions(
    rows: pd.DataFrame, evaluation: Evaluation, fair: dict[str, HeldOut]
) -> pd.DataFrame:
    """`time` is the hour, and `row` the row's number in its file. Refits give their first seed."""
    pens = fair["leak_free"].groups if "leak_free" in fair else "all"
    parts = [
        _rows(rows, "paper", key, pens, fits[0].rows)[evaluation.is_test]
        for key, fits in _published_fits(evaluation).items()
    ]
    return pd.concat(parts + fair_predictions(rows, fair), ignore_index=True)


def fair_predictions(rows: pd.DataFrame, fair: dict[str, HeldOut]) -> list[pd.DataFrame]:
    return [
        _rows(rows, protocol, (target, method), held_out.groups, values, number)
        for protocol, held_out in fair.items()
        for target, by_seed in held_out.by_seed.items()
        for method, own in side_by_side(by_seed).T.groupby(level=0, sort=False)
        for number, values in enumerate(own.to_numpy(), 1)
    ]


def _rows(
    rows: pd.DataFrame, protocol: str, key: Key, units: object, values: np.ndarray, number: int = 1
) -> pd.DataFrame:
    columns = {"protocol": protocol, "task": key[0], "method": key[1], "unit": units}
    observed = {"time": rows["hour"].astype(float), "truth": rows[key[0]]}
    said = {"prediction": values, "row": rows.index, SEED_NUMBER: number}
    return pd.DataFrame(columns | observed | said)
