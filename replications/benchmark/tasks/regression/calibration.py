"""One repeat of the fair test, with the truth from many fresh pens."""

import numpy as np
import pandas as pd

from replications.benchmark.run import Run
from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.benchmark.tasks.regression.fitting import fit_and_predict
from replications.benchmark.tasks.regression.problem import problem
from replications.benchmark.tasks.regression.table import RegressionSettings
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.common.seeds import derive_seed
from synthetic.regression import TARGET, generate

_SETTINGS = RegressionSettings(target=TARGET, folds=5)


def trial(seed: int, effect: float, pens: int) -> dict[str, Trial]:
    data, method = Data(generate(seed=seed, effect=effect, pens=pens)), MixedModelWithTrees()
    test, run = problem(data, _SETTINGS), Run(data, _SETTINGS, {}, "fast", seed, Runner())
    fresh = generate(seed=derive_seed(seed, "fresh"), effect=effect, pens=300, missing=0)["table"]
    y, effects = test.rows.y.to_numpy(), test.rows.effects.to_numpy(dtype=str)
    said = fit_and_predict(method, test.X, y, effects, fresh[list(test.X)], seed)
    truth = 1 - np.mean((fresh[TARGET] - said) ** 2) / np.mean((fresh[TARGET] - y.mean()) ** 2)
    fair, careless = (
        test.kind.estimates(pd.concat(way.held_out({**test.baselines, "own": method}, run)))[
            "leak_free", TARGET, "own"
        ]["skill"]
        for way in (test, test.random_split())
    )
    return {"skill": Trial(careless.value, truth, fair, truth)}


CALIBRATION = Calibration(
    method="The challenger, with whole pens held out. The truth is measured on 300 fresh pens.",
    trial=trial,
    measures={
        "skill": Measure(
            "Skill over the mean", "the share of the training mean's squared error removed.", 0.0
        )
    },
    unit="pens",
    size=24,
    other_sizes=(6, 12, 48),
)
