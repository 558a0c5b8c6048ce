"""What no record can show: whether BIC finds the true model, and intervals hold the true level.

Each trait's selected fit is taken as the truth, and herds with the data's own gaps are drawn from
it. One set is fitted, and the next quarter of a fresh set is forecast.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from replications.benchmark.numbers.measures import Z95
from replications.common import intervals
from replications.common.intervals import Estimate
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng, derive_seed
from replications.herd_productivity.forecasters import FittedNetwork, baselines
from replications.herd_productivity.mixed_model import Criterion, Fit, Parameters, select
from replications.herd_productivity.network import numbers
from replications.herd_productivity.records import Records
from synthetic import herd_productivity as generator


class Simulation(NamedTuple):
    truth: str
    herds: int
    metrics: dict[str, dict[str, Estimate]]
    """By method and metric, with intervals over the repeats."""


def simulate(
    records: Mapping[str, Records],
    fits: Mapping[str, Fit],
    *,
    repeats: int,
    most_herds: int,
    seed: int,
    runner: Runner,
) -> dict[str, Simulation]:
    tasks, herds = {}, {}
    for trait, fit in fits.items():
        seen = ~np.isnan(records[trait].history)
        seen = derive_rng(seed, "patterns", trait).permutation(seen)[:most_herds]
        herds[trait] = len(seen)
        for n in range(repeats):
            call = partial(_repeat, fit.model, fit.parameters, seen, derive_seed(seed, trait, n))
            tasks[trait, n] = Task(call)
    done = runner.run("Simulations", tasks, optional=True)
    by_trait = {trait: [rows for key, rows in done.items() if key[0] == trait] for trait in fits}
    return {
        trait: Simulation(fits[trait].model, herds[trait], _summarise(pd.concat(parts)))
        for trait, parts in by_trait.items()
        if parts
    }


def _repeat(model: str, truth: Parameters, seen: np.ndarray, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    process = generator.Process(*numbers(truth))
    steps = np.arange(1 - seen.shape[1], 2)
    (_, training), (levels, fresh) = (
        generator.draw(process, rng.standard_normal(len(seen)), steps, rng) for _ in range(2)
    )
    training, past = (np.where(seen, reports[:, :-1], np.nan) for reports in (training, fresh))
    network, rows = FittedNetwork(), {}
    # Without two quarters in a row, a baseline has no past errors to take its interval from.
    rivals = baselines() if (seen[:, 1:] & seen[:, :-1]).any() else {}
    for name, method in {"network": network, **rivals}.items():
        said = method.fit(training).predict(past)
        errors = levels[:, -1] - (said.mean if said.level_mean is None else said.level_mean)
        rows[name] = {
            "level_mse": np.mean(errors**2),
            "coverage": np.mean(np.abs(fresh[:, -1] - said.mean) <= Z95 * said.sd),
        }
        if said.level_sd is not None:
            rows[name]["level_coverage"] = np.mean(np.abs(errors) <= Z95 * said.level_sd)
    for criterion in get_args(Criterion):
        found = select(network.fits_, criterion).model == model
        rows["network"][f"true_model_by_{criterion}"] = float(found)
    return pd.DataFrame.from_dict(rows, orient="index")


def _summarise(repeats: pd.DataFrame) -> dict[str, dict[str, Estimate]]:
    summary = {}
    for method, rows in repeats.groupby(level=0, sort=False):
        ones = np.ones(len(rows))
        *squares, repeated = intervals.ratio(rows["level_mse"], ones)
        metrics = {"level_rmse": Estimate(*np.sqrt(squares))._replace(n=repeated)}
        for name, shares in rows.drop(columns="level_mse").dropna(axis=1).items():
            if name.startswith("true_model"):
                metrics[name] = intervals.proportion(shares, ones)
            else:
                value, low, high, n = intervals.mean(shares)
                metrics[name] = Estimate(value, np.maximum(low, 0), np.minimum(high, 1), n)
        summary[method] = metrics
    return summary
