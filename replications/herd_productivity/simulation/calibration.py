"""One repeat of the published forecast and of the fair test, with the truth from fresh herds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.common.data import Data
from replications.common.folds import group_folds
from replications.common.seeds import derive_rng, derive_seed
from replications.herd_productivity.forecasters import FittedNetwork, Forecaster, PopulationMean
from replications.herd_productivity.leak_free import KIND, cross_validate
from replications.herd_productivity.simulation.fidelity import records_of
from synthetic.herd_productivity import DEFAULT, generate

_FRESH_HERDS, _FOLDS = 30_000, 5
_GAIN_ONLY = replace(DEFAULT, left_out=("feed_conversion", "mortality", "pigs"))


def _history(seed: int, effect: float, herds: int) -> np.ndarray:
    tables = generate(seed=seed, effect=effect, herds=herds, parameters=_GAIN_ONLY)
    return records_of(Data(tables))["daily_gain"].history


def trial(seed: int, effect: float, herds: int) -> dict[str, Trial]:
    history = _history(seed, effect, herds)
    fold = group_folds(np.arange(herds), _FOLDS, derive_rng(seed, "folds"))
    methods: dict[str, Forecaster] = {"network": FittedNetwork(), "mean": PopulationMean()}
    held_out = pd.concat(
        cross_validate(method, history, fold, [history.shape[1] - 1]).assign(method=name)
        for name, method in methods.items()
    ).assign(protocol="leak_free", task="daily_gain")
    fair = replace(KIND, baseline="mean").estimates(held_out)["leak_free", "daily_gain", "network"]

    fresh = _history(derive_seed(seed, "fresh"), effect, _FRESH_HERDS)
    past, fresh = (h[~np.isnan(h[:, -2])] for h in (history, fresh))
    network, mean = FittedNetwork().fit(past[:, :-1]), PopulationMean().fit(past[:, :-1])
    truth, naive = (
        np.sqrt(np.mean((method.predict(fresh[:, :-1]).mean - fresh[:, -1]) ** 2))
        for method in (network, mean)
    )
    implied = np.sqrt(np.mean(network.predict(past[:, :-1]).sd ** 2))
    return {
        "rmse": Trial(implied, truth, fair["rmse"], truth),
        "relative_rmse": Trial(
            implied / mean.sd_, truth / naive, fair["relative_rmse"], truth / naive
        ),
    }


CALIBRATION = Calibration(
    method=(
        "Daily gain, with the network of the model that BIC selects. The source claims no error. "
        "Its protocol is one fit to all herds, so the score shown for it is the error that this "
        "fit implies for the next report: the future node's variance plus the residual variance. "
        "The fair test forecasts the last quarter of held-out herds. The truth is measured on "
        f"{_FRESH_HERDS:,} fresh herds."
    ),
    published=(
        "The source itself claims no error: this is the one that its network implies when it is "
        "fitted to all herds."
    ),
    proviso="whose source claims no score, but implies one",
    trial=trial,
    measures={
        "rmse": Measure(
            "RMSE (g/day)",
            "of the next quarter's report.",
            higher_is_better=False,
        ),
        "relative_rmse": Measure(
            "RMSE over that of the mean",
            "1 is no better than the mean of all herds.",
            chance=1.0,
            higher_is_better=False,
        ),
    },
    unit="herds",
    size=500,
    other_sizes=(20, 50, 100, 2000),
)
